#!/usr/bin/env bats
# JSON Web Keys, and files that hold several keys to trust.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  umask 077
  local name
  for name in a b c; do
    make_key "$name" ml-dsa-44
    gpusign keys export "$name" --jwk >"$name.jwk"
    manifest 1 | gpusign sign -q -k "$name" >>signed
  done
}

@test "a key comes back from its JWK, public or private, however that is saved" {
  for alg in ml-dsa-44 ml-dsa-65 ml-dsa-87; do
    make_key "$alg" "$alg"
    gpusign keys export "$alg" --private --jwk >private
    gpusign keys export private --private | cmp - <(gpusign keys export "$alg" --private)
    manifest 1 | gpusign sign -k private | gpusign verify -k <(jq 'del(.priv)' private)
  done
  jq . a.jwk | sed 's/$/\r/' | iconv -t UTF-16 >windows
  gpusign keys import copy windows
  [[ $(fingerprint_of copy) == "$(fingerprint_of a)" ]]
  [[ $(jq -c keys a.jwk) == '["alg","kid","kty","pub"]' ]]
}

@test "the examples of RFC 9964 import, export as they were, and verify" {
  require_vectors
  for example in "$GPUSIGN_VECTORS"/jose/ML_DSA_{44,65,87}.jose.json; do
    jq .jwk "$example" >key
    gpusign keys export key --private --jwk | jq -S . | cmp - <(jq -S . key)
    jq '{msg_hex: .raw_to_be_signed, sig_hex: .raw_signature}' "$example" | gpusign verify -k key
  done
}

@test "jwcrypto and gpusign read each other's keys" {
  [[ -x ${GPUSIGN_PEER_PYTHON:-} ]] || skip "GPUSIGN_PEER_PYTHON names no Python with jwcrypto"
  gpusign keys export a --private --jwk >ours
  "$GPUSIGN_PEER_PYTHON" - <<'END'
from pathlib import Path
from jwcrypto.jwk import JWK
ours = JWK.from_json(Path("ours").read_text())
assert ours.has_private and ours.thumbprint() == ours["kid"]
theirs = JWK.generate(kty="AKP", alg="ML-DSA-65")
Path("theirs").write_text(theirs.export_private())
Path("theirs.pub").write_text(theirs.export_public())
END
  manifest 1 | gpusign sign -k theirs | gpusign verify -k theirs.pub
}

@test "-k trusts every key of a JWK Set or of a PEM file, and no other" {
  { echo '{"keys":[' && cat a.jwk && echo , && cat b.jwk && echo ']}'; } >jwks
  { gpusign keys export a && gpusign keys export b; } >pems
  for file in jwks pems; do
    run -1 gpusign verify -k <(cat "$file") signed
    assert_verdicts "valid valid untrusted_key"
    refuses "more than one key" gpusign keys import both "$file"
  done
  mkdir tree
  touch tree/file
  gpusign sign-files -k b -C tree -o sigs
  gpusign verify-files -k jwks -C tree sigs
}

@test "a set's keys of other kinds and uses are left out, with a notice" {
  jq -s '{keys: [{kty: "RSA"}, .[0], .[1] + {use: "enc"}, .[2] + {key_ops: ["encrypt"]}]}' ./?.jwk >jwks
  run -1 --separate-stderr gpusign verify -k jwks signed
  assert_verdicts "valid untrusted_key untrusted_key"
  [[ $stderr == *"jwks: left out 3 of its keys"* ]]
}

@test "a damaged JWK is refused" {
  # spoilt TEXT FILTER: jq's FILTER gives a file that is refused with TEXT.
  spoilt() {
    jq -r --slurpfile b b.jwk "$2" private >key
    refuses "$1" gpusign verify -k key signed
  }
  gpusign keys export a --private --jwk >private
  spoilt 'needs its "pub"' 'del(.pub)'
  spoilt 'needs its "priv"' '.priv = "!"'
  spoilt "seed of 32 bytes" '.priv = "AAAA"'
  spoilt "does not belong" ".pub = \$b[0].pub"
  spoilt "key 2: " "{keys: [., (\$b[0] | .alg = \"ML-DSA-65\")]}"
  spoilt "it has no JWK" '.alg = "none"'
  spoilt "it has no JWK" '{keys: []}'
  spoilt "it has no JWK" '.key_ops = ["verify"]'
  spoilt "it has no JWK" 'del(.priv) | .key_ops = ["sign"]'
  spoilt "it has no JWK" '.key_ops = {sign: false}'
  spoilt "other text follows the object" '., .'
  spoilt "not a well-formed JWK" 'tojson[:-1]'
  spoilt "not a well-formed JWK" 'tojson[:-1] + ",\"pub\":\"AAAA\"}"'
  chmod 644 private
  refuses "other users have access" gpusign sign -k private signed
}

@test "a private JWK in the wrong place is never repeated" {
  local jwk seed text
  jwk=$(gpusign keys export a --private --jwk)
  seed=$(jq -r .priv <<<"$jwk")
  for text in "$jwk" "$(jq . <<<"$jwk")"; do
    run -2 gpusign sign -k "$text" /dev/null
    [[ $output == *withheld* && $output != *"$seed"* ]]
  done
  run -2 gpusign sign -k a < <(jq -c '., {keys: [.]}, {msg: "a", jwk: .}, {msg: "b", key: tojson}' <<<"$jwk")
  [[ $output == *"1 signed, 3 errors"* && $output != *"$seed"* ]]
  [[ $(gpusign sign -k a <<<'{"msg":"a","priv":"admin"}' | jq -r .priv) == admin ]]
}

@test "--jwk refuses what a JWK cannot hold" {
  make_key falcon
  refuses "only a pure ML-DSA key" gpusign keys export falcon --jwk
  gpusign keys export a --private --raw | gpusign keys import seedless - -a ml-dsa-44
  refuses "came without one" gpusign keys export seedless --private --jwk
  refuses "neither --raw nor --encrypt" gpusign keys export a --jwk --raw
}
