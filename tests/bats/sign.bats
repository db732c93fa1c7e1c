#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load records

setup() {
  common_setup
  make_key alice
}

@test "sign keeps members as written and appends key, alg and signature" {
  local kept='"id":1.50e+3,"extra":{"a":[1, 2]},"msg":"caf\u00e9 ","reason":"audit"'
  echo "{\"sig_hex\":\"00\",\"alg\":\"Falcon_512\",$kept}" >in.jsonl
  run -0 --separate-stderr gpusign sign -k alice in.jsonl
  [[ $output == "{$kept,\"key\":\"$(fingerprint_of alice)\",\"alg\":\"falcon-512\",\"sig_b64\":\""* ]]
  [[ $stderr == "gpusign: 1 record: 1 signed, 0 errors; cpu, "* ]]
  gpusign verify -k alice <<<"$output"
}

@test "sign signs the same bytes however the message is spelled" {
  printf 'hi\n' >message
  printf '%s\n' '{"msg":"hi\n"}' | gpusign sign -k alice >signed.jsonl
  jq -c 'del(.msg) | . + ({msg_hex: "68690A"}, {msg_b64: "aGkK"}, {file: "message"}, {msg: "hi"})' \
    signed.jsonl >spellings.jsonl
  gpusign verify spellings.jsonl | assert_verdicts "valid valid valid bad_signature" -
}

@test "sign keeps the order of many records with mixed keys and forms, and never repeats a salt" {
  make_key bob falcon-1024
  seq 1500 | jq -c '{id: ., msg: "same", pad: ("x" * 200)}
    + [{key: "alice"}, {key: "bob"}, {key: "alice", alg: "falcon-padded-512"}][. % 3]' >in.jsonl
  gpusign sign --threads 4 in.jsonl -o signed.jsonl
  diff <(jq .id signed.jsonl) <(seq 1500)
  jq -se 'all(.alg == ["falcon-512", "falcon-1024", "falcon-padded-512"][.id % 3])' signed.jsonl
  jq -se 'map(select(.id % 3 == 2) | .sig_b64 | length) | unique == [888]' signed.jsonl
  jq -se 'map(.sig_b64[2:54]) | unique | length == 1500' signed.jsonl
  gpusign verify signed.jsonl >/dev/null
}

