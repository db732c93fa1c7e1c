#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load records

setup() {
  common_setup
}

@test "inspect describes an archive" {
  make_key alice
  { messages 3 && echo '{"alg":"FALCON_1024"}'; } | gpusign sign -k alice -o signed.gsa.zst || true
  run -0 gpusign inspect signed.gsa.zst
  diff - <(echo "$output") <<END
format: archive
compression: zstd
records: 4
signed: 3
failed: 1
secret_keys: 0
errors: 0
algorithms:
  falcon-1024: 1
  falcon-512: 3
keys:
  $(fingerprint_of alice): 3
END
}

@test "inspect lists an inline key by its fingerprint, and never a secret" {
  make_key alice
  local secret
  secret=$(raw_key alice --private)
  jq -nc --arg pk "$(raw_key alice)" --arg sk "$secret" \
    '{pk_b64: $pk, sk_b64: $sk}, {key: $sk, alg: $sk}' >in.jsonl
  run -0 gpusign inspect --json in.jsonl
  jq -e --arg key "$(fingerprint_of alice)" '.secret_keys == 1 and .keys == {($key): 1}' <<<"$output"
  [[ $output != *"${secret:8:16}"* ]]
}

@test "inspect lists a bounded number of keys, with exact counts" {
  seq 60000 | jq -c '{key: "key-\(1000 + . * 7 % 1000)"}' >in.jsonl
  gpusign inspect --json --threads 4 in.jsonl | jq -e '(.keys | keys) == [range(1000; 1020) | "key-\(.)"]
    and all(.keys[]; . == 60) and .records_with_other_keys == 58800'
}

@test "inspect escapes what would move a terminal" {
  run -0 gpusign inspect - <<<'{"key":"a\u001b[2J\nb"}'
  [[ $output != *$'\e'* && ${lines[-1]} == "  a"*"b: 1" ]]
}

@test "inspect reads to the end and finds damage there" {
  messages 30000 | gpusign convert --format archive | head -c -200 >cut.gsa
  run -2 --separate-stderr gpusign inspect --json cut.gsa
  jq -e '.errors == 1 and .records > 1' <<<"$output"
  [[ $stderr == "gpusign: cut.gsa: record "* ]]
}
