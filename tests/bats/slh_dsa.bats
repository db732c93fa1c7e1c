#!/usr/bin/env bats
# SLH-DSA through the commands. Most tests take an 'f' set, which signs quickly.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load records

setup() {
  common_setup
  make_key quick slh-dsa-sha2-128f
}

signatures() {
  jq -r .sig_b64 "$@"
}

# in_little_memory COMMAND...: it succeeds, and never holds 80 MB.
in_little_memory() {
  python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
sys.exit(f"{peak} KB" if peak > 80000 else 0)' "$@"
}

@test "SLH-DSA has the sizes and categories of FIPS 205" {
  local hash
  for hash in sha2 shake; do
    diff <(gpusign algorithms | awk -v set="^slh-dsa-$hash-" 'sub(set, "") { print $1, $2, $3, $4, $5 }') - <<END
128s 1 32 64 7856
128f 1 32 64 17088
192s 3 48 96 16224
192f 3 48 96 35664
256s 5 64 128 29792
256f 5 64 128 49856
END
  done
}

@test "a seed gives the SLH-DSA key that the manual says" {
  local start
  start=$({ seed_of quick | from_hex && printf slh-dsa-sha2-128f; } | python3 -c 'import hashlib, sys
print(hashlib.shake_256(sys.stdin.buffer.read()).hexdigest(48))')
  [[ $(gpusign keys export quick --private --raw | to_hex) == "$start"* ]]
}

@test "SLH-DSA is hedged unless --deterministic is given, for short and long messages" {
  seq 10000 >long
  printf '{"msg":"m"}\n{"file":"long"}\n%.0s' 1 2 >in.jsonl
  gpusign sign -k quick in.jsonl in.jsonl -o hedged.jsonl
  gpusign sign -k quick in.jsonl -o again.jsonl
  gpusign sign -k quick --deterministic in.jsonl in.jsonl -o fixed.jsonl
  gpusign verify -k quick {hedged,again,fixed}.jsonl
  # A signature begins with its randomizer.
  [[ $(signatures {hedged,again}.jsonl | cut -c1-20 | sort -u | wc -l) == 12 ]]
  [[ $(signatures fixed.jsonl | sort -u | wc -l) == 2 ]]
}

@test "an SLH-DSA signature of a wrong length, or for another message or set, is invalid" {
  echo '{"msg":"m"}' | gpusign sign -k quick | signatures | base64 -d | to_hex >sig
  jq -nc --rawfile sig sig '{msg: "m", sig_hex: $sig} | ., .msg = "n", .sig_hex += "00",
    .sig_hex |= .[:-2], .sig_hex = "", .sig_hex += "00" * 65536' >in.jsonl
  run -1 --separate-stderr gpusign verify -k quick in.jsonl
  assert_verdicts "valid$(printf ' bad_signature%.0s' {1..5})"
  # The same bytes are a public key of both sets.
  gpusign keys export quick --raw | gpusign keys import twin - -a slh-dsa-shake-128f
  head -1 in.jsonl | gpusign verify -k twin | assert_verdicts bad_signature -
}

@test "an SLH-DSA private key whose seeds do not give its root is refused" {
  local raw at
  raw=$(gpusign keys export quick --private --raw | to_hex)
  for at in 0 64 96; do # SK.seed, PK.seed and PK.root
    from_hex <<<"${raw:0:at}0123456789abcdef${raw:at+16}" >damaged
    refuses "not a well-formed slh-dsa-sha2-128f" gpusign keys import new damaged -a slh-dsa-sha2-128f
    jq -nc --arg sk "$(to_hex damaged)" '{msg: "m", alg: "slh-dsa-sha2-128f", sk_hex: $sk}' >>in.jsonl
  done
  jq -nc --arg sk "$raw" '{msg: "m", alg: ("slh-dsa-shake-128f", "slh-dsa-sha2-128f"), sk_hex: $sk}' >>in.jsonl
  run -2 --separate-stderr gpusign sign in.jsonl
  [[ $(reasons <<<"$output") == "bad_key bad_key bad_key bad_key ok" ]]
}

@test "a raw SLH-DSA private key is never stored as a larger set's public key" {
  gpusign keys export quick --private --raw >private
  refuses "it is a private slh-dsa-sha2-128f key" gpusign keys import new private -a slh-dsa-sha2-256f
  [[ ! -e $GPUSIGN_KEYRING/new.pub ]]
}

@test "no hint takes a seed, or its hex, for a raw SLH-DSA key" {
  local size
  for size in 32 48 64 96 128; do
    printf "%${size}s" '' | tr ' ' a >bytes
    refuses "give -a" gpusign keys import new bytes
    [[ $stderr != *slh-dsa* ]]
  done
  printf %s "$(seed_of quick | tr 0 a)" >seed.hex
  refuses "not a raw ml-dsa-44 key" gpusign keys import new seed.hex -a ml-dsa-44
  seed_of quick | from_hex >seed
  refuses "looks like a seed" gpusign keys import new seed -a slh-dsa-sha2-192f
}

@test "HashSLH-DSA carries trust in a certificate, and each key takes only its own mode" {
  PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B - <<'END'
import base64, json
from dataclasses import replace
from pathlib import Path
from pki import OIDS, Pki, envelope, oid, pem, sequence, tbs_certificate

OIDS["slh-dsa-sha2-128f"] = "2.16.840.1.101.3.4.3.21"
pki = Pki("gpusign")
pure = pki.party("root", algorithm="slh-dsa-sha2-128f")
hashed = replace(pure, algorithm=sequence(oid("2.16.840.1.101.3.4.3.36")))
leaf = pki.party("leaf")


def issue(subject, issuer, fields, **options):
    tbs = tbs_certificate(subject, issuer, 1, **options)
    record = json.dumps({"key": issuer.key, "msg_hex": tbs.hex()} | fields)
    signature = json.loads(pki.run("sign", "--quiet", data=record.encode()))["sig_b64"]
    return pem(envelope(tbs, issuer.algorithm, base64.b64decode(signature)))


sha256 = {"hash": "sha2-256"}
Path("pure.pem").write_bytes(issue(pure, pure, {}, ca=True))
Path("hashed.pem").write_bytes(issue(hashed, hashed, sha256, ca=True))
ways = (pure, {}), (hashed, sha256), (pure, sha256), (hashed, {}), (hashed, {"hash": "sha2-512"})
Path("leaves.pem").write_bytes(b"".join(issue(leaf, *way) for way in ways))
END
  local wrong="bad_signature bad_signature bad_signature"
  gpusign verify-certs --ca pure.pem leaves.pem | assert_verdicts "valid bad_signature $wrong" -
  gpusign verify-certs --ca hashed.pem leaves.pem | assert_verdicts "bad_signature valid $wrong" -
}

@test "the longest signatures pass through archives, file sets and detached files" {
  make_key large slh-dsa-sha2-256f
  messages 3 | gpusign sign -k large -o signed.gsa.zst
  gpusign convert signed.gsa.zst | gpusign verify -k large

  mkdir tree
  seq 10000 >tree/long
  echo short >tree/short
  gpusign sign-files -k large -C tree --detached -o tree.sigs
  [[ $(stat -c %s tree/long.sig) == 49856 ]]
  gpusign verify-files -k large -C tree tree.sigs
  gpusign verify-files -k large -C tree --detached
  printf 2 | dd of=tree/long conv=notrunc status=none
  gpusign verify-files -k large -C tree --detached | assert_verdicts "bad_signature valid" -
}

@test "memory does not grow with the number of long signatures" {
  make_key large slh-dsa-sha2-256f
  echo '{"msg":"m"}' | gpusign sign -k large -o one.jsonl
  # These 160 MB compress to almost nothing.
  awk '{ for (i = 0; i < 2400; i++) print }' one.jsonl | gpusign convert -o many.jsonl.zst
  in_little_memory gpusign convert many.jsonl.zst -o many.gsa.zst --threads 2
  in_little_memory gpusign verify -k large many.gsa.zst --backend cpu --threads 2
}

@test "the GPU gives the CPU's deterministic signatures, and each takes the other's hedged ones" {
  require_gpu
  local alg backend
  seq 10000 >long
  for alg in slh-dsa-{sha2,shake}-{128,192,256}{s,f}; do
    make_key "$alg" "$alg"
    jq -nc --arg key "$alg" '{$key} + ({msg: "m"}, {file: "long", ctx: "app"})'
  done >in.jsonl
  for backend in cpu gpu; do
    gpusign sign --deterministic --backend "$backend" in.jsonl -o "$backend.jsonl"
  done
  cmp cpu.jsonl gpu.jsonl
  gpusign sign --backend gpu in.jsonl | gpusign verify --backend cpu
  grep 'f",' in.jsonl | gpusign sign --backend cpu | gpusign verify --backend gpu
}

@test "a HashSLH-DSA private key makes only pre-hash signatures, also once imported" {
  make_key pure slh-dsa-sha2-128f
  gpusign keys export pure --private | pem_to_der | to_hex |
    sed s/608648016503040315/608648016503040324/ | from_hex >hashed.der
  chmod 600 hashed.der
  echo '{"msg":"m","hash":"sha2-256"}' >in.jsonl
  gpusign keys import hashed hashed.der
  local key
  for key in hashed ./hashed.der; do
    run -2 gpusign sign -k "$key" <<<'{"msg":"m"}'
    [[ $output == *"RFC 9909"* && $output != *sig_b64* ]]
    refuses "RFC 9909" gpusign sign-files -k "$key" in.jsonl
    gpusign sign -k "$key" in.jsonl | gpusign verify -k pure
  done
  gpusign keys export hashed --private | pem_to_der | cmp - hashed.der
  gpusign sign -k pure in.jsonl | gpusign verify -k ./hashed.der
  gpusign keys export hashed | cmp - "$GPUSIGN_KEYRING/hashed.pub"

  run -2 --separate-stderr gpusign sign <<<$'{"key":"pure","msg":"m"}\n{"key":"hashed","msg":"m"}'
  [[ $(jq -sc 'map(has("sig_b64"))' <<<"$output") == "[true,false]" ]]
  refuses "give only one" gpusign sign -k pure -k hashed in.jsonl
  run -0 gpusign keys import pure hashed.der
  [[ $output == *"already there under the OID 2.16.840.1.101.3.4.3.21"* ]]
}
