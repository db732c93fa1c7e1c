#!/usr/bin/env bats
# XMSS keys: a private one never leaves its keyring, and a public one works like any other.
# shellcheck disable=SC2154 # `run` sets stderr, and xmss_setup sets state and tree.

load helpers
load records
load xmss

setup_file() {
  xmss_setup_file
}

setup() {
  xmss_setup
}

@test "keygen reuses a key with its count, and keeps its files private" {
  gpusign sign -k root one.jsonl
  gpusign keygen root -a xmss-sha2_10_256
  gpusign keys list | grep -F 'xmss-sha2_10_256  root  (1023 of 1024 left)'
  [[ $(stat -c '%a %s' "$state" "$tree" | xargs) == "600 80 600 65580" ]]
  refuses "for xmss-sha2_10_256" gpusign keygen root -a xmss-sha2_16_256
}

@test "every way to a second copy of a private key is refused, with the reason" {
  why="a second copy of a key"
  cp -p "$GPUSIGN_KEYRING/root.key" copy.pem
  pem_to_der copy.pem | tail -c 232 | head -c 164 >copy.raw
  refuses "$why" gpusign keygen new -a xmss-sha2_16_256 --seed "$(seed_of new)"
  refuses "$why" gpusign keys export root --private
  refuses "$why" gpusign keys export root --private --raw
  refuses "$why" gpusign keys import new copy.pem
  refuses "$why" gpusign keys import root copy.pem
  refuses "$why" gpusign keys import --keyring other new copy.raw -a xmss-sha2_10_256
  refuses "$why" gpusign sign -k copy.pem one.jsonl
  refuses "$why" gpusign sign-files -k copy.pem one.jsonl
  refuses "new index" gpusign sign -k root --deterministic one.jsonl

  # Another program's layout, under RFC 9802's OID.
  from_hex <<<3015020100300a06082b06010505070622040400000001 >foreign.der
  refuses "$why" gpusign keys import new foreign.der

  jq -c --arg sk "$(to_hex copy.raw)" '.alg = "xmss-sha2_10_256" | .sk_hex = $sk' one.jsonl >in.jsonl
  run -2 --separate-stderr gpusign sign in.jsonl
  [[ $(reasons <<<"$output") == unsupported && $output == *"$why"* && $output != *sk_hex* ]]

  mkdir -p other
  cp -p copy.pem other/root.key
  refuses "is missing" gpusign sign --keyring other -k root one.jsonl
  [[ $(left) == 1024 && $(gpusign keys list | wc -l) == 1 ]]
}

@test "a public key goes out and in, and its first bytes give its algorithm" {
  gpusign sign -k root one.jsonl -o signed.jsonl
  gpusign keys export root >root.pem
  gpusign verify -k root.pem signed.jsonl
  gpusign keys import public root.pem
  [[ $(left public) == null ]]
  gpusign keys remove public
  [[ $(left) == 1023 ]]

  gpusign keys export root --raw >root.raw
  refuses "well-formed" gpusign keys import new root.raw -a xmss-sha2_16_256
  pem_to_der root.pem >other.der
  poke other.der 20 02
  gpusign keys show other.der | grep -w xmss-sha2_16_256
  poke other.der 20 03
  refuses "parameter set is not supported" gpusign keys show other.der
}

