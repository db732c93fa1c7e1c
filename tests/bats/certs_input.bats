#!/usr/bin/env bats
# verify-certs: what it reads, and what it writes.

load helpers
load certs

setup_file() {
  shared_pki bulk 9000
  shared_pki oddities
}

setup() {
  common_setup
  ln -s "$BATS_FILE_TMPDIR"/* .
  awk '/^-----BEGIN/ && ++n > 3 { exit } { print }' leaves.pem >three.pem
  csplit -sz -n 1 -f leaf three.pem '/^-----BEGIN/' '{*}'
  trust=(--ca root.pem --untrusted ca.pem)
}

# in_order FILE: the verdicts are those of leaves.pem, each with its number, name and line.
in_order() {
  jq -r '"\(.n) \(.subject) \(.reason // .verdict)"' "$1" |
    cmp - <(awk '{ print NR, "CN=leaf", NR, $0 }' reasons)
  jq -r '.detail // empty | split(":")[1]' "$1" |
    cmp - <(grep -n '^-----BEGIN' leaves.pem | paste -d : - reasons | grep -v ':valid$' |
      cut -d : -f 1)
}

@test "a verdict has its fields, and the report its counts" {
  run -0 --separate-stderr gpusign verify-certs "${trust[@]}" leaf1 --report report.json
  [[ $output == '{"n":1,"file":"leaf1","subject":"CN=leaf 2","serial":"02","verdict":"valid"}' ]]
  # shellcheck disable=SC2154 # `run` sets it.
  [[ $stderr == "gpusign: 1 certificate: 1 valid, 0 invalid, 0 errors; cpu, "* ]]
  [[ $(jq -c '[.command, .records, .exit_status]' report.json) == '["verify-certs",1,0]' ]]

  run -1 check "${trust[@]}" --crl ca.crl leaves.pem --failures-only -o out.zst --report report.json
  [[ $(zstd -dc out.zst | jq -r .reason) == "$(grep -v '^valid' reasons)" ]]
  [[ $(jq -c .reasons report.json) == '{"bad_signature":89,"expired":89,"revoked":89}' ]]
}

@test "verdicts keep their order from a file, a pipe and zstd, on any number of threads" {
  local threads
  for threads in 1 7; do
    run -1 check "${trust[@]}" --crl ca.crl --threads $threads leaves.pem -o out.jsonl
    in_order out.jsonl
  done
  zstd -1 <leaves.pem | { check "${trust[@]}" --crl ca.crl -o out.jsonl || (($? == 1)); }
  in_order out.jsonl
}

@test "an intermediate may come last, and the wait leaves no file behind" {
  mkdir tmp
  local threads verify=(check --ca root.pem --crl ca.crl --backend cpu)
  for threads in 1 3; do
    cat leaves.pem ca.pem | { TMPDIR=tmp "${verify[@]}" --threads $threads >out.jsonl || (($? == 1)); }
    head -n -1 out.jsonl >first.jsonl
    in_order first.jsonl
  done
  [[ $(tail -n 1 out.jsonl | jq -c '[.n, .subject, .verdict]') == '[9001,"CN=ca","valid"]' ]]
  rmdir tmp
  TMPDIR=tmp run -3 "${verify[@]}" --threads 1 leaves.pem ca.pem -o never.jsonl
  [[ $output == *"cannot make a temporary file in tmp"* && ! -e never.jsonl ]]
  mkdir tmp
  (
    ulimit -f 100
    TMPDIR=tmp run -3 "${verify[@]}" --threads 1 leaves.pem ca.pem -o never.jsonl
    [[ $output == *"cannot write a temporary file in tmp"* && ! -e never.jsonl ]]
  )
  # Of the certificates that are not in doubt, only the verdicts wait.
  TMPDIR=absent run -1 "${verify[@]}" --untrusted ca.pem leaves.pem leaves.pem -o out.jsonl
}

@test "the GPU gives the CPU's verdicts" {
  require_gpu
  make_pki cases
  local backend
  for backend in cpu gpu; do
    run -1 check --ca root.pem --crl ca.crl --backend $backend leaves.pem ca.pem leaves.pem \
      -o $backend.jsonl --report report.json
    run -2 check --ca cases/plain/ca.pem --backend $backend cases/*/{leaf,untrusted}.pem odd \
      -o $backend-cases.jsonl
  done
  [[ $(jq -c '[.backend, .records]' report.json) == '["gpu",18001]' ]]
  cmp cpu.jsonl gpu.jsonl
  cmp cpu-cases.jsonl gpu-cases.jsonl
  grep -q '"valid"' gpu-cases.jsonl
}

