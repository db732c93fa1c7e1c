#!/usr/bin/env bats
# What a user finds under $PREFIX, however it came there. tests/install.sh runs a copy of this.

bats_require_minimum_version 1.7.0

setup() {
  samples=$PREFIX/share/gpusign/samples
  cd "$BATS_TEST_TMPDIR" || return
}

@test "an ordinary user can read every file, and no other can write one" {
  ((EUID != 0))
  [[ $(command -v gpusign) == "$PREFIX/bin/gpusign" ]]
  run -0 find "$PREFIX" -mindepth 1 ! -readable -o -perm /022
  [[ -z $output ]]
}

@test "the binary needs nothing of CUDA's or of the build's, and starts with no card" {
  run -0 readelf --dynamic "$PREFIX/bin/gpusign"
  [[ $output == *libcrypto* && ! $output =~ libcuda|libnv ]]
  # A compiler with libraries of its own, such as conda's, adds their directory.
  [[ ! $output =~ (rpath|runpath):\ \[([^]]*) || -e ${BASH_REMATCH[2]}/libcrypto.so ]]
  CUDA_VISIBLE_DEVICES='' gpusign devices --json | jq -e '.gpus == [] and .no_gpu_reason'
}

@test "it signs and verifies with a keyring in the user's home" {
  gpusign keygen demo
  [[ -f ~/.local/share/gpusign/keys/demo.key ]]
  gpusign sign -k demo -C "$samples" "$samples/manifest.jsonl" -o signed.jsonl
  run -0 gpusign verify -C "$samples" signed.jsonl
  [[ $output == *"5 valid"* ]]
}

@test "man finds every page from the path alone" {
  local page
  for page in ${PAGES:?}; do
    [[ $(man --where "${page##*.}" "${page%.*}") == "$PREFIX"/* ]]
  done
  [[ $(man gpusign) == *"post-quantum signatures"* ]]
}

@test "each shell's completion is where that shell looks" {
  local share=$PREFIX/share
  gpusign completions bash | cmp - "$share/bash-completion/completions/gpusign"
  gpusign completions fish | cmp - "$share/fish/vendor_completions.d/gpusign.fish"
  gpusign completions zsh | cmp - "$share"/zsh/*/_gpusign
}

@test "a copy of the sample suite finds the library, and passes" {
  cp -r "$samples/bats/suite" test
  # This bats has put its own insides first on the path.
  run -0 env -i PATH="${PATH#"$BATS_LIBEXEC":}" bats --tap test
  [[ ${lines[0]} == 1..5 && $output != *skip* ]]
}

@test "the samples run where they are installed" {
  run -0 "$samples/verify-certs.sh"
  mkdir dist
  touch dist/tool
  gpusign keygen release -a ml-dsa-65
  run -0 "$samples/sign-release.sh" dist
  [[ $output == *"1 valid"* ]]
}
