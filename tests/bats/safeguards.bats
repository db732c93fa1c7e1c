#!/usr/bin/env bats
# What must not pass in silence, and what must not be lost or exposed.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load files

setup() {
  files_setup
}

@test "an input with no records is an error beside a good one, and the output is left alone" {
  gpusign sign -k alice -o good <<<'{"msg":"a"}'
  gpusign convert --allow-empty -o none.gsa </dev/null
  echo old >out
  local empty
  for empty in /dev/null none.gsa <(echo); do
    run -2 gpusign verify good "$empty" -o out
    [[ $output == *"no records in $empty; use --allow-empty"* && $(<out) == old ]]
  done
  gpusign verify good /dev/null none.gsa --allow-empty | assert_verdicts valid -
  refuses "no files in /dev/null" sign_tree a --files-from /dev/null

  openssl req -x509 -newkey ed25519 -noenc -keyout ca.key -subj /CN=ca -out ca.pem
  mkdir nothing
  run -2 gpusign verify-certs --ca ca.pem ca.pem nothing
  [[ $output == *"nothing: the directory holds no file"* ]]
  gpusign verify-certs --ca ca.pem ca.pem nothing --allow-empty
}

@test "sign refuses a file set's statement, however the message is given" {
  seal_statement per-file 0 sha256 00 . | from_hex >short
  { cat short && head -c 40000 /dev/zero; } >long
  head -c 22 short >nearly
  make_key slh slh-dsa-sha2-128f
  local key
  for key in alice slh; do
    printf '{"%s":"%s"}\n' file short file long msg_hex "$(hex_of <short)" file nearly >in.jsonl
    run -2 gpusign sign -k "$key" in.jsonl -o out
    [[ $(jq -r '.reason // "signed"' out | xargs) == "unsupported unsupported unsupported signed" ]]
  done
}

@test "a list of some paths says that it does not cover the rest, even quietly" {
  sign_tree a -o sigs
  gives 0 a:valid sigs --quiet
  [[ $stderr == *'does not cover the rest of "tree"; add the PATH .'* ]]
  gives 1 "a:valid b:added docs/c:added docs/old/d:added" sigs . --quiet
  [[ -z $stderr ]]
  sign_tree -o sigs
  gives 0 "" sigs --quiet --failures-only
  [[ -z $stderr ]]
}

@test "links that lead outside what is signed are named, even quietly" {
  ln -s docs tree/latest
  ln -s ../a tree/docs/up
  run -0 sign_tree -o sigs
  [[ -z $output ]]
  run -0 sign_tree latest/ -o sigs
  [[ $output == *'the link "latest" leads outside'* ]]
  ln -s ../elsewhere tree/out
  ln -s /etc tree/root
  run -0 sign_tree -o sigs
  [[ $output == *'the link "out" and 1 more lead outside'* ]]
  gives 0 "" sigs . --quiet --failures-only
  [[ $stderr == *'the link "out" and 1 more lead outside'* ]]
}

@test "a run with errors replaces a list only by force, and writes none if it signed nothing" {
  sign_tree -o sigs
  cp sigs good
  run -2 sign_tree --files-from <(printf 'a\nnope\n') -o sigs
  [[ $output == *"the earlier one is left as it was; --force"* ]]
  run -2 sign_tree --files-from <(echo nope) -o sigs --force
  cmp sigs good
  run -2 --separate-stderr sign_tree --files-from <(echo nope)
  [[ -z $output && $stderr == *"nothing was signed"* ]]
  run -2 sign_tree --files-from <(printf 'a\nnope\n') -o sigs --force
  [[ $(paths_of sigs) == a ]]
}

