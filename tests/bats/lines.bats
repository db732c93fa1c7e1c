#!/usr/bin/env bats
# Lines as messages: sign --lines, verify --payloads, and both commands as co-processes.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  make_key alice ml-dsa-44
}

odd_lines() {
  printf '\xff\xfeno UTF-16\n\n  {"n":12345678901234567890123}\r\nnul\0byte\n"\\ \t\n\xc3\xa9\n[\n'
}

@test "any lines come back as they were, through each format" {
  odd_lines >log
  zstd -q log
  gpusign sign -k alice --lines < <(odd_lines) | gpusign verify --payloads | cmp - log
  for signed in s.jsonl s.jsonl.zst s.gsa s.gsa.zst; do
    gpusign sign -k alice --lines log.zst -o "$signed"
    gpusign verify --payloads "$signed" | cmp - log
  done
  [[ $(jq -r 'keys_unsorted[0]' s.jsonl | head -n 2 | xargs) == "msg_b64 msg" ]]
}

@test "a last line needs no line feed, and an archive's first bytes mean nothing" {
  manifest 1 | gpusign convert --format archive | head -c 4 >log
  gpusign sign -k alice --lines log | gpusign verify --payloads | cmp - <(cat log && echo)
}

@test "shards of lines merge to the whole job's output" {
  { seq 3000 && odd_lines && seq 50; } >log
  zstd -q log
  local sign=(gpusign sign -q -k alice --lines --deterministic)
  "${sign[@]}" log -o whole
  for input in log log.zst; do
    for i in 1 2 3; do "${sign[@]}" "$input" --shard "$i/3" -o "part$i"; done
    gpusign merge part1 part2 part3 | cmp - whole
  done
}

@test "shards of --payloads merge to the valid lines, with the whole job's exit status" {
  { seq 30 && odd_lines && printf '\n{"gpusign_shard":1}\n'; } >log
  gpusign sign -k alice --lines log | sed '2s/"msg":"/&x/' >signed
  for i in 1 2 3; do run gpusign verify --payloads signed --shard "$i/3" -o "part$i"; done
  run -1 gpusign merge part? -o merged
  sed 2d log | cmp - merged
}

@test "a line whose escapes would pass the limit is signed in base64" {
  { head -c 12M /dev/zero && echo; } >log
  gpusign sign -k alice --lines log | gpusign verify --payloads | cmp - log
}

@test "a line past the limit is an error that names it" {
  run -2 --separate-stderr gpusign sign -k alice --lines <(echo first && head -c 65M /dev/zero)
  [[ ${#lines[@]} == 2 && $stderr == *":2: the record is larger than the limit"* ]]
}

@test "--payloads holds back what is not valid, and names every such line" {
  seq 30 | gpusign sign -k alice --lines | sed '2,26s/"msg":"/&x/' >signed
  run -1 --separate-stderr gpusign verify --payloads signed
  [[ ${lines[*]} == "1 27 28 29 30" && $(grep -c ': bad_signature$' <<<"$stderr") == 25 ]]
  [[ $stderr == *"gpusign: signed:26: bad_signature"*"5 valid, 25 invalid"* ]]
}

@test "--payloads writes a message in any spelling, and refuses what is no line" {
  touch empty
  gpusign sign -k alice -o signed <<'END'
{"msg_hex":"61"}
{"msg_b64":"Yg=="}
{"msg":"\u0063","ctx":"x"}
{"msg":"d","hash":"sha2-512"}
{"msg":"e\nf"}
{"msg_hex":"0a"}
{"file":"empty"}
END
  run -2 --separate-stderr gpusign verify --payloads signed
  [[ ${lines[*]} == "a b c d" ]]
  [[ $stderr == *":5: the message holds a line feed"*":6: the message holds a line feed"* ]]
  [[ $stderr == *":7: the record does not hold its message"* ]]
}

@test "options that cannot go with lines are refused" {
  refuses "--lines needs exactly one -k" gpusign sign --lines /dev/null
  refuses "--payloads writes no verdicts" gpusign verify --payloads --failures-only /dev/null
}

@test "the summary of sign counts the records with fields that it did not sign" {
  run -0 --separate-stderr gpusign sign -k alice <<<'{"id":1,"msg":"a","hash":"sha2-512"}'
  [[ $stderr != *"not signed"* ]]
  run -0 --separate-stderr gpusign sign -k alice <<<'{"msg":"a","amount":5} {"msg":"b"}'
  [[ $stderr == *"; 1 with other fields, which are not signed" ]]
}

@test "a co-process answers each line, broken or not, while its input stays open" {
  local answer request answers=() expected=(signature malformed malformed signature)
  coproc SIGNER { exec gpusign sign -k alice -q 2>/dev/null 3>&-; }
  for request in '{"msg":"a"}' oops '{"msg":tru' '{"msg":"b"}'; do
    echo "$request" >&"${SIGNER[1]}"
    read -rt 60 answer <&"${SIGNER[0]}"
    answers+=("$(jq -r '.reason // (select(.sig_b64) | "signature")' <<<"$answer")")
  done
  kill "$SIGNER_PID"
  [[ ${answers[*]} == "${expected[*]}" ]]
}
