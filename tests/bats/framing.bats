#!/usr/bin/env bats
# Contexts, pre-hashing and external μ.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load records

setup() {
  common_setup
  make_key fips ml-dsa-44
}

# records FILTER: what a jq filter makes.
records() {
  jq -nc "$1"
}

# How many different signatures the records of standard input get, with no randomness.
distinct_signatures() {
  gpusign sign -k fips --deterministic -o signed.jsonl || return
  gpusign verify -k fips signed.jsonl >/dev/null || return
  jq -r .sig_b64 signed.jsonl | sort -u | wc -l
}

# digest_of NAME FILE [BYTES]
digest_of() {
  python3 -c 'import hashlib, sys
digest = hashlib.new(sys.argv[1], open(sys.argv[2], "rb").read())
print(digest.hexdigest(*map(int, sys.argv[3:])))' "$@"
}

@test "a signature holds only under its context" {
  records '{msg: "m", ctx: "app"}' | gpusign sign -k fips >signed.jsonl
  jq -c '., del(.ctx) + {ctx_hex: "617070"}, .ctx = "apq", .ctx = "", del(.ctx)' signed.jsonl |
    gpusign verify | assert_verdicts "valid valid bad_signature bad_signature bad_signature" -
  [[ $(records '{msg: "m"} | ., .ctx = "", .ctx_hex = ""' | distinct_signatures) == 1 ]]
}

@test "a context over 255 bytes is an error for the signer and invalid for the verifier" {
  records '{msg: "m"} | .ctx = "c" * (255, 256, 70000), .ctx = "é" * 128, .ctx_hex = "0", .ctx = 1' >in.jsonl
  run -2 gpusign sign -k fips in.jsonl -o signed.jsonl
  [[ $(reasons <signed.jsonl) == "ok too_large too_large too_large malformed malformed" ]]
  head -1 signed.jsonl | jq -c '., .ctx += "c", .ctx += "c" * 256' >longer.jsonl
  run -1 --separate-stderr gpusign verify longer.jsonl
  assert_verdicts "valid bad_signature bad_signature"
}

@test "only ML-DSA and SLH-DSA take a context, or a stand-in for the message" {
  local alg
  for alg in falcon-512 dilithium2 mitaka-512; do
    make_key "$alg" "$alg"
    records '{msg: "m", ctx: ""}, {mu_hex: ("00" * 64)}, {hash: "sha256", digest_hex: ("00" * 32)}' >in.jsonl
    run -2 --separate-stderr gpusign sign -k "$alg" in.jsonl
    [[ $(reasons <<<"$output") == "unsupported unsupported unsupported" ]]
    [[ $stderr == *"$alg takes no context"*"$alg needs the message itself"* ]]
    jq -c '.sig_hex = "00"' in.jsonl | gpusign verify -k "$alg" |
      assert_verdicts "unsupported unsupported unsupported" -
  done
}

@test "SLH-DSA takes a context and a pre-hash, but no external mu" {
  gpusign keys remove fips
  make_key fips slh-dsa-sha2-128f
  local size
  for size in 0 16384 16385; do
    head -c "$size" /dev/urandom >message
    jq -nc --arg digest "$(digest_of sha256 message)" --rawfile b <(base64 -w0 message) \
      '({}, {ctx: ("c" * 255)}) + (({msg_b64: $b}, {file: "message"}) + ({}, {hash: "sha256"}),
        {hash: "sha256", digest_hex: $digest})' >in.jsonl
    [[ $(distinct_signatures <in.jsonl) == 4 ]]
  done
  grep -m1 '"ctx"' signed.jsonl | jq -c '., del(.ctx), .ctx += "c", .hash = "sha256"' |
    gpusign verify | assert_verdicts "valid bad_signature bad_signature bad_signature" -
  [[ $(records '{msg: "m", ctx: ("c" * 256)}, {mu_hex: ("00" * 64)}' | gpusign sign -k fips | reasons) == \
    "too_large unsupported" ]]
}

@test "a pre-hash is the same from a value, a file of any size, or its digest" {
  local size name python bytes
  for size in 0 16384 100000; do
    head -c "$size" /dev/urandom >message
    base64 -w0 message >content
    while read -r name python bytes; do
      jq -nc --arg hash "$name" --arg digest "$(digest_of "$python" message ${bytes:+"$bytes"})" \
        --rawfile b content '{$hash, ctx: "c"} + ({msg_b64: $b}, {file: "message"}, {digest_hex: $digest})'
    done >in.jsonl <<END
sha2-256 sha256
sha3-384 sha3_384
shake-128 shake_128 32
END
    [[ $(distinct_signatures <in.jsonl) == 3 ]]
  done
}