@test "--backend gpu fails without a card" {
  if has_gpu; then skip "there is a GPU"; fi
  run -3 check "${trust[@]}" --backend gpu leaf0
}

@test "a verdict comes while the pipe is still open" {
  mkfifo in out
  check "${trust[@]}" <in >out 3>&- &
  local writer line
  exec {writer}>in
  cat leaf0 >&$writer
  read -rt 20 line <out
  exec {writer}>&-
  wait $!
  [[ $line == *'"file":"<stdin>"'*'"valid"'* ]]
}

@test "every ordinary spelling of a bundle gives the clean file's verdicts" {
  mkdir spelt
  sed 's/$/\r/' three.pem >spelt/crlf
  tr '\n' '\r' <three.pem >spelt/cr
  tr -d '\n' <three.pem >spelt/one-line
  sed 's/^/  /; s/$/ \t\n/' three.pem >spelt/indented
  sed 's/^-----BEGIN/# A comment\n--------\n\xef\xbb\xbf&/' three.pem >spelt/comments
  { printf '\xff\xfe' && iconv -t UTF-16LE spelt/crlf; } >spelt/utf-16le
  { printf '\xfe\xff' && iconv -t UTF-16BE three.pem; } | zstd >spelt/utf-16be.zst
  zstd -c leaf? >spelt/frames.zst
  { gpusign keygen spare --quiet >/dev/null && gpusign keys export spare --private; } |
    cat - three.pem >spelt/with-key
  local file
  for file in leaf?; do der_of "$file"; done >spelt/der
  for file in spelt/*; do
    [[ $(check "${trust[@]}" "$file" | jq -r .serial | xargs) == "01 02 03" ]]
    gives "valid valid valid 0" "${trust[@]}" - <"$file"
  done
  # The same holds for the files of the options.
  { printf '\xff\xfe' && sed 's/$/\r/' root.pem | iconv -t UTF-16LE; } >root16.pem
  der_of ca.pem | zstd >ca.zst
  gives "valid 0" --ca root16.pem --untrusted ca.zst leaf0
}

@test "a broken block gets an error of its own, and costs no other" {
  local script
  # shellcheck disable=SC2016 # The dollars are sed's.
  for script in 1d '$d' '1d; $d' 5d '5s/./!/' '1s/-----$//' '$s/CERT/CRET/' '2,$d'; do
    sed "$script" leaf1 | cat leaf0 - leaf2 >broken.pem
    gives "valid malformed valid 2" "${trust[@]}" broken.pem
  done
  der_of leaf1 | cat leaf0 - leaf2 >broken.pem
  gives "valid malformed valid 2" "${trust[@]}" broken.pem
  sed s/CERTIFICATE/OTHER/ leaf1 | cat leaf0 - leaf2 >broken.pem
  gives "valid unsupported valid 2" "${trust[@]}" broken.pem
  grep -q "broken.pem:$(($(wc -l <leaf0) + 1)): PEM blocks labelled 'OTHER'" .verdicts
  gives "valid malformed 2" "${trust[@]}" <(cat leaf0 && printf %s -----BEG)
  gives "valid malformed 2" "${trust[@]}" <(der_of leaf0 && echo)
  gives "malformed 2" "${trust[@]}" <(der_of leaf0 | head -c -1)
  run -2 --separate-stderr check "${trust[@]}" <(zstd <three.pem | head -c -1)
  assert_verdicts malformed - <<<"${lines[-1]}"
}

@test "a certificate that has lost its BEGIN line is an error in the input, and in an option's file" {
  mkdir lost
  sed 's/-----/—–/g; s/^/  /' leaf1 >lost/dashes
  sed 's/ CERT/\xc2\xa0CERT/; s/^/  /' leaf1 >lost/label
  sed '/-----/d; s/^/# /' leaf1 >lost/commented
  jq -Rrs @uri leaf1 >lost/uri
  base64 leaf1 >lost/base64
  der_of leaf1 | od -An -tx1 >lost/hex
  iconv -t UTF-16 leaf1 >lost/utf-16
  gzip <leaf1 >lost/gzip
  local file
  for file in lost/*; do
    gives "valid malformed valid 2" "${trust[@]}" <(cat leaf0 "$file" leaf2)
    refuses "" check --ca <(cat root.pem "$file") --untrusted ca.pem leaf0
  done
  gives "valid malformed 2" "${trust[@]}" <(iconv -t UTF-16 leaf0 && cat leaf1)
  grep -q "another encoding" .verdicts
  gives "malformed 2" "${trust[@]}" <(iconv -t UTF-16LE leaf0)
  grep -q "UTF-16 text with no byte-order mark" .verdicts
  gives "malformed 2" "${trust[@]}" <(jq -Rs . leaf0)
  grep -q "backslash escapes" .verdicts
}

@test "a failure of libcrypto is no verdict" {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -subj /CN=r -out ec.pem
  gives "valid 0" --signature-only ec.pem
  printf '%s\n' openssl_conf=a [a] providers=b [b] null=c [c] activate=1 >null.cnf
  OPENSSL_CONF=null.cnf run -3 check --signature-only ec.pem
  [[ $output == "gpusign: libcrypto cannot compute "* ]]
}

@test "a certificate that is signed but irregular fails closed" {
  local name
  for name in algorithms-differ repeated-extension trailing-byte no-such-day; do
    gives "malformed 2" --ca odd/root.pem odd/$name.pem
  done
  gives "valid unsupported 2" --ca odd/root.pem odd/{null,other}-parameters.pem
}

@test "limits are named, and endless input ends" {
  gives "valid too_large valid 2" --ca odd/root.pem <(cat odd/{large,huge,root}.pem)
  grep -q "limit of 1 MiB" .verdicts
  gives "too_large valid 2" --ca odd/root.pem <(der_of odd/huge.pem) odd/root.pem
  gives "too_large 2" --ca odd/root.pem /dev/zero
  gives "valid too_large 2" "${trust[@]}" <(cat leaf0 && head -n 1 leaf1 && yes AAAA)
  grep -q "limit of 8 MiB" .verdicts
}

@test "no certificate is never fine in silence" {
  : >empty
  echo old >out
  refuses "no certificates in empty" check "${trust[@]}" empty -o out
  [[ $(<out) == old ]]
  gives "0" "${trust[@]}" empty --allow-empty
  gives "valid malformed 2" "${trust[@]}" leaf0 empty
  gives "valid 0" "${trust[@]}" leaf0 empty --allow-empty
  gives "malformed valid 2" "${trust[@]}" reasons leaf0 --allow-empty
  gives "malformed 2" "${trust[@]}" <(gzip <leaf0)
  grep -q gzip .verdicts
  refuses "empty: it is empty" check --ca empty leaf0
  refuses "ca.crl holds no certificate" check --ca ca.crl leaf0
  refuses "cannot read absent" check "${trust[@]}" leaf0 absent
  refuses "--ca is required" check leaf0
  refuses "only once" check --ca - </dev/null
}

@test "a directory is walked in order, and what is no file is reported" {
  mkdir -p tree/b roots
  cp root.pem roots
  cp leaf0 tree/a
  cp ca.pem tree/z
  der_of leaf1 >tree/b/c
  ln -s ../leaf2 tree/d
  ln -s b tree/e
  ln -s absent tree/f
  mkfifo tree/g
  gives "valid valid valid unreadable unreadable unreadable valid 2" --ca roots tree/
  [[ $(jq -r .file .verdicts | xargs) == "$(echo tree/{a,b/c,d,e,f,g,z})" ]]

  mkdir many
  awk '/^-----BEGIN/ && ++n > 600 { exit } { print }' leaves.pem |
    csplit -sz -n 4 -f many/ - '/^-----BEGIN/' '{*}'
  run -1 check "${trust[@]}" many --threads 4 -o out.jsonl
  jq -r .file out.jsonl | cmp - <(ls -d many/*)
}

@test "an output that is also read is refused" {
  mkdir tree
  cp leaf0 tree/a
  cp --remove-destination "$(realpath ca.pem)" ca.pem
  refuses "it is also" check "${trust[@]}" leaf0 -o leaf0
  refuses "it is also" check "${trust[@]}" leaf0 --report ca.pem
  refuses "it is also" check "${trust[@]}" tree -o tree/a
  cmp leaf0 tree/a
  check "${trust[@]}" tree -o tree/new
  [[ $(jq -r .file tree/new) == tree/a ]]
}

@test "no subject or file name forges a line or an escape sequence" {
  local file=$'a\nb\e[2J\xff'
  cp odd/hostile-subject.pem "$file"
  run -0 check --ca odd/root.pem "$file"
  [[ ${#lines[@]} == 1 ]]
  [[ $(LC_ALL=C tr -d ' -~' <<<"$output") == $'\xef\xbf\xbd' ]]
  [[ $(jq -r '.file_hex, .serial' <<<"$output" | xargs) == "610a621b5b324aff -0100" ]]
  [[ $output == *'"subject":"CN=x\\0a{\\\"n'*'\\1b[2J\u009b\u202e\\,O=y"'* ]]
}

@test "the sample recipe runs" {
  run -0 "$BATS_TEST_DIRNAME/../../samples/verify-certs.sh"
  [[ $output == *'"reason":"revoked"'*'"reason":"expired"'*"All went as it should." ]]
}
