#!/usr/bin/env bats
# Composite ML-DSA: the draft's vectors, an independent verifier, and each job.

load helpers
load certs

readonly HYBRID=mldsa65-ecdsa-p256-sha512

setup() {
  common_setup
}

# vectors FILTER: runs jq on each composite row, which has gained `alg`, `m` and `ctx`.
vectors() {
  jq -rc '{m, ctx} + .tests[3:][] | .alg = (.tcId[3:] | ascii_downcase) | '"$1" \
    "$GPUSIGN_VECTORS/composite/testvectors.json"
}

# check_vectors BACKEND
check_vectors() {
  local context
  context=$(vectors .ctx | head -n 1 | base64 -d)
  vectors '{alg, pk_b64: .pk, msg_b64: .m} + ({sig_b64: .s}, {sig_b64: .sWithContext, ctx: true})' |
    jq -c --arg context "$context" 'if .ctx then .ctx = $context else . end' >good.jsonl
  gpusign verify --inline-keys --backend "$1" good.jsonl | assert_all_valid 36 -

  # Each signature gets the other's context, and then a half altered, moved or cut off.
  python3 - >bad.jsonl <<'PYTHON'
import base64, json
rows = [json.loads(line) for line in open("good.jsonl")]
for number, row in enumerate(rows):
    cut = {"44": 2420, "65": 3309, "87": 4627}[row["alg"][5:7]]
    own, other = (base64.b64decode(rows[at]["sig_b64"]) for at in (number, number ^ 1))
    first, second = own[:cut], own[cut:]
    flip = lambda half: half[:20] + bytes([half[20] ^ 1]) + half[21:]
    for signature in (other, flip(first) + second, first + flip(second), first + other[cut:],
                      other[:cut] + second, second + first, first, second, own[:-1], own + b"\0"):
        print(json.dumps(row | {"sig_b64": base64.b64encode(signature).decode()}))
PYTHON
  run -1 gpusign verify --inline-keys --backend "$1" bad.jsonl -o verdicts
  [[ $(grep -c '"bad_signature"' verdicts) == 360 ]]

  vectors '"-----BEGIN CERTIFICATE-----", .x5c, "-----END CERTIFICATE-----"' >roots.pem
  check --backend "$1" --signature-only roots.pem | assert_all_valid 18 -
}

@test "the draft's signatures and certificates verify, and no part of one does" {
  require_vectors
  check_vectors cpu
}

@test "the draft's signatures get the same verdicts on the GPU" {
  require_vectors
  require_gpu
  check_vectors gpu
}

@test "the draft's keys come in, go out unchanged, and sign" {
  require_vectors
  local alg public secret pkcs8 count=0
  while read -r alg public secret pkcs8; do
    base64 -d <<<"$pkcs8" | gpusign keys import "$alg" -
    base64 -d <<<"$secret" | gpusign keys import "$alg.raw" - -a "$alg"
    base64 -d <<<"$public" | gpusign keys import "$alg.public" - -a "$alg"
    [[ $(gpusign keys export "$alg.raw" --private | pem_to_der | base64 -w0) == "$pkcs8" ]]
    [[ $(gpusign keys export "$alg" --private --raw | base64 -w0) == "$secret" ]]
    manifest 2 | gpusign sign -k "$alg" | gpusign verify -k "$alg.public" | assert_all_valid 2 -
    count=$((count + 1))
  done < <(vectors '[.alg, .pk, .sk, .sk_pkcs8] | @tsv')
  ((count == 18))
  vectors '{alg, sk_b64: .sk, pk_b64: .pk, msg: "m"}' | gpusign sign |
    gpusign verify --inline-keys | assert_all_valid 18 -
}