@test "--detached replaces only a signature of its own scheme, unless it is forced" {
  sign_tree --detached
  cp tree/a.sig first
  sign_tree --detached
  run ! cmp tree/a.sig first
  printf -- '-----BEGIN SSH SIGNATURE-----\n%0600d\n' 0 >tree/a.sig
  { printf '\x89' && head -c 650 /dev/urandom; } >tree/b.sig
  printf '9%0650d' 0 >tree/docs/c.sig
  cat tree/{a,b,docs/c}.sig >before
  run -2 sign_tree --detached
  [[ $(grep -c "may be another program's" <<<"$output") == 3 ]]
  cat tree/{a,b,docs/c}.sig | cmp - before
  sign_tree --detached --force
  gpusign verify-files -k alice -C tree --detached
}

@test "an output keeps its ACL, and gains none from its directory" {
  install -m 600 /dev/null listed
  setfacl -m u:nobody:rw listed || skip "this file system has no ACLs"
  mkdir open
  install -m 640 /dev/null open/plain
  setfacl -d -m u:nobody:rw open
  getfacl listed open/plain >before
  sign_tree -o listed
  sign_tree -o open/plain
  getfacl listed open/plain | diff - before
}

@test "an output that is a mount point is refused before any input is read" {
  unshare --mount --map-root-user true || skip "this user cannot mount"
  echo old | tee real >mounted
  mkfifo never
  refuses "it is a mount point" unshare --mount --map-root-user sh -c \
    'mount --bind real mounted && timeout 60 gpusign convert never -o mounted'
}

@test "a directory past the limits on depth and length is refused" {
  sign_tree -o sigs
  local shape
  for shape in '"d", 1030' '"d" * 200, 170'; do
    python3 -c "import os; name, depth = $shape; os.chdir('tree')
for _ in range(depth): os.mkdir(name); os.chdir(name)"
    run -2 gpusign verify-files -C tree sigs --failures-only -o out
    assert_verdicts too_large out
    find tree -path 'tree/d*' ! -path 'tree/docs*' -delete
  done
}

@test "a bad value in a one-line array costs one record" {
  echo '[{"msg":"a"}, {"msg":"},{","x":[NaN]}, NaN, {"msg":"b"}]' >in.json
  run -2 gpusign sign -k alice in.json -o out
  [[ $(jq -r '.reason // .msg' out | xargs) == "a malformed malformed b" ]]
  run -2 gpusign convert <<<'[{"msg":"a}, {"msg":"b"}, {"msg":"c"}]'
  [[ $output == *"37 bytes are skipped"* ]]
}

@test "a record has at most 100000 fields" {
  wide() { seq "$1" | sed 's/.*/"&":0/' | paste -sd, | sed 's/.*/{"msg":"a",&}/'; }
  { wide 99996 && wide 99997 && wide 100000 && wide 1; } >in.jsonl
  run -2 gpusign sign -k alice in.jsonl -o out
  [[ $(jq -r '.reason // "signed"' out | xargs) == "signed too_large too_large signed" ]]
  head -1 out | gpusign verify
}

@test "null counts as absent, and is named where the field is needed" {
  echo '{"id":null,"msg":"a","msg_hex":null,"key":null,"alg":null,"ctx":null,"sig_hex":null}' |
    gpusign sign -k alice -o out
  [[ $(jq -c '. + {pk_b64: null}' out | gpusign verify) == '{"id":null,"n":1,"verdict":"valid"}' ]]
  run -2 gpusign sign -k alice <<<'{"msg":null}'
  [[ $output == *'its "msg" is null'* ]]
}

@test "UTF-16 with no byte-order mark is named" {
  local order
  for order in LE BE; do
    echo '{"msg":"a"}' | iconv -t "UTF-16$order" >in.jsonl
    run -2 gpusign sign -k alice in.jsonl
    [[ $output == *"UTF-16 with no byte-order mark"* ]]
    echo docs | iconv -t "UTF-16$order" >names
    refuses "UTF-16 with no byte-order mark" sign_tree --files-from names
  done
}

@test "a FILE.sig that is base64 text is named" {
  sign_tree --detached a
  base64 tree/a.sig >text
  mv text tree/a.sig
  gives 1 a:bad_signature --detached a
  [[ $stderr == *'"a.sig" holds base64 or hex text'* ]]
}