@test "every hash has its usual spellings, and a signature of its own" {
  local hashes='"sha2-224 SHA-224 sha224", "sha2-256 SHA-256 sha256 SHA2_256", "sha2-384 SHA384",
    "sha2-512 sha512", "sha2-512/224 SHA-512/224 sha512-224", "sha2-512/256 sha512_256",
    "sha3-224 SHA3-224", "sha3-256 sha3_256", "sha3-384 SHA3-384", "sha3-512 SHA3_512",
    "shake-128 SHAKE128", "shake-256 shake_256"'
  [[ $(records "{msg: \"m\"} | ., . + (($hashes) | split(\" \") | {id: .[0], hash: .[]})" |
    distinct_signatures) == 13 ]]
  jq -se 'group_by(.id) | all(map(.sig_b64) | unique | length == 1)' signed.jsonl
  [[ $(printf '%s\n' '{"msg":"m","hash":"sha256"}' '{"msg":"m","h\u0061sh":"sha\u003256"}' |
    distinct_signatures) == 1 ]]
}

@test "external mu gives the signature of the message and context that it covers" {
  gpusign keys export fips --raw >public
  { digest_of shake_256 public 64 | from_hex && printf '\0\3appm'; } >framed
  [[ $(records "{msg: \"m\", ctx: \"app\"}, {mu_hex: \"$(digest_of shake_256 framed 64)\"}" |
    distinct_signatures) == 1 ]]
}

@test "a framing that is unknown, incomplete or ambiguous is an error, never a pure signature" {
  # shellcheck disable=SC2016 # It is jq's variable.
  local ways='("00" * 64) as $bytes | . + (
    {msg: "m", hash: ("md5", "", "sha", "sha2-2566")}, {msg: "m", hash: (false, 256)},
    {hash: "sha512"}, {digest_hex: $bytes}, {hash: "sha256", digest_hex: ($bytes, "zz")},
    {msg: "m", hash: "sha512", digest_hex: $bytes}, {mu_hex: ($bytes[2:], $bytes + "00", "", 7)},
    {mu_hex: $bytes} + ({msg: "m"}, {ctx: ""}, {hash: "sha512"}, {digest_hex: $bytes}))' expected
  expected="unsupported unsupported unsupported unsupported$(printf ' malformed%.0s' {1..15})"
  run -2 --separate-stderr gpusign sign -k fips <(records "{} | $ways")
  [[ $(reasons <<<"$output") == "$expected" && $output != *sig_b64* ]]
  [[ $stderr == *'unknown hash "md5"'*'"digest_hex" has 64 bytes, but sha2-256 has 32'* ]]
  records '{msg: "m"}' | gpusign sign -k fips | jq -c "del(.msg) | $ways" >signed.jsonl
  gpusign verify signed.jsonl | assert_verdicts "$expected" -
}

@test "beside a message, the new fields are the user's own where the algorithm lacks them" {
  local alg own='"hash":"9f86d081","digest_hex":[1],"mu_hex":"none"'
  for alg in falcon-512 dilithium2; do
    make_key "$alg" "$alg"
    echo "{\"msg\":\"m\",$own}" | gpusign sign -k "$alg" --format archive | gpusign convert >signed.jsonl
    grep -F "$own" signed.jsonl
    jq -c '., {msg, sig_b64}, {msg, sig_b64, hash: "sha2-256"}, del(.key, .alg)' signed.jsonl |
      gpusign verify -k fips -k "$alg" | assert_verdicts "valid valid valid valid" -
  done
}

@test "verify tries a record that names no key under each key that can take it" {
  make_key falcon
  make_key other ml-dsa-65
  head -c 20000 /dev/urandom >large
  records '{msg: "m", ctx: "c"}, {msg: "m", hash: "sha512"}, {file: "large", hash: "sha512"},
    {hash: "sha512", digest_hex: ("01" * 64)}, {mu_hex: ("02" * 64)}' |
    gpusign sign -k fips | jq -c 'del(.key, .alg)' | gpusign convert -o signed.gsa
  gpusign verify -k falcon -k other -k fips signed.gsa
  gpusign verify -k other -k falcon -k fips signed.gsa
  run -1 gpusign verify -k falcon -k other signed.gsa
  gpusign convert signed.gsa | jq -c 'select(.ctx).ctx = "c" * 256 | select(.digest_hex).hash = "md5"' |
    gpusign verify -k falcon -k fips |
    assert_verdicts "bad_signature valid valid unsupported valid" -
}
