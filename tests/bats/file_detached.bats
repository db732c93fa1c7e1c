#!/usr/bin/env bats
# FILE.sig beside each file.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load files

setup() {
  files_setup
}

@test "a .sig file is the raw signature of the raw content, and is not signed again" {
  head -c 300000 /dev/urandom >tree/large
  sign_tree --detached
  run -0 sign_tree --detached
  [[ -z $output && $(find tree -type f | wc -l) == 10 ]]
  local file
  for file in a large docs/old/d; do
    echo "{\"file\":\"$file\",\"sig_hex\":\"$(hex_of <"tree/$file.sig")\"}"
  done | gpusign verify -k alice -C tree
  gives 0 "a:valid b:valid docs/c:valid docs/old/d:valid large:valid" --detached
}

@test "OpenSSL accepts a detached ML-DSA signature" {
  [[ -n ${GPUSIGN_OPENSSL:-} ]] || skip "GPUSIGN_OPENSSL is not set"
  head -c 300000 /dev/urandom >tree/large
  local level file
  for level in 44 65 87; do
    make_key "k$level" "ml-dsa-$level"
    gpusign keys export "k$level" >key.pem
    gpusign sign-files -k "k$level" -C tree --detached a large
    for file in a large; do
      "$GPUSIGN_OPENSSL" pkeyutl -verify -rawin -pubin -inkey key.pem -in "tree/$file" \
        -sigfile "tree/$file.sig"
    done
    run -1 "$GPUSIGN_OPENSSL" pkeyutl -verify -rawin -pubin -inkey key.pem -in tree/b \
      -sigfile tree/a.sig
  done
}

@test "checking .sig files names the changed, the missing and the unsigned" {
  sign_tree --detached
  echo more >>tree/a
  rm tree/b
  touch tree/new
  gives 1 "a:bad_signature b:missing new:added" --detached --failures-only
  gives 1 "a:bad_signature b:missing" --detached --failures-only --allow-added
  gives 1 "docs/c:valid new:added nowhere:missing" --detached --allow-added docs/c.sig new nowhere
  make_key bob
  gives 0 "docs/c:valid" --detached -k bob docs/c
  run -1 gpusign verify-files -k bob -C tree --detached docs/c
  refuses "needs -k" gpusign verify-files -C tree --detached
  refuses "refusing to write" gpusign verify-files -k alice -C tree --detached -o tree/docs/c
}

@test "a signature is never written through a link, or over the key" {
  echo precious >outside
  ln -s ../outside tree/a.sig
  (umask 077 && gpusign keys export alice --private >tree/b.sig)
  cp tree/b.sig key.pem
  run -2 gpusign sign-files -k tree/b.sig -C tree --detached a b docs
  [[ $output == *'"a.sig": it is not a regular file'* && $output == *'"b.sig": it is the key'* ]]
  [[ $(<outside) == precious && -L tree/a.sig && -s tree/docs/c.sig ]]
  cmp key.pem tree/b.sig
}

@test "links and lone .sig files are reported, unless a list covers them" {
  ln -s a tree/link
  touch tree/lone.sig
  run -2 sign_tree --detached
  [[ ${#lines[@]} == 2 && ! -e tree/link.sig && ! -e tree/lone.sig.sig ]]
  sign_tree --detached -o tree/SIGS
  [[ $(paths_of tree/SIGS) == "a a.sig b b.sig docs/"*" link lone.sig" ]]
  gives 0 "" tree/SIGS --failures-only
}

@test "a file cannot pose as a seal to get a signature" {
  seal_statement seal-only 0 sha256 "$(seed_of x)" | from_hex >tree/small
  { cat tree/small && head -c 100000 /dev/zero; } >tree/large
  run -2 sign_tree --detached
  [[ ${#lines[@]} == 2 && ! -e tree/small.sig && ! -e tree/large.sig && -s tree/a.sig ]]
}

@test "a closed directory fails its own files" {
  require_modes
  chmod 555 tree/docs
  run -2 unprivileged gpusign sign-files -k alice -C tree --detached
  chmod 755 tree/docs
  [[ $output == *'"docs/c"'*"Permission denied"*"3 signed, 1 error"* ]]
}

@test "another suffix takes the place of .sig" {
  sign_tree --detached --suffix .falcon
  [[ -s tree/a.falcon && ! -e tree/a.sig ]]
  gives 0 "" --detached --suffix .falcon --failures-only
  gives 1 "a:added" --detached a
  refuses "needs --detached" sign_tree --suffix .x
}

@test "one stream is signed and verified, with any scheme" {
  head -c 100000 /dev/urandom >message
  local alg
  for alg in falcon-512 ml-dsa-44 slh-dsa-sha2-128f; do
    make_key "$alg" "$alg"
    gpusign sign-files -k "$alg" --detached - --signature message.sig < <(cat message)
    gpusign verify-files -k "$alg" --detached message
    run -0 gpusign verify-files -k alice -k "$alg" --detached - --signature message.sig < <(cat message)
    assert_verdict - valid
    run -1 gpusign verify-files -k "$alg" --detached - --signature message.sig < <(cat message tree/a)
    assert_verdict - bad_signature
  done
  gpusign sign-files -k alice --detached - --signature - </dev/null |
    gpusign verify-files -k alice --detached /dev/null --signature -
  refuses "is for one PATH" gpusign sign-files -k alice --detached --signature x
  refuses "also the input" gpusign sign-files -k alice --detached message --signature message
  opening entry | from_hex >statement
  refuses "begins like" gpusign sign-files -k alice --detached - --signature x <statement
}