@test "sign leaves a failed record in its place, without its old signature" {
  cat >in.jsonl <<'END'
{"id":1,"msg":"a"}

{"id":2,"MSG":"b","sig_b64":"AAAA","note":true}
{"id":3,"msg":"c","msg_hex":"63"}
{"id":4,"msg_hex":"6"}
{"id":5,"msg":"e","ctx":"x"}
{"id":6,"msg":"f","alg":"rot13"}
{"id":7,"msg":"g","alg":"falcon-1024"}
{"id":8,"msg":"h","msg":"i"}
{"id":9,"msg":"j"}
END
  run -2 gpusign sign -k alice --quiet in.jsonl -o out.jsonl
  [[ $(reasons <out.jsonl) == \
    "ok malformed malformed malformed unsupported unsupported bad_key malformed ok" ]]
  diff <(jq .id out.jsonl) <(seq 9)
  jq -se '.[1] | keys_unsorted == ["id", "MSG", "note", "error", "reason"]' out.jsonl
  jq -se '.[7] | has("msg") | not' out.jsonl
  [[ ${#lines[@]} -eq 7 && ${lines[0]} == 'gpusign: in.jsonl:3: '*'"MSG"'* ]]
  [[ "gpusign: $(jq -rs '.[1].error' out.jsonl)" == "${lines[0]}" ]]
}

@test "sign drops its own stale error on success, but not a user's" {
  echo '{"msg":"a"}' | gpusign sign >failed.jsonl || true
  [[ $(reasons <failed.jsonl) == unknown_key ]]
  echo '{"msg":"b","error":"404","reason":"gone"}' >>failed.jsonl
  [[ $(gpusign sign -k alice failed.jsonl | jq -cs 'map(.error)') == '[null,"404"]' ]]
}

@test "sign with -k uses no other key" {
  make_key bob
  jq -nc --arg pk "$(raw_key bob)" --arg upper "$(fingerprint_of alice | tr a-f A-F)" \
    '{msg: "m"} + ({key: "bob"}, {pk_b64: $pk}, {key: $upper}, {}, {key: "alice", pk_b64: $pk})' \
    >in.jsonl
  [[ $(gpusign sign -k alice -k alice in.jsonl | reasons) == \
    "unknown_key unknown_key ok ok bad_key" ]]
  [[ $(gpusign sign -k alice -k bob in.jsonl | reasons) == "ok ok ok unknown_key bad_key" ]]
}

@test "sign never takes a record's key for a path, and needs the secret half" {
  gpusign keys export alice >alice.pem
  export GPUSIGN_KEYRING=$PWD/other
  gpusign keys import public alice.pem
  printf '{"msg":"m","key":"%s"}\n' ../.keyring/alice "$PWD/.keyring/alice.key" public >in.jsonl
  [[ $(gpusign sign in.jsonl | reasons) == "unknown_key unknown_key bad_key" ]]
}

@test "sign replaces an inline secret key with its public key" {
  make_key bob
  jq -nc --arg sk "$(raw_key bob --private)" '{msg: "m", alg: "falcon-512", sk_b64: $sk}' >in.jsonl
  gpusign sign -k alice in.jsonl in.jsonl >signed.jsonl
  jq -se --arg pk "$(raw_key bob)" --arg key "$(fingerprint_of bob)" \
    'length == 2 and all(keys_unsorted == ["msg", "key", "alg", "pk_b64", "sig_b64"]
      and .pk_b64 == $pk and .key == $key)' signed.jsonl
  gpusign verify -k bob signed.jsonl
}

@test "sign lets no secret out of a record that fails" {
  make_key bob
  local secret
  secret=$(raw_key bob --private)
  jq -nc --arg sk "$secret" --arg pk "$(raw_key alice)" --arg key "$(fingerprint_of alice)" '
    {msg: "m", alg: "falcon-512", sk_b64: $sk}
    | . + {pk_b64: $pk}, . + {key: $key}, del(.alg), del(.msg), .sk_b64 |= .[:-8], .sk_b64 += "!",
      del(.sk_b64) + {SK_B64: $sk}' >in.jsonl
  printf '{"msg":"m","sk_b64":"%s"%s\n' "$secret" ',"msg":"n"}' "$secret" ',}' >>in.jsonl
  run -2 gpusign sign in.jsonl -o out.jsonl --report report.json
  [[ $(reasons <out.jsonl) == \
    "bad_key bad_key malformed malformed bad_key malformed unknown_key malformed malformed" ]]
  [[ $output$(cat out.jsonl report.json) != *"${secret:100:16}"* ]]
}

@test "sign refuses --deterministic for Falcon" {
  echo '{"msg":"m","key":"alice"}' >in.jsonl
  refuses "--deterministic" gpusign sign --deterministic -k alice in.jsonl
  [[ $(gpusign sign --deterministic in.jsonl | reasons) == unsupported ]]
}

@test "sign is hedged unless --deterministic, which every -k must allow" {
  make_key fips ml-dsa-44
  make_key round3 dilithium2
  make_key lab mitaka-512
  printf '{"msg":"m","key":"%s"}\n' fips fips round3 round3 >in.jsonl
  distinct() { jq -r .sig_b64 | sort -u | wc -l; }
  [[ $(gpusign sign in.jsonl | distinct) == 4 ]]
  gpusign sign --deterministic -k fips -k round3 in.jsonl -o signed.jsonl
  [[ $(gpusign sign --deterministic in.jsonl | cat - signed.jsonl | distinct) == 2 ]]
  gpusign verify signed.jsonl

  refuses "not safe with falcon-512" gpusign sign --deterministic -k fips -k alice in.jsonl
  refuses "not safe with mitaka-512" gpusign sign --deterministic -k lab in.jsonl
  printf '{"msg":"m","key":"%s"}\n' lab fips alice >in.jsonl
  [[ $(gpusign sign --deterministic in.jsonl | reasons) == "unsupported ok unsupported" ]]
}

@test "sign keeps the order of an archive whose chunks outgrow a batch" {
  make_key large ml-dsa-87
  messages 4000 | gpusign convert -o in.gsa
  gpusign sign -k large --threads 4 in.gsa -o signed.gsa
  gpusign verify signed.gsa | jq -se 'length == 4000 and all(.id == .n)'
}

@test "sign covers the whole of a file, small or large" {
  mkdir -p root/sub
  local size
  for size in 0 16384 16385 3000000; do
    head -c "$size" /dev/urandom >"root/sub/$size"
    echo "{\"file\":\"sub/$size\"}"
  done >in.jsonl
  gpusign sign -k alice -C root in.jsonl -o signed.jsonl
  base64 -w0 root/sub/3000000 >content
  tail -1 signed.jsonl | jq -c --rawfile b content 'del(.file) + {msg_b64: $b}' | gpusign verify
  echo >>root/sub/3000000
  gpusign verify -C root signed.jsonl | assert_verdicts "valid valid valid bad_signature" -
}

@test "sign reads only regular files beneath the root" {
  mkdir root root2 root/dir
  echo outside | tee outside >root2/file
  echo inside >root/file
  ln -s file root/near
  ln -s ../outside root/far
  mkfifo root/fifo
  printf '{"file":"%s"}\n' near dir/../file far ../outside ../root2/file "$PWD/outside" fifo dir . \
    missing 'file\u0000' >in.jsonl
  [[ $(gpusign sign -k alice -C root in.jsonl | reasons) == "ok ok$(printf ' unreadable%.0s' {1..9})" ]]
  refuses "root directory" gpusign sign -k alice -C nowhere in.jsonl
}

@test "sign keeps no file open for each record" {
  head -c 20000 /dev/zero >large
  seq 200 | jq -c '{file: "large"}' >in.jsonl
  (ulimit -n 32 && gpusign sign -k alice --backend cpu --threads 2 in.jsonl >/dev/null)
}

@test "sign fails a record that its signature would push past the limit" {
  {
    printf '{"id":1,"msg":"'
    head -c $((64 * 1024 * 1024 - 100)) /dev/zero | tr '\0' x
    printf '"}\n{"id":2,"msg":"m"}\n'
  } >in.jsonl
  run -2 gpusign sign -k alice in.jsonl -o out.jsonl
  [[ $(reasons <out.jsonl) == "too_large ok" ]]
}
