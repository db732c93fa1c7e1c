#!/usr/bin/env bats
# Hawk is withdrawn: the guard on its keys, and the warning on every use.
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers

setup() {
  common_setup
  printf '{"msg":"%s"}\n' one two three >in.jsonl
}

# warns STATUS COMMAND...: the command exits so, and warns exactly once.
warns() {
  run "-$1" --separate-stderr "${@:2}"
  echo "stderr: $stderr"
  [[ $(grep -c '^gpusign: warning: hawk-[0-9]* was withdrawn .*attack' <<<"$stderr") == 1 ]]
}

@test "a Hawk key is made or imported only with --allow-research, and then with a warning" {
  for alg in hawk-512 hawk-1024; do
    refuses "withdrawn in July 2026" gpusign keygen "$alg" -a "$alg"
    [[ $stderr == *--allow-research* && ! -e $GPUSIGN_KEYRING/$alg.pub ]]
    warns 0 gpusign keygen "$alg" -a "$alg" --allow-research --quiet
  done
  warns 0 gpusign keygen many -a hawk-512 -n 4 --allow-research
  gpusign keys export hawk-512 >public.pem
  gpusign keys export hawk-512 --private >private.pem
  for file in public private; do
    refuses "withdrawn in July 2026" gpusign keys import "$file" "$file.pem"
    warns 0 gpusign keys import "$file" "$file.pem" --allow-research
  done
}

@test "signing and verifying with Hawk warn once, with named keys or inline ones" {
  make_key small hawk-512
  make_key large hawk-1024
  jq -nc 'range(300) | {msg: tostring, key: ["small", "large"][. % 2]}' >both.jsonl
  warns 0 gpusign sign both.jsonl -o signed.jsonl --quiet
  warns 0 gpusign verify signed.jsonl --quiet

  jq -c --arg sk "$(gpusign keys export small --private --raw | to_hex)" \
    '. + {alg: "hawk-512", sk_hex: $sk}' in.jsonl >inline.jsonl
  warns 0 gpusign sign inline.jsonl -o signed.jsonl
  warns 0 gpusign verify --inline-keys signed.jsonl
  warns 0 gpusign verify -k small signed.jsonl
}

@test "a Hawk key that is only in the keyring brings no warning" {
  make_key hawk hawk-512
  make_key other ml-dsa-44
  run -0 --separate-stderr gpusign sign -k other in.jsonl -o signed.jsonl --quiet
  [[ -z $stderr ]]
  run -0 --separate-stderr gpusign verify signed.jsonl --quiet
  [[ -z $stderr ]]
}

@test "file sets and detached signatures under Hawk warn once" {
  make_key key hawk-512
  mkdir tree
  seq 10000 >tree/long
  echo short >tree/short
  warns 0 gpusign sign-files -k key -C tree -o tree.sigs
  warns 0 gpusign verify-files -k key -C tree tree.sigs
  warns 0 gpusign sign-files -k key -C tree --detached
}

@test "a Hawk certificate warns, and is checked only under --signature-only" {
  PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B - <<'EOF'
from pathlib import Path
from pki import Pki, pem

pki = Pki("gpusign")
root = pki.party("root", algorithm="hawk-512")
Path("root.pem").write_bytes(pem(pki.issue(root, root, ca=True)))
Path("leaf.pem").write_bytes(pem(pki.issue(pki.party("leaf"), root)))
EOF
  warns 2 gpusign verify-certs --ca root.pem leaf.pem
  [[ $(jq -r .reason <<<"$output") == unsupported ]]
  warns 0 gpusign verify-certs --ca root.pem leaf.pem --signature-only
}

@test "--deterministic is refused with Hawk" {
  make_key key hawk-512
  refuses "--deterministic" gpusign sign -k key --deterministic in.jsonl
  jq -c '.key = "key"' in.jsonl >named.jsonl
  run -2 --separate-stderr gpusign sign --deterministic named.jsonl
  [[ $(jq -r '.sig_b64 // .reason' <<<"$output" | uniq) == unsupported ]]
}

@test "a Hawk public key with too small a q00[0] cannot be imported" {
  # q01 = 0 and q00 = a constant, which is 128 times the field that follows the signs.
  craft() {
    python3 -c 'import sys
key = int(sys.argv[1]) << 256 | (2**256 - 1) << 1536 | (2**512 - 1) << 1800 + 5120
sys.stdout.buffer.write(key.to_bytes(1024, "little"))' "$1"
  }
  craft 16 >2048.raw
  craft 17 >2176.raw
  refuses "hawk-512" gpusign keys import weak 2048.raw -a hawk-512 --allow-research
  gpusign keys import sound 2176.raw -a hawk-512 --allow-research
}

@test "the Hawk vectors get their verdicts through the command" {
  require_vectors
  file=$GPUSIGN_VECTORS/hawk/verify.jsonl
  warns 2 gpusign verify --inline-keys --backend cpu "$file" -o verdicts.jsonl
  diff <(jq -r '.reason // .verdict' verdicts.jsonl) <(jq -r 'if .expect == "valid" then .expect
    elif .id | test("pk-.*-padding") then "bad_key" else "bad_signature" end' "$file")
}
