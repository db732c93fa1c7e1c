#!/usr/bin/env bats
# Input that is ordinary but not clean, nearly right, damaged, or past a limit.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load records

setup() {
  common_setup
  make_key alice
  messages 3 | gpusign sign -k alice --quiet -o signed.jsonl
}

# says TEXT COMMAND...: the command exits 2, and its first line of error holds TEXT.
says() {
  run -2 --separate-stderr "${@:2}"
  echo "stderr: $stderr"
  [[ ${stderr%%$'\n'*} == *"$1"* ]]
}

# capped COMMAND ARGUMENT...: gpusign in 512 MiB of address space.
capped() (
  ulimit -v $((512 << 10))
  exec gpusign "$@" --backend cpu --threads 2 --quiet
)

# endless OPENING PART: one line with no end.
endless() {
  printf %s "$1"
  yes "$2" | tr -d '\n'
}

# What becomes of any text on its way through editors, Windows and zstd.
crlf() { sed 's/$/\r/'; }
blank_lines() { sed G; }
no_final_newline() { head -c -1; }
utf8_mark() { printf '\xef\xbb\xbf' && cat; }
utf16_le() { printf '\xff\xfe' && crlf | iconv -t UTF-16LE; }
utf16_be() { printf '\xfe\xff' && iconv -t UTF-16BE; }
frames() { split -b 500 --filter 'zstd -q'; }

@test "every ordinary form of a manifest, key, list or bundle gives the clean file's result" {
  local form pki=$BATS_TEST_DIRNAME/../../samples/certificates
  gpusign keys export alice >public
  gpusign keys export alice --private >private
  printf '%s\n' public signed.jsonl >names
  gpusign sign-files -k alice public signed.jsonl -o sigs
  results() {
    umask 077
    "$1" <private >private.copy
    gpusign sign-files -k ./private.copy --files-from <("$1" <names) | jq -r .sha256
    gpusign verify -k <("$1" <public) <("$1" <signed.jsonl)
    "$1" <sigs | gpusign verify-files -k alice -
    "$1" <"$pki/bundle.pem" | gpusign verify-certs --ca <("$1" <"$pki/root.pem") --at 2025-06-01
  }
  results cat >clean
  [[ $(grep -c '"valid"' clean) == 9 ]]
  for form in crlf blank_lines no_final_newline utf8_mark utf16_le utf16_be frames; do
    results $form >got
    cmp clean got
  done
}

@test "base64 may lack its padding or use the URL alphabet, in a record and in PEM" {
  gpusign keys export alice | sed '/^-----/!{y,+/,-_,;s/=//g}' >public
  jq -c '.sig_b64 |= (gsub("[+]"; "-") | gsub("/"; "_") | gsub("="; ""))' signed.jsonl >url.jsonl
  gpusign verify -k ./public url.jsonl | assert_verdicts "valid valid valid" -
}

@test "a near miss in a manifest is named" {
  says 'it has "MSG"' gpusign sign -k alice <<<'{"MSG":"a"}'
  says 'it has "message"' gpusign sign -k alice <<<'{"message":"a"}'
  says "no title, header or comment" gpusign verify <(echo Release 7 && cat signed.jsonl)
  assert_verdicts "malformed valid valid valid"
  says "PEM; a key goes after -k" gpusign verify <(gpusign keys export alice)
  says "verify-files checks those" gpusign verify <(gpusign sign-files -k alice --quiet signed.jsonl)
}

@test "an inline key that is public, or lacks Falcon's header byte, is named" {
  local public headless
  public=$(raw_key alice)
  with() { jq -c --arg key "$2" "del(.key) | .$1 = \$key" signed.jsonl; }
  says "length of a public key" gpusign sign <(with sk_b64 "$public")
  says "signing needs the private key" gpusign sign --keyring none <(with pk_b64 "$public")
  headless=$(gpusign keys export alice --raw | tail -c +2 | base64 -w0)
  says "without its header byte" gpusign verify --inline-keys <(with pk_b64 "$headless")
  headless=$(gpusign keys export alice --raw --private | tail -c +2 | base64 -w0)
  says "without its header byte" gpusign sign <(with sk_b64 "$headless")
}

