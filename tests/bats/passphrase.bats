#!/usr/bin/env bats
# Encrypted keys.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load records

# Deriving a key is slow on purpose, so the tests share one.
setup_file() {
  BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR common_setup
  gpusign keygen alice --seed "$(seed_of alice)" --encrypt --passphrase-fd 0 <<<'open sesame'
}

setup() {
  common_setup
  umask 077
  cp -a "$BATS_FILE_TMPDIR/.keyring" "$GPUSIGN_KEYRING"
  echo 'open sesame' >pass
  echo 'shut sesame' >wrong
  echo '{"msg":"m"}' >in.jsonl
}

# With no terminal, even if the tests have one.
detached() {
  setsid --wait "$@"
}

typing() {
  python3 "$BATS_TEST_DIRNAME/../support/terminal.py" "$@"
}

is_encrypted() {
  [[ $(head -1 "$1") == "-----BEGIN ENCRYPTED PRIVATE KEY-----" ]]
}

@test "an encrypted key signs with its passphrase, and needs none to be listed, reused or trusted" {
  is_encrypted "$GPUSIGN_KEYRING/alice.key"
  gpusign sign -k alice --passphrase-file pass in.jsonl -o signed.jsonl
  make_key plain
  [[ $(detached gpusign keys list | cut -d' ' -f5-) == $'alice  (encrypted)\nplain' ]]
  [[ $(detached gpusign keys list --json | jq -sc 'map([.private, .encrypted])') == '[[true,true],[true,false]]' ]]
  detached gpusign keys show alice | grep "yes, encrypted"
  detached gpusign keys export alice | cmp - "$GPUSIGN_KEYRING/alice.pub"
  detached gpusign verify signed.jsonl
  detached gpusign verify -k alice signed.jsonl
  detached gpusign keygen alice --seed "$(seed_of alice)" 2>&1 | grep "reused 1"
  cat "$GPUSIGN_KEYRING"/alice.{key,pub} >both.pem
  detached gpusign verify -k both.pem signed.jsonl
}

@test "a missing or wrong passphrase is named, and fails only that key's records" {
  refuses "alice.key: the key is encrypted, and there is no terminal" detached gpusign sign -k alice in.jsonl
  refuses "alice.key: the passphrase is wrong" gpusign sign -k alice --passphrase-file wrong in.jsonl
  [[ $stderr != *sesame* ]]
  make_key plain
  printf '{"msg":"m","key":"%s"}\n' alice plain alice >named.jsonl
  [[ $(gpusign sign --passphrase-file wrong named.jsonl | reasons) == "bad_key ok bad_key" ]]
}

@test "a passphrase is one line, which records may follow" {
  cat pass in.jsonl | gpusign --passphrase-fd 0 sign -k "$GPUSIGN_KEYRING/alice.key" | gpusign verify
  printf 'open sesame' | gpusign sign -k alice --passphrase-file - in.jsonl
  gpusign sign -k alice --passphrase-fd 7 in.jsonl 7<<<$'open sesame\r'
}

@test "no new key is sealed under a byte-order mark or UTF-16" {
  printf '\xef\xbb\xbf' | cat - pass >marked
  iconv -t UTF-16 pass >wide
  iconv -t UTF-16BE pass >unmarked
  refuses "byte-order mark" gpusign keygen new --encrypt --passphrase-file marked
  refuses "UTF-16" gpusign keygen new -a xmss-sha2_10_256 --encrypt --passphrase-file wide
  gpusign keygen plain --keyring other
  refuses "UTF-16" gpusign keys import new other/plain.key --encrypt --passphrase-file unmarked
  [[ $(LC_ALL=C ls -A "$GPUSIGN_KEYRING") == $'.lock\nalice.key\nalice.pub' ]]
  refuses "the passphrase is in UTF-16" gpusign sign -k alice --passphrase-file wide in.jsonl
}

@test "a key that is sealed under a byte-order mark opens, and is reused and copied" {
  local data=$BATS_TEST_DIRNAME/../data
  printf '\xef\xbb\xbf' | cat - pass >marked
  gpusign keys import old "$data/sealed-under-mark.key" --passphrase-file marked
  gpusign keygen old -a ml-dsa-44 --encrypt --passphrase-file marked 2>&1 | grep "reused 1"
  gpusign sign -k old --passphrase-file marked in.jsonl | gpusign verify
}

@test "a record is never lost to a passphrase that was not there" {
  make_key plain
  cat in.jsonl in.jsonl >two.jsonl
  refuses "opened no key" gpusign sign -k plain --passphrase-fd 0 -o out <two.jsonl
  [[ ! -e out ]]
  gpusign sign -k plain --passphrase-file - two.jsonl <pass | sed '1s/"m"/"forged"/' >signed.jsonl
  refuses "opened no key" gpusign verify --passphrase-file /dev/stdin -o out < <(cat signed.jsonl)
  # A key that only a record names counts as opened too.
  echo '{"msg":"m","key":"alice"}' | cat pass - | gpusign sign --passphrase-fd 0
}

@test "a file set never holds the digest of the passphrase" {
  mkdir tree
  cp pass in.jsonl tree
  local sign=(gpusign sign-files -k alice -C tree)
  refuses 'refusing to sign "pass"' "${sign[@]}" --passphrase-file tree/pass
  refuses 'refusing to sign "pass"' "${sign[@]}" --detached --passphrase-fd 7 7<tree/pass
  "${sign[@]}" --passphrase-file tree/pass in.jsonl
}