@test "an encrypted key shows its count without the passphrase" {
  echo sesame >pass
  gpusign keygen shut -a xmss-sha2_10_256 --encrypt --passphrase-file pass
  gpusign sign -k shut --passphrase-file pass one.jsonl | gpusign verify
  [[ $(left shut) == 1023 ]]
  gpusign keys remove shut
  [[ $(echo "$GPUSIGN_KEYRING"/*.state) == "$state" ]]
}

@test "a key changes its name and its passphrase within the keyring, and keeps its count" {
  echo first >first
  echo second >second
  # move OLD NEW OPTION...: then NEW signs once.
  move() {
    gpusign keys import "$2" "$GPUSIGN_KEYRING/$1.key" "${@:3}" >/dev/null
    gpusign keys remove "$1"
    gpusign sign -k "$2" "${@:4}" one.jsonl
  }
  {
    gpusign sign -k root one.jsonl
    move root shut --encrypt --passphrase-file first
    move shut open --decrypt --passphrase-file first
    move open root --encrypt --passphrase-file second
  } >signed.jsonl
  [[ $(indices <signed.jsonl) == "0 1 2 3" ]]
  gpusign verify signed.jsonl
  run -2 gpusign sign -k root --passphrase-file first one.jsonl

  rm "$GPUSIGN_KEYRING/root.pub"
  refuses "gpusign keys import root $GPUSIGN_KEYRING/root.key" gpusign keys show root
  gpusign keys import root "$GPUSIGN_KEYRING/root.key" --passphrase-file second
  [[ $(left) == 1020 ]]
}

@test "an import never makes a state" {
  refuses "a second copy" gpusign keys import new "$GPUSIGN_KEYRING/root.key" --keyring other
  rm "$state"
  refuses "is missing" gpusign keys import new "$GPUSIGN_KEYRING/root.key"
  gpusign keys import root "$GPUSIGN_KEYRING/root.pub"
  [[ ! -e $state && ! -e $GPUSIGN_KEYRING/new.key && -z $(ls -A other) ]]
}

@test "a key shows its count by path too, but a copy of it has none" {
  gpusign sign -k root one.jsonl -o signed.jsonl
  cp -p "$GPUSIGN_KEYRING/root.key" copy.pem
  [[ $(left "$GPUSIGN_KEYRING/root.key") == 1023 && $(left copy.pem) == null ]]
  gpusign verify -k copy.pem signed.jsonl
}

@test "a keyring of format version 1 signs on from where it was" {
  cp -r "$BATS_TEST_DIRNAME/../data/xmss-keyring-v1" old
  chmod 600 old/*
  export GPUSIGN_KEYRING=$PWD/old
  gpusign keygen fixture -a xmss-sha2_10_256
  sha256sum old/*.tree | grep ^c8339a113449c952e1f9135980b632fc
  gpusign sign -k fixture one.jsonl -o signed.jsonl
  gpusign verify signed.jsonl
  [[ $(indices <signed.jsonl) == 300 ]]
}

@test "a certificate's key gives the parameter set, and one that we lack is unsupported" {
  python3 -B - "$BATS_TEST_DIRNAME/../support" <<'END'
import json, subprocess, sys
from base64 import b64decode
sys.path.append(sys.argv[1])
from pki import END, START, der, integer, name, oid, sequence, time

xmss = sequence(oid("1.3.6.1.5.5.7.6.34"))
raw = subprocess.check_output(["gpusign", "keys", "export", "root", "--raw"])
for number in 1, 2, 3:
    key = sequence(xmss, der(3, bytes([0, 0, 0, 0, number]), raw[4:]))
    tbs = sequence(integer(1), xmss, name("r"), sequence(time(START), time(END)), name("r"), key)
    record = json.dumps({"msg_hex": tbs.hex()}).encode()
    signed = json.loads(subprocess.check_output(["gpusign", "sign", "-k", "root"], input=record))
    with open(f"{number}.der", "wb") as file:
        file.write(sequence(tbs, xmss, der(3, b"\0", b64decode(signed["sig_b64"]))))
END
  for number in 1 2 3; do
    gpusign verify-certs --signature-only $number.der || true
  done >verdicts.jsonl
  assert_verdicts "valid bad_signature unsupported" verdicts.jsonl
}

@test "the vectors get their verdicts through the command" {
  require_vectors
  run -1 gpusign verify --inline-keys "$GPUSIGN_VECTORS/xmss/verify.jsonl" -o verdicts.jsonl
  diff <(jq -c '[.id, .verdict]' verdicts.jsonl) \
    <(jq -c '[.id, .expect]' "$GPUSIGN_VECTORS/xmss/verify.jsonl")
}
