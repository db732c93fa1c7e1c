#!/usr/bin/env bats
# Against OpenSSL's ML-DSA.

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
  # M' of FIPS 204, algorithm 4: 1, the context, SHA-512's OID, the digest.
  from_hex <<<"01036170700609608648016503040203$(sha512sum <message | cut -c1-128)" >prehashed
  for alg in ml-dsa-{44,65,87}; do
    rm -rf "$GPUSIGN_KEYRING"
    gpusign keygen ours -a "$alg"
    gpusign keys export ours >ours.pub
    gpusign keys export ours --private >ours.key
    openssl genpkey -algorithm "$alg" -out theirs.key -outpubkey theirs.pub

    agree '{"file":"message"}' message
    agree '{"file":"message","ctx":"app"}' message -pkeyopt context-string:app
    agree '{"file":"message","ctx":"app","hash":"sha2-512"}' prehashed -pkeyopt message-encoding:0
    agree "{\"mu_hex\":\"$(to_hex mu)\"}" mu -pkeyopt mu:1
  done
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