@test "bad passphrase options are refused, and never echo a passphrase" {
  refuses "unknown option '--passphrase'" gpusign sign -k alice --passphrase=sesame
  [[ $stderr != *sesame* ]]
  refuses "open file descriptor" gpusign sign -k alice --passphrase-fd sesame
  [[ $stderr != *sesame* ]]
  refuses "open file descriptor" gpusign sign -k alice --passphrase-fd 99
  refuses "not both" gpusign sign -k alice --passphrase-fd 0 --passphrase-file pass
  refuses "cannot read missing" gpusign sign -k alice --passphrase-file missing
  refuses "no passphrase in /dev/null" gpusign sign -k alice --passphrase-file /dev/null
  refuses "limit of 1023 bytes" gpusign sign -k alice --passphrase-file /dev/zero
  refuses "refusing to write to pass" gpusign sign -k alice --passphrase-file pass in.jsonl -o pass
  # shellcheck disable=SC2094 # That is the mistake.
  refuses "refusing to write to pass" gpusign sign -k alice --passphrase-fd 7 in.jsonl -o pass 7<pass
}

@test "keygen never leaves a key plain when a passphrase was meant" {
  refuses "only with --encrypt" gpusign keygen bob --passphrase-file pass
  refuses "no terminal" detached gpusign keygen bob --encrypt
  refuses "is empty" gpusign keygen bob --encrypt --passphrase-fd 0 <<<''
  [[ ! -e $GPUSIGN_KEYRING/bob.pub ]]
  make_key plain
  refuses "already exists, without a passphrase" gpusign keygen plain --encrypt --passphrase-file pass
  refuses "passphrase is wrong" gpusign keygen alice --encrypt --passphrase-file wrong
}

@test "keys made together share a salt, and each has its own IV" {
  gpusign keygen node -n 100 -a ml-dsa-44 --encrypt --passphrase-file pass >/dev/null
  seq -f '{"msg":"m","key":"node-%g"}' 100 | gpusign sign --passphrase-file pass | gpusign verify >/dev/null
  local name
  for name in alice node-{1,2,100}; do pem_to_der "$GPUSIGN_KEYRING/$name.key" | to_hex && echo; done >keys
  # PBKDF2's OID, the salt and 600000 iterations; AES-256-CBC's OID and the IV.
  [[ $(grep -oE '2a864886f70d01050c30..0410.{32}02030927c0' keys | sort -u | wc -l) == 2 ]]
  [[ $(grep -oE '60864801650304012a0410.{32}' keys | sort -u | wc -l) == 4 ]]
}

@test "import keeps a passphrase unless told otherwise, and export drops it" {
  gpusign keys export alice --private --passphrase-file pass >plain.pem
  gpusign keygen twin --seed "$(seed_of alice)"
  cmp plain.pem "$GPUSIGN_KEYRING/twin.key"
  gpusign keys export twin --private --encrypt --passphrase-file wrong >other.pem

  gpusign keys import kept other.pem --passphrase-file wrong
  gpusign keys import opened other.pem --decrypt --passphrase-file wrong
  gpusign keys import shut plain.pem --encrypt --passphrase-file pass
  is_encrypted "$GPUSIGN_KEYRING/kept.key"
  is_encrypted "$GPUSIGN_KEYRING/shut.key"
  cmp plain.pem "$GPUSIGN_KEYRING/opened.key"
  gpusign keys export kept --private --passphrase-file wrong | cmp - plain.pem

  refuses "already there without a passphrase" gpusign keys import twin plain.pem --encrypt --passphrase-file pass
  gpusign keys import bare plain.pem --passphrase-file pass 2>&1 | grep "warning: .*without a passphrase"
  refuses "for private ones" gpusign keys import public "$GPUSIGN_KEYRING/alice.pub" --encrypt
  refuses "goes with --private" gpusign keys export twin --encrypt
  refuses "not with --raw" gpusign keys export twin --private --raw --encrypt
}

@test "an encrypted key with no .pub says how to get one, and with a wrong one does not sign" {
  mv "$GPUSIGN_KEYRING/alice.pub" alice.pub
  refuses "gpusign keys import alice $GPUSIGN_KEYRING/alice.key" gpusign keys show alice
  gpusign keys import alice "$GPUSIGN_KEYRING/alice.key" --passphrase-file pass
  cmp "$GPUSIGN_KEYRING/alice.pub" alice.pub
  make_key bob
  cp "$GPUSIGN_KEYRING"/{bob,alice}.pub
  refuses "does not match" gpusign sign -k alice --passphrase-file pass in.jsonl
}

@test "the terminal is asked, with its echo off, until the passphrase is right" {
  run -0 typing 'shut sesame' 'open sesame' -- gpusign sign -k alice in.jsonl -o signed.jsonl
  [[ ${lines[0]} == "Passphrase for $GPUSIGN_KEYRING/alice.key: " && ${lines[1]} == Wrong.* ]]
  [[ $output != *sesame* && ${lines[-1]} == "echo on" ]]
  gpusign verify signed.jsonl
  run -2 typing a b c -- gpusign sign -k alice in.jsonl
  [[ $output == *"passphrase is wrong"* ]]
  run -130 typing $'\3' -- gpusign sign -k alice in.jsonl
  [[ ${lines[-1]} == "echo on" ]]
}

@test "a new passphrase is typed twice" {
  run -2 typing 'open sesame' 'open sesamy' -- gpusign keygen bob --encrypt
  [[ $output == *differ* && ! -e $GPUSIGN_KEYRING/bob.key ]]
  run -0 typing 'open sesame' 'open sesame' -- gpusign keygen bob -n 2 --encrypt
  [[ $output != *sesame* ]]
  gpusign sign -k bob-2 --passphrase-file pass in.jsonl
}