@test "a Dilithium signature under an ML-DSA key is named once, and the reverse" {
  local signer taken how
  while read -r signer taken how; do
    make_key "$signer" "$signer"
    gpusign keys export "$signer" --raw | gpusign keys import "as-$taken" - -a "$taken" --keyring other
    messages 3 | gpusign sign -k "$signer" | jq -c 'del(.key)' >named.jsonl
    says "\"alg\" is $signer, but the key is for $taken" gpusign verify -k "other/as-$taken.pub" named.jsonl
    jq -c 'del(.alg)' named.jsonl >bare.jsonl
    run -1 --separate-stderr gpusign verify -k "other/as-$taken.pub" bare.jsonl
    [[ ${lines[0]} == '{"id":1,"n":1,"verdict":"invalid","reason":"bad_signature"}' ]]
    [[ ${#stderr_lines[@]} == 2 && $stderr == *"record 1: the signature $how $signer, but"* ]]
  done <<'END'
dilithium2 ml-dsa-44 verifies as
dilithium3 ml-dsa-65 has the length of
ml-dsa-44 dilithium2 verifies as
END
  # A signature that is merely bad gets no hint.
  run -1 --separate-stderr gpusign verify -k ml-dsa-44 <(jq -c '.msg = "other"' bare.jsonl)
  [[ ${#stderr_lines[@]} == 1 ]]
}

@test "a signature that was encoded twice is named" {
  make_key twice
  messages 2 | gpusign sign -k twice | jq -c '.sig_b64 |= @base64' >twice.jsonl
  run -1 --separate-stderr gpusign verify twice.jsonl
  [[ ${#stderr_lines[@]} == 2 && $stderr == *"record 1: the signature is still base64"* ]]
}

@test "compression that is not read is named, wherever it is given" {
  local name magic
  while read -r name magic; do
    printf '%b and so on' "$magic" >packed
    says "compressed with $name" gpusign verify packed
    says "compressed with $name" gpusign verify -k ./packed signed.jsonl
    says "compressed with $name" gpusign sign-files -k alice --files-from packed
    says "compressed with $name" gpusign verify-files -k alice packed
    says "compressed with $name" gpusign verify-certs --ca packed packed
  done <<'END'
gzip \x1f\x8b\x08
xz \xfd7zXZ
bzip2 BZh91AY&SY
zip PK\x03\x04
END
}

# The unit tests try every byte and bit. This is about the exit status.
@test "an archive that is cut or changed never exits 0, beside a sound one too" {
  local name size cut
  for name in two.gsa two.gsa.zst; do
    gpusign sign signed.jsonl signed.jsonl -o $name
    size=$(stat -c %s $name)
    for cut in 0 1 8 16 56 $((size / 2)) $((size - 40)) $((size - 1)); do
      head -c "$cut" $name >"cut-$name"
      run -2 gpusign verify --allow-empty $name "cut-$name"
    done
    [[ $(cat $name $name | gpusign verify | grep -c '"valid"') == 12 ]]
  done
  run -2 gpusign verify <(LC_ALL=C sed 's/message 2/message 7/' two.gsa)
  [[ $output == *"fails its checksum"* ]]
}

@test "endless input is refused at a named limit, in 512 MiB" {
  says "limit of 64 MiB" capped sign -k alice <(endless '{"msg":"' aaaaaaaaaaaaaaaa)
  says "limit of 64 MiB" capped verify-files -k alice /dev/zero
  says "limit of 64 KiB" capped sign-files -k alice --files-from <(endless '' name)
  says "empty names in a row" capped sign-files -k alice --files-from /dev/zero -0
  says "limit of 1 MiB" capped verify -k /dev/zero signed.jsonl
  says "limit of 8 MiB" capped verify-certs --signature-only /dev/zero
  says "limit of 64 levels" capped sign -k alice <(endless '{"id":' '[' | head -c 1M)
}

@test "a zstd bomb or a length of 2^60 is refused, in 512 MiB" {
  # 64 GiB of zeros.
  head -c 64M /dev/zero | zstd -1 --long=27 >frame
  yes frame | head -n 1024 | xargs cat >bomb
  says "limit of 64 MiB" capped verify bomb
  says "limit of 1 MiB" capped verify -k <(head -c 100K bomb) signed.jsonl
  says "limit of 8 MiB" capped verify-certs --signature-only bomb

  # A frame in one segment, and a DER sequence.
  from_hex <<<28b52ffde00000000000000010010000 >frame
  says "limit of 128 MiB" capped verify frame
  from_hex <<<308810000000000000003000 >der
  says "length" capped verify -k ./der signed.jsonl
  says "der" capped verify-certs --signature-only der
}
