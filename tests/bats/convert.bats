#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load records

setup() {
  common_setup
}

@test "convert goes through every format without changing a byte" {
  make_key alice
  {
    messages 20 | gpusign sign -k alice
    echo '{"id":1.0e0,"m\u0073g":"\u00e9\/","msg_hex":"AB","sig_b64":"_-8","x":{"y": [null]}}'
    echo '{}'
    messages 30000
  } >in.jsonl
  gpusign convert in.jsonl -o a.gsa
  gpusign convert a.gsa -o b.jsonl.zst
  gpusign convert b.jsonl.zst -o c.gsa.zst
  gpusign convert --format archive <c.gsa.zst | gpusign convert | cmp - in.jsonl
  zstd -dc b.jsonl.zst | cmp - in.jsonl
}

@test "convert takes the format from --format before the name" {
  messages 2 >in.jsonl
  gpusign convert in.jsonl --format jsonl -o text.gsa
  cmp in.jsonl text.gsa
  gpusign convert in.jsonl --format archive -o binary.jsonl.zst
  gpusign inspect --json binary.jsonl.zst | jq -e '.format == "archive" and .compression == "zstd"'
}

@test "convert turns a damaged record into an error that cannot verify" {
  make_key alice
  messages 3 | gpusign sign -k alice | sed '2s/}$/,"msg":"another"}/' >in.jsonl
  run -2 gpusign convert in.jsonl -o out.gsa
  [[ ${lines[0]} == "gpusign: in.jsonl:2: "* ]]
  gpusign convert out.gsa | jq -se '.[1] | keys_unsorted == ["id", "error", "reason"] and .id == 2'
  gpusign verify out.gsa | assert_verdicts "valid malformed valid" -
}

@test "convert keeps an output with a secret key private" {
  umask 022
  messages 5000 >in.jsonl
  gpusign convert in.jsonl -o out.gsa
  [[ $(stat -c %a out.gsa) == 644 ]]
  echo '{"msg":"m","alg":"falcon-512","sk_hex":"59"}' >>in.jsonl
  gpusign convert in.jsonl -o out.gsa
  gpusign convert out.gsa >redirected.jsonl
  [[ $(stat -c %a out.gsa) == 600 && $(stat -c %a redirected.jsonl) == 600 ]]
  cmp in.jsonl redirected.jsonl
}

@test "convert --allow-empty writes an archive that reads back as empty" {
  gpusign convert --allow-empty -o empty.gsa.zst </dev/null
  gpusign inspect --allow-empty --json empty.gsa.zst |
    jq -e '.format == "archive" and .records == 0 and .errors == 0'
  refuses "no records in empty.gsa.zst" gpusign convert empty.gsa.zst
}
