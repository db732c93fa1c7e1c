#!/usr/bin/env bats
# verify-certs: certificates in JSONL records.

load helpers
load certs
load shards

setup_file() {
  shared_pki bulk 300
  cd "$BATS_FILE_TMPDIR" || return
  jq -Rsc '[scan("-----BEGIN[^-]*-----[^-]*-----END[^-]*-----\n")] | to_entries[] | {id: .key} +
    if .key % 2 == 0 then {cert_pem: .value}
    else {port: 443, cert_b64: (.value | split("\n")[1:-2] | add)} end' leaves.pem >leaves.jsonl
}

setup() {
  common_setup
  cp "$BATS_FILE_TMPDIR"/{root.pem,ca.pem,ca.crl,leaves.pem,leaves.jsonl} .
  first_block leaves.pem >leaf.pem
  b64=$(der_of leaf.pem | base64 -w0)
  good="{\"cert_b64\":\"$b64\"}"
  trust=(--ca root.pem --untrusted ca.pem)
  verify=(verify-certs --at 2030-01-01 --ca root.pem)
}

@test "records get the verdicts of their certificates, in every spelling" {
  check "${trust[@]}" <leaves.pem | jq -c '{id: (.n - 1)} + . | del(.detail)' >expected
  [[ $(wc -l <expected) == 300 ]]
  sed '1s/^/\xef\xbb\xbf/; s/$/\r/' leaves.jsonl >crlf
  iconv -t UTF-16 leaves.jsonl >utf-16
  zstd -q <leaves.jsonl >packed
  sed 's|/|\\/|g; s/^/ /; 2,$s/cert_/cert\\u005f/; G' leaves.jsonl | head -c -2 >escaped
  local file
  for file in leaves.jsonl crlf utf-16 packed escaped; do
    check "${trust[@]}" --threads 3 <$file | jq -c 'del(.detail)' | cmp - expected
    check "${trust[@]}" < <(cat $file) | jq -c 'del(.detail)' | cmp - expected
  done
  # The ids wait with the verdicts for an issuer that comes last.
  check --ca root.pem - ca.pem <leaves.jsonl | head -n -1 | jq -c 'del(.detail)' | cmp - expected
}

