#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load records

setup() {
  common_setup
  make_key alice
  make_key bob
  echo '{"msg":"m"}' | gpusign sign -k alice --quiet >signed.jsonl
}

# edited FILTER OPTION...: the verdicts on what a jq filter makes of alice's record.
edited() {
  jq -c "def alice: \"$(raw_key alice)\"; def bob: \"$(raw_key bob)\"; $1" signed.jsonl |
    gpusign verify "${@:2}"
}

@test "verify writes one exact line for each record, numbered across inputs" {
  sed 's/^{/{"id":[1.0,"\\u0041"],/' signed.jsonl >good.jsonl
  jq -c '.msg = "n" | .id = "b"' signed.jsonl >bad.jsonl
  run -1 --separate-stderr gpusign verify good.jsonl - bad.jsonl <signed.jsonl
  [[ ${lines[0]} == '{"id":[1.0,"\u0041"],"n":1,"verdict":"valid"}' ]]
  [[ ${lines[1]} == '{"n":2,"verdict":"valid"}' ]]
  [[ ${lines[2]} == '{"id":"b","n":3,"verdict":"invalid","reason":"bad_signature"}' ]]
  [[ $stderr == "gpusign: 3 records: 2 valid, 1 invalid (1 bad_signature), 0 errors; cpu, "* ]]
}

@test "verify reports exactly the altered records of a long input" {
  jq -c '. as $r | range(1; 20001) | $r + {id: .}
    | if .id % 997 == 1 or .id == 20000 then .msg = "n" else . end' signed.jsonl >many.jsonl
  gpusign convert many.jsonl -o many.gsa.zst
  local input
  for input in many.jsonl many.gsa.zst; do
    run -1 gpusign verify --failures-only --threads 4 "$input" -o failures.jsonl
    diff <(jq 'select(.id == .n) | .n' failures.jsonl) <(seq 1 997 20000 && echo 20000)
  done
}

@test "verify with -k trusts those keys alone" {
  local ways='., .key = "alice", del(.key) + {pk_b64: alice}, del(.key), .key = "nobody"'
  edited "$ways" -k alice | assert_verdicts "valid valid valid valid unknown_key" -
  edited "$ways" -k bob |
    assert_verdicts "untrusted_key untrusted_key untrusted_key bad_signature unknown_key" -
  edited "$ways" -k bob -k alice | assert_verdicts "valid valid valid valid unknown_key" -
  gpusign keys export alice >alice.pem
  edited "$ways" -k alice.pem | assert_verdicts "valid valid valid valid unknown_key" -
}

@test "verify without -k trusts the keyring" {
  local ways='., .key = "alice", . + {pk_b64: alice}, del(.key)'
  edited "$ways" | assert_verdicts "valid valid valid unknown_key" -
  edited "$ways" --keyring empty |
    assert_verdicts "unknown_key unknown_key untrusted_key unknown_key" -
}

@test "verify --inline-keys adds the record's own key to what is trusted" {
  local ways='., . + {pk_b64: alice}, (del(.key) | .pk_b64 = (alice, bob, alice[4:]))'
  edited "$ways" --inline-keys -k bob |
    assert_verdicts "untrusted_key valid valid bad_signature bad_key" -
  edited 'del(.alg) + {pk_b64: alice}' --inline-keys --keyring empty | assert_verdicts malformed -
}

@test "verify never accepts a record that names one key and carries another" {
  local ways
  ways=".pk_b64 = alice | .key = (\"bob\", \"$(fingerprint_of bob)\", \"0\" * 64)"
  edited "$ways" | assert_verdicts "bad_key bad_key bad_key" -
  edited "$ways" --inline-keys | assert_verdicts "bad_key bad_key bad_key" -
  edited "$ways" -k alice | assert_verdicts "untrusted_key untrusted_key untrusted_key" -
  edited '.pk_b64 = bob' | assert_verdicts bad_key -
}

@test "verify lets alg pick a form but not a scheme" {
  edited '.alg = ("FALCON_PADDED_512", "falcon-1024", "rsa"), del(.alg), .ctx = "c"' |
    assert_verdicts "valid bad_key unsupported valid unsupported" -
  make_key large falcon-1024
  edited 'del(.key), del(.key, .alg)' -k large -k alice | assert_verdicts "valid valid" -
  edited 'del(.key)' -k large | assert_verdicts bad_key -
}

@test "verify calls a signature of the wrong length invalid" {
  edited '.sig_b64 = ("", .sig_b64[:400], "AAAA" * 9999)' |
    assert_verdicts "bad_signature bad_signature bad_signature" -
}

@test "verify says what is wrong with a malformed record, and where" {
  jq -c 'del(.sig_b64), del(.msg) + {message: .msg}, .msg_hex = "6d", .sig_hex = "00",
    . + {pk_hex: "00", pk_b64: "AA"}, .msg = 7, .sig_b64 = "*",
    del(.sig_b64) + {error: "e", reason: "unknown_key"}, .msg = "n", .' signed.jsonl >in.jsonl
  run -2 --separate-stderr gpusign verify in.jsonl --quiet
  assert_verdicts "$(printf 'malformed %.0s' {1..8})bad_signature valid"
  [[ ${#stderr_lines[@]} -eq 8 ]]
  [[ ${lines[0]} == '{"n":1,"verdict":"error","reason":"malformed","detail":"in.jsonl:1: '* ]]
  [[ ${stderr_lines[1]} == 'gpusign: in.jsonl:2: '*'it has "message"'* ]]
  [[ ${stderr_lines[7]} == 'gpusign: in.jsonl:8: '*'error of an earlier step' ]]
}

@test "verify shows the first 20 errors and counts the rest" {
  messages 5000 >unsigned.jsonl
  run -2 --separate-stderr gpusign verify unsigned.jsonl --quiet -o verdicts.jsonl
  [[ ${#stderr_lines[@]} -eq 21 && ${stderr_lines[19]} == "gpusign: unsigned.jsonl:20: "* ]]
  [[ ${stderr_lines[20]} == *"first 20 of 5000 errors"* ]]
  jq -se 'length == 5000 and all(.n as $n | .detail | startswith("unsigned.jsonl:\($n): "))' \
    verdicts.jsonl
}

@test "verify fails on a truncated archive, and says so in its output" {
  gpusign convert signed.jsonl --format archive | head -c -1 >cut.gsa
  run -2 --separate-stderr gpusign verify cut.gsa
  assert_verdicts "valid malformed"
  [[ $stderr == "gpusign: cut.gsa: record 2: "* ]]
}

@test "verify --backend gpu uses the card or fails with status 3" {
  if has_gpu; then
    run -0 gpusign verify --backend gpu signed.jsonl
    [[ $output == *"; gpu, "* ]]
  else
    run -3 gpusign verify --backend gpu signed.jsonl -o verdicts.jsonl
    [[ ! -e verdicts.jsonl ]]
  fi
}