@test "cryptography accepts our keys and signatures, in all 18 sets" {
  [[ -x ${GPUSIGN_PEER_PYTHON:-} ]] || skip "GPUSIGN_PEER_PYTHON names no interpreter"
  local peer=("$GPUSIGN_PEER_PYTHON" "$BATS_TEST_DIRNAME/../peer/composite_peer.py" public)
  local alg count=0
  jq -nc 'range(12) | {msg_hex: ("c3" * (. * . * . * 20) // "")} +
    if . % 2 == 1 then {ctx_hex: ("ab" * (. * 23))} else {} end' >in.jsonl
  for alg in $(gpusign algorithms --json | jq -r '.alg | select(startswith("mldsa"))'); do
    gpusign keygen "$alg" -a "$alg" --quiet
    gpusign keys export "$alg" --private | gpusign keys import "$alg.again" -
    gpusign keys export "$alg" --raw >public
    gpusign sign -k "$alg.again" in.jsonl -o signed.jsonl
    [[ $({ cat signed.jsonl && jq -c '.msg_hex += "00"' signed.jsonl; } | "${peer[@]}") == 12 ]]
    count=$((count + 1))
  done
  ((count == 18))
}

@test "a composite signs file sets, detached signatures and archives" {
  gpusign keygen hybrid -a "$HYBRID"
  mkdir tree
  head -c 100000 /dev/urandom >tree/large
  echo small >tree/small
  gpusign sign-files -k hybrid -C tree -o list.jsonl
  gpusign verify-files -k hybrid -C tree list.jsonl | assert_all_valid 2 -
  gpusign sign-files -k hybrid --detached tree/large
  gpusign verify-files -k hybrid --detached tree/large | assert_all_valid 1 -
  echo more >>tree/large
  run -1 gpusign verify-files -k hybrid --detached tree/large

  manifest 300 | gpusign sign -k hybrid -o signed.gsa
  gpusign verify -k hybrid signed.gsa | assert_all_valid 300 -
}

@test "a composite CA issues certificates and CRLs, and its paths count as post-quantum" {
  PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B - "$HYBRID" <<'PYTHON'
import sys
from pathlib import Path
from pki import Pki, pem
pki = Pki("gpusign")
ca, leaf = pki.party("ca", algorithm=sys.argv[1]), pki.party("leaf")
Path("ca.pem").write_bytes(pem(pki.issue(ca, ca, ca=True)))
good, revoked, crl = pki.issue(leaf, ca, 1), pki.issue(leaf, ca, 2), pki.revoke(ca, [2])
spoil = lambda signed: signed[:-1] + bytes([signed[-1] ^ 1])
Path("leaves.pem").write_bytes(pem(good) + pem(revoked) + pem(spoil(good)))
Path("good.crl").write_bytes(crl)
Path("bad.crl").write_bytes(spoil(crl))
PYTHON
  gives "valid revoked bad_signature 1" --ca ca.pem --crl good.crl --details leaves.pem
  head -n 1 .verdicts | jq -e --arg alg "$HYBRID" '.post_quantum and .sig_alg == $alg'
  gives "no_crl no_crl bad_signature 1" --ca ca.pem --crl bad.crl --require-crl leaves.pem
}

@test "what a composite lacks is refused by name" {
  refuses "no seed gives a composite key" gpusign keygen a -a "$HYBRID" --seed "$(seed_of a)"
  gpusign keygen hybrid -a "$HYBRID"
  run -2 gpusign sign -k hybrid --deterministic <<<'{"msg":"m"}'
  [[ $output == *deterministic* ]]
  jq -nc '{digest_hex: ("00" * 64), hash: "sha2-512"}, {mu_hex: ("00" * 64)}' >in.jsonl
  run -2 gpusign sign -k hybrid in.jsonl -o out.jsonl
  [[ $(grep -c "$HYBRID" out.jsonl) == 2 ]]
  run ! grep -q sig_b64 out.jsonl
}

@test "a certificate of an older draft is refused by name" {
  PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B - >old.pem <<'PYTHON'
from dataclasses import replace
from pki import Pki, oid, pem, sequence
pki = Pki("gpusign")
old = replace(pki.party("old"), algorithm=sequence(oid("2.16.840.1.114027.80.9.1.28")))
print(pem(pki.issue(old, old, ca=True)).decode())
PYTHON
  gives "unsupported 2" --signature-only old.pem
  grep -q "an older draft of composite signatures" .verdicts
}