@test "an id is copied as written, to each verdict of its record" {
  local id pem
  pem=$(cat leaf.pem ca.pem | jq -Rs .)
  for id in 1.50e+3 12345678901234567890123 '"\u00e9\/"' '{ "n" : [1, null] }' null; do
    run -0 check --ca root.pem <<<"{\"cert_pem\":$pem,\"cert_b64\":null,\"id\": $id }"
    [[ ${#lines[@]} == 2 && ${lines[0]} == "{\"id\":$id,"* && ${lines[1]} == "{\"id\":$id,"* ]]
  done
}

@test "a bad record gets an error with its line, and costs no other" {
  local bad
  for bad in '{"id":7}' "{\"id\":7,\"cert_b64\":\"$b64\",\"cert_pem\":\"\"}" '{"id":7,"cert_b64":5}' \
    '{"id":7,"cert_b64":"!"}' '{"id":7,"cert_b64":""}' '{"id":7,"cert_pem":"text"}' \
    "{\"id\":7,\"cert_b64\":\"$b64\",\"cert_b64\":\"$b64\"}" "{\"id\":7,\"cert_b64\":\"$b64" \
    '{"id":7,"cert_pem":"-----BEGIN CERTIFICATE-----\nMII' "{\"id\":7,\"cert\":$(jq -Rs . leaf.pem)}" \
    '{"id":7,"x":[' title '[1]'; do
    printf '%s\n' "$bad" "$good" "$bad" "$bad" "$good" >bad.jsonl
    gives "malformed valid malformed malformed valid 2" "${trust[@]}" bad.jsonl
    [[ $(jq -r '.detail // empty | split(": ")[0]' .verdicts | xargs) == "$(echo bad.jsonl:{1,3,4})" ]]
    [[ $bad != '{'* || $(jq .id .verdicts | xargs) == "7 null 7 7 null" ]]
  done
  gives "malformed malformed 2" "${trust[@]}" <<<$'{"id":1}\n{"id":2}'
  gives "valid valid 0" "${trust[@]}" <<<"$good$good"
  gives "unsupported 2" "${trust[@]}" --crl ca.crl <(base64 ca.crl | jq -Rsc '{cert_b64: .}')
  refuses "base64 with no sound BEGIN" check --ca <(echo "$good") leaf.pem
}

@test "PEM is still PEM after a comment in JSON" {
  local comment
  for comment in '{' '{"source":"scan"}' '{"cert_pem":"below"}'; do
    gives "valid 0" "${trust[@]}" <(echo "$comment" && cat leaf.pem)
    gives "valid 0" --ca <(echo "$comment" && cat root.pem) --untrusted ca.pem leaf.pem
  done
  gives "valid 0" "${trust[@]}" <<<"{\"cert_pem\":\"$(<leaf.pem)\"}"
  gives "valid 0" "${trust[@]}" <<<"{\"pem\":\"$(tr -d '\n' <leaf.pem)\"}"
  gives "valid 0" --ca <(tr -d '\n' <ca.pem | jq -Rc '{cert_pem: .}') leaf.pem
}

@test "a verdict comes while the pipe is still open" {
  mkfifo in out
  check "${trust[@]}" <in >out 3>&- &
  local writer line
  exec {writer}>in
  printf '%s\n{"id"' "$good" >&$writer
  read -rt 20 line <out
  exec {writer}>&-
  wait $! || true
  [[ $line == *'"valid"'* ]]
}

@test "a record past a limit costs no other" {
  { printf '{"x":"' && head -c 9000000 /dev/zero | tr '\0' a && echo '"}'; } >long
  { cat long && echo "$good" && cat long && echo '{}' && head -c -1 long; } >long.jsonl
  gives "too_large valid too_large malformed too_large 2" "${trust[@]}" long.jsonl
  grep -q "long.jsonl:3: the line is longer than the limit of 8 MiB" .verdicts
  grep -q "long.jsonl:4: the record has no" .verdicts
  gives "too_large valid too_large malformed too_large 2" "${trust[@]}" <(cat long.jsonl)
  zstd -q long.jsonl
  merges_alike "2 7" "${verify[@]}" --untrusted ca.pem long.jsonl long.jsonl.zst

  { yes leaf.pem | head -n 1030 | xargs cat | jq -Rsc '{cert_pem: .}' && echo "$good"; } >many.jsonl
  run -2 check "${trust[@]}" many.jsonl -o out
  [[ $(jq -r '.reason // .verdict' out | uniq -c | xargs) == "1024 valid 1 too_large 1 valid" ]]
}

@test "shards of records merge into the whole job" {
  { printf '\n\ntitle\n' && sed '5s/.$//; 100s/cert_/no_/; 200G; 299s/^/x/' leaves.jsonl; } >messy
  zstd -qc messy | head -c -9 >cut.zst
  iconv -t utf-16 messy >wide
  merges_alike "2 13" "${verify[@]}" --crl ca.crl messy cut.zst wide ca.pem
  feed=messy merges_alike 3 "${verify[@]}" --untrusted ca.pem
  printf '%9000s\n%s\n' "" "$good" >late
  merges_alike 9 "${verify[@]}" --untrusted ca.pem late
  yes "$good" | head -n 2000 >many
  reads_a_quarter many "${verify[@]}" --untrusted ca.pem many
}

@test "PEM under another name in a record is pointed out" {
  local roots=$BATS_TEST_DIRNAME/../../samples/fleet/roots.pem
  jq -Rsc '{certificate: .}' "$roots" >answer.json
  gives "malformed 2" --ca "$roots" answer.json
  grep -q "call it cert_pem, or undo its escapes" .verdicts
}

@test "a JSON array of records is refused, with the way to convert it" {
  jq -n --arg cert "$(der_of "$BATS_TEST_DIRNAME/../../samples/certificates/root.pem" | base64 -w0)" \
    '[{cert_b64: $cert}]' >array.json
  gives "malformed 2" --signature-only array.json
  grep -qF "jq -c '.[]'" .verdicts
}
