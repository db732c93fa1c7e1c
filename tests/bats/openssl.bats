#!/usr/bin/env bats
# Against OpenSSL's ML-DSA and SLH-DSA.

load helpers
load records

setup() {
  common_setup
  require_openssl
  umask 077
  head -c 20000 /dev/urandom >message
}

openssl() {
  "$GPUSIGN_OPENSSL" "$@"
}

# make_pairs ALG: a key from each program, as {ours,theirs}.{key,pub}.
make_pairs() {
  rm -rf "$GPUSIGN_KEYRING"
  gpusign keygen ours -a "$1"
  gpusign keys export ours >ours.pub
  gpusign keys export ours --private >ours.key
  openssl genpkey -algorithm "$1" -out theirs.key -outpubkey theirs.pub
}

# Each program reads the other's private key, and writes both of its files again byte for byte.
same_key_files() {
  openssl pkey -in ours.key | cmp - ours.key
  openssl pkey -in ours.key -pubout | cmp - ours.pub
  gpusign keys export ./theirs.key --private | cmp - theirs.key
  gpusign keys export ./theirs.key | cmp - theirs.pub
}

# M' of FIPS 204, algorithm 4, and of FIPS 205: 1, the context "app", SHA-512's OID, the digest.
write_prehashed() {
  from_hex <<<"01036170700609608648016503040203$(sha512sum <message | cut -c1-128)" >prehashed
}

# agree RECORD INPUT OPTION...: gpusign's RECORD means what INPUT does with pkeyutl's OPTIONs.
agree() {
  local record=$1 theirs=(pkeyutl -rawin -in "$2" "${@:3}")
  gpusign sign -k ours <<<"$record" | jq -r .sig_b64 | base64 -d >our.sig
  openssl "${theirs[@]}" -verify -pubin -inkey ours.pub -sigfile our.sig
  run -1 openssl "${theirs[@]}" -verify -pubin -inkey theirs.pub -sigfile our.sig

  openssl "${theirs[@]}" -sign -inkey theirs.key -out their.sig
  jq -c --arg sig "$(to_hex their.sig)" '.sig_hex = $sig' <<<"$record" >signed.jsonl
  gpusign verify -k theirs.pub signed.jsonl
  run -1 gpusign verify -k ours signed.jsonl

  openssl "${theirs[@]}" -sign -inkey ours.key -pkeyopt deterministic:1 -out their.sig
  gpusign sign -k theirs.key --deterministic <<<"$record" | gpusign verify -k theirs.pub
  gpusign sign -k ours --deterministic <<<"$record" | jq -r .sig_b64 | base64 -d | cmp - their.sig
}

@test "OpenSSL and gpusign accept each other's ML-DSA signatures" {
  local alg
  head -c 64 message >mu
  write_prehashed
  for alg in ml-dsa-{44,65,87}; do
    make_pairs "$alg"
    agree '{"file":"message"}' message
    agree '{"file":"message","ctx":"app"}' message -pkeyopt context-string:app
    agree '{"file":"message","ctx":"app","hash":"sha2-512"}' prehashed -pkeyopt message-encoding:0
    agree "{\"mu_hex\":\"$(to_hex mu)\"}" mu -pkeyopt mu:1
  done
}

@test "OpenSSL and gpusign accept each other's SLH-DSA keys and signatures in the 'f' sets" {
  local alg
  printf short >short
  write_prehashed
  for alg in slh-dsa-{sha2,shake}-{128,192,256}f; do
    make_pairs "$alg"
    same_key_files
    agree '{"msg":"short","ctx":"app"}' short -pkeyopt context-string:app
    agree '{"file":"message","ctx":"app","hash":"sha2-512"}' prehashed -pkeyopt message-encoding:0
  done
}

# These take OpenSSL up to two seconds a signature, so it makes only one in each.
@test "OpenSSL and gpusign accept each other's SLH-DSA keys and signatures in the 's' sets" {
  local alg record='{"file":"message","ctx":"app"}'
  local theirs=(pkeyutl -rawin -in message -pkeyopt context-string:app)
  for alg in slh-dsa-{sha2,shake}-{128,192,256}s; do
    make_pairs "$alg"
    same_key_files
    gpusign sign -k theirs.key <<<"$record" | jq -r .sig_b64 | base64 -d >our.sig
    openssl "${theirs[@]}" -verify -pubin -inkey theirs.pub -sigfile our.sig

    openssl "${theirs[@]}" -sign -inkey ours.key -pkeyopt deterministic:1 -out their.sig
    jq -c --arg sig "$(to_hex their.sig)" '.sig_hex = $sig' <<<"$record" | gpusign verify -k ours.pub
    gpusign sign -k ours --deterministic <<<"$record" | jq -r .sig_b64 | base64 -d | cmp - their.sig
  done
}

@test "OpenSSL and gpusign open each other's encrypted keys" {
  echo 'pâss phrase ' >pass
  gpusign keygen ours -a ml-dsa-65 --encrypt --passphrase-file pass
  gpusign keys export ours >ours.pub
  openssl pkey -in "$GPUSIGN_KEYRING/ours.key" -passin file:pass -out plain.key
  openssl pkey -in plain.key -pubout | cmp - ours.pub

  local options
  while read -ra options; do
    openssl pkcs8 -topk8 -in plain.key -passout file:pass "${options[@]}" -out theirs.key
    gpusign keys export ./theirs.key --private --passphrase-file pass | cmp - plain.key
  done <<END
-v2 aes-256-cbc
-v2 aes-128-cbc -v2prf hmacWithSHA1 -outform der
-v2 aes-192-cbc -v2prf hmacWithSHA512
-v2 aes-256-cbc -v2prf hmacWithSHA512-256 -iter 1
-v2 des3 -v2prf hmacWithSHA384
-scrypt
END

  printf 'windows\r\n' >crlf
  openssl pkcs8 -topk8 -in plain.key -passout file:crlf -out theirs.key
  gpusign keys show ./theirs.key --passphrase-file crlf
  openssl pkcs8 -topk8 -in plain.key -passout pass: -out theirs.key
  gpusign keys show ./theirs.key --passphrase-fd 0 <<<''
  openssl pkcs8 -topk8 -in plain.key -passout file:pass -v1 PBE-SHA1-3DES -out theirs.key
  refuses "encrypt it anew" gpusign keys show ./theirs.key --passphrase-file pass
}

@test "OpenSSL writes the key files that gpusign does, and each reads the other's forms" {
  local alg form
  for alg in ml-dsa-{44,65,87}; do
    make_key "$alg" "$alg"
    openssl genpkey -algorithm "$alg" -pkeyopt "hexseed:$(seed_of "$alg")" -out theirs.key -outpubkey theirs.pub
    gpusign keys export "$alg" --private | cmp - theirs.key
    gpusign keys export "$alg" | cmp - theirs.pub

    for form in seed-priv seed-only priv-only bare-seed bare-priv oqskeypair; do
      openssl pkey -in theirs.key -provparam "ml-dsa.output_formats=$form" |
        gpusign keys import "$alg.$form" -
      gpusign keys export "$alg.$form" --private | openssl pkey -pubout | cmp - theirs.pub
    done
  done
}
