#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  umask 022
  make_key alice
  alice=$(fingerprint_of alice)
  echo '{"msg":"hello"}' >manifest.jsonl
}

@test "keys list shows every key, and which are public only" {
  gpusign keys export alice | gpusign keys import copy -
  touch "$GPUSIGN_KEYRING/README"
  run -0 gpusign keys list
  [[ $output == "$alice  falcon-512  alice"$'\n'"$alice  falcon-512  copy  (public only)" ]]
  [[ $(gpusign keys list --json | jq -sc 'map([.name, .private])') == '[["alice",true],["copy",false]]' ]]
}

@test "keys list of a keyring that does not exist is empty, and creates nothing" {
  run -0 --separate-stderr gpusign keys list --keyring none
  [[ -z $output && $stderr == *"no keys in none"* && ! -e none ]]
}

@test "keys show takes a name, a fingerprint in either case, or a file" {
  gpusign keys export alice >alice.pem
  for key in alice "$alice" "${alice^^}" alice.pem ./alice.pem; do
    run -0 gpusign keys show "$key"
    [[ $output == *"fingerprint:  $alice"* ]]
  done
  refuses "no key 'bob'" gpusign keys show bob
  refuses "cannot read ./bob" gpusign keys show ./bob
}

@test "a name comes before a file of that name, unless it has a slash" {
  make_key bob
  gpusign keys export bob >alice
  [[ $(fingerprint_of alice) == "$alice" && $(fingerprint_of ./alice) == "$(fingerprint_of bob)" ]]
}

@test "a fingerprint finds the entry that has the private key" {
  gpusign keys export alice | gpusign keys import aaa -
  gpusign keys export alice | gpusign keys import zzz -
  [[ $(gpusign keys show "$alice" --json | jq -r .name) == alice ]]
}

@test "keys remove deletes both files, also of a damaged key, and nothing else" {
  make_key bob
  make_key carol
  echo damaged >"$GPUSIGN_KEYRING/bob.key"
  gpusign keys remove bob
  gpusign keys remove "$alice"
  refuses "no key 'bob'" gpusign keys remove bob
  touch outside.key
  refuses "no key" gpusign keys remove ../outside
  [[ $(find "$GPUSIGN_KEYRING" -type f -printf '%f\n' | sort | xargs) == ".lock carol.key carol.pub" ]]
  [[ -e outside.key ]]
}

@test "every exported form imports as the same key" {
  gpusign keys export alice >public.pem
  gpusign keys export alice --private >private.pem
  for half in public private; do
    pem_to_der <$half.pem >$half.der
    { printf '\xef\xbb\xbfA comment\r\n' && sed 's/$/\r/' $half.pem; } >$half.windows
  done
  gpusign keys export alice --raw >public.raw
  gpusign keys export alice --raw --private >private.raw

  for file in {public,private}.{pem,der,windows}; do gpusign keys import "$file" "$file"; done
  for file in {public,private}.raw; do gpusign keys import "$file" "$file" -a falcon-512; done
  for form in pem der windows raw; do
    cmp "$GPUSIGN_KEYRING/public.$form.pub" public.pem
    cmp "$GPUSIGN_KEYRING/private.$form.key" private.pem
    [[ ! -e $GPUSIGN_KEYRING/public.$form.key ]]
  done
}

@test "a private key exported to a file is kept from others" {
  gpusign keys export alice --private >private.pem
  [[ $(stat -c %a private.pem) == 600 ]]
}

@test "import is repeatable, can add the private half, and never replaces a key" {
  gpusign keys export alice >public.pem
  gpusign keys export alice --private >private.pem
  for file in public public private private public; do gpusign keys import copy $file.pem; done
  cmp "$GPUSIGN_KEYRING/copy.key" private.pem

  make_key bob
  before=$(cat "$GPUSIGN_KEYRING"/bob.*)
  refuses "another falcon-512 key is named 'bob'" gpusign keys import bob public.pem
  refuses "another falcon-512 key is named 'bob'" gpusign keys import bob private.pem
  [[ $(cat "$GPUSIGN_KEYRING"/bob.*) == "$before" ]]
}

@test "import -a may choose the padded form, but not another scheme" {
  gpusign keys export alice >alice.pem
  run -0 gpusign keys import padded alice.pem -a falcon-padded-512
  [[ $output == "$alice  falcon-padded-512  padded" ]]
  refuses "a falcon-512 key, not falcon-1024" gpusign keys import big alice.pem -a falcon-1024
}

@test "import names the cause of a near miss" {
  gpusign keys export alice --raw >raw
  refuses "-a falcon-512" gpusign keys import new raw
  refuses "raw falcon-512 key" gpusign keys import new raw -a falcon-1024
  tail -c +2 raw >headless
  refuses "without its header byte" gpusign keys import new headless -a falcon-512
  { printf '\x0a' && cat headless; } >wrong-header
  refuses "not a well-formed falcon-512 public key" gpusign keys import new wrong-header -a falcon-512
  # RFC 8410's Ed25519 public key
  base64 -d <<<MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE= >ed25519
  refuses "Ed25519, OID 1.3.101.112, is not supported" gpusign keys import new ed25519
  refuses "neither PEM nor DER" gpusign keys import new manifest.jsonl
  refuses "empty" gpusign keys import new /dev/null
  refuses "limit of 1 MiB" gpusign keys import new /dev/zero
  [[ $(gpusign keys list | wc -l) == 1 ]]
}

@test "a key given as escaped, base64 or unmarked UTF-16 text is named" {
  gpusign keys export alice >alice.pem
  refuses "backslash escapes" gpusign keys import new <(jq -Rs . alice.pem)
  refuses "holds base64 with no" gpusign keys import new <(sed /-----/d alice.pem)
  refuses "holds base64 with no" gpusign keys import new <(base64 -w0 alice.pem) -a falcon-512
  refuses "UTF-16 text with no byte-order mark" gpusign keys import new <(iconv -t UTF-16LE alice.pem)
}

@test "a second key is not lost to damage or to another encoding" {
  gpusign keys export alice >alice.pem
  sed 's/-----/—–/g; s/^/  /' alice.pem | cat alice.pem - >damaged.pem
  refuses "beside its PEM blocks it holds base64" gpusign keys show ./damaged.pem
  iconv -t UTF-16 alice.pem | cat - alice.pem >mixed.pem
  refuses "another encoding" gpusign keys show ./mixed.pem
  iconv -t UTF-16 alice.pem | cat alice.pem - >mixed.pem
  refuses "UTF-16" gpusign keys show ./mixed.pem
}

@test "Bouncy Castle 1.72's Falcon key imports, and its signature's extra byte is named" {
  gpusign keys export alice --raw >public.raw
  gpusign keys export alice --raw --private >private.raw
  echo '{"msg":"m"}' | gpusign sign -k alice >signed.jsonl
  PYTHONPATH=$BATS_TEST_DIRNAME/../support python3 -B - <<'END'
import base64, json
from pathlib import Path
from pki import der, integer, oid, sequence

sk, h = Path("private.raw").read_bytes(), Path("public.raw").read_bytes()[1:]
fields = sequence(integer(1), *(der(4, part) for part in (sk[1:385], sk[385:769], sk[769:])))
for name, stated in ("key.der", h), ("mixed.der", h[::-1]):
    head = integer(1), sequence(oid("1.3.9999.3.1"))
    Path(name).write_bytes(sequence(*head, der(4, fields), der(0x81, b"\0", stated)))
sig = base64.b64decode(json.loads(Path("signed.jsonl").read_text())["sig_b64"])
theirs = {"msg": "m", "sig_hex": (sig[:41] + b"\x29" + sig[41:]).hex()}
Path("theirs.jsonl").write_text(json.dumps(theirs))
END
  [[ $(gpusign keys import theirs key.der) == "$alice  falcon-512  theirs" ]]
  refuses "does not belong" gpusign keys import mixed mixed.der
  run -1 gpusign verify -k alice theirs.jsonl
  [[ $output == *"record 1: the signature has a second header byte"* ]]
  run -1 gpusign verify -k alice <(jq -c '.msg = "other"' theirs.jsonl)
  [[ $output != *header* ]]
}

@test "a private key with another key's public half inside is refused" {
  make_key bob
  gpusign keys export alice --private | pem_to_der | head -c -897 >mixed.der
  gpusign keys export bob --raw >>mixed.der
  refuses "does not belong" gpusign keys import mixed mixed.der
}

@test "a key of every seeded, stateless algorithm goes out and in again, as PEM and raw" {
  for alg in $(gpusign algorithms --json | jq -r 'select(.stateful | not).alg' | grep -v ^mldsa); do
    make_key "$alg" "$alg"
    gpusign keys export "$alg" --private | gpusign keys import "$alg.pem" - --allow-research
    gpusign keys export "$alg" --private --raw | gpusign keys import "$alg.raw" - -a "$alg" --allow-research
    cmp "$GPUSIGN_KEYRING/$alg".{key,pem.key}
    cmp "$GPUSIGN_KEYRING/$alg".{pub,raw.pub}
  done
}

@test "import needs --allow-research for an algorithm with no standard" {
  make_key lab antrag-512
  gpusign keys export lab >public.pem
  gpusign keys export lab --private --raw >private.raw
  refuses "no standard" gpusign keys import copy public.pem
  refuses "--allow-research" gpusign keys import copy private.raw -a antrag-512
  refuses "no key" gpusign keys show copy
}

@test "an ML-DSA key keeps its seed, if that is known" {
  make_key made ml-dsa-44
  seed_of made | from_hex >seed
  gpusign keys export made --private --raw >expanded
  gpusign keys import seeded seed -a ml-dsa-44
  gpusign keys import seedless expanded -a ml-dsa-44
  cmp "$GPUSIGN_KEYRING"/{made,seeded}.key
  # RFC 9881: version 0, the OID, and then "both" or "expandedKey".
  local head=020100300b0609608648016503040311
  [[ $(gpusign keys export made --private | pem_to_der | to_hex) == \
    "30820a3e${head}04820a2a30820a260420$(to_hex seed)04820a00$(to_hex expanded)" ]]
  [[ $(gpusign keys export seedless --private | pem_to_der | to_hex) == \
    "30820a18${head}04820a0404820a00$(to_hex expanded)" ]]
  from_hex <<<"3034${head}04228020$(to_hex seed)" | gpusign keys import tagged -
  cmp "$GPUSIGN_KEYRING"/{made,tagged}.key
}

@test "a raw seed is taken only where a standard says what key it gives" {
  make_key made dilithium3
  seed_of made | from_hex >seed
  gpusign keys import copy seed -a dilithium3
  cmp "$GPUSIGN_KEYRING"/{made,copy}.key
  refuses "looks like a seed" gpusign keys import new seed -a falcon-512
  refuses "give -a" gpusign keys import new seed
}

@test "an ML-DSA private key that contradicts itself is refused" {
  make_key made ml-dsa-44
  local der raw
  der=$(gpusign keys export made --private | pem_to_der | to_hex)
  from_hex <<<"${der/$(seed_of made)/$(seed_of other)}" >wrong-seed
  refuses "seed inside it does not give" gpusign keys import new wrong-seed
  raw=$(gpusign keys export made --private --raw | to_hex)
  from_hex <<<"${raw:0:128}$(seed_of other)${raw:192}" >wrong-tr
  refuses "not a well-formed ml-dsa-44" gpusign keys import new wrong-tr -a ml-dsa-44
  from_hex <<<"${raw:0:-64}$(seed_of other)" >wrong-t0
  refuses "not a well-formed ml-dsa-44" gpusign keys import new wrong-t0 -a ml-dsa-44
}

@test "the hint for a raw key names every scheme of that size" {
  make_key made dilithium2
  gpusign keys export made --raw >raw
  refuses "-a dilithium2" gpusign keys import new raw
  [[ $stderr == *"-a ml-dsa-44"* ]]
}

@test "a public key cannot sign" {
  gpusign keys export alice >alice.pem
  gpusign keys import copy alice.pem
  refuses "is a public key" gpusign sign -k alice.pem manifest.jsonl
  refuses "is a public key" gpusign sign -k copy manifest.jsonl
  refuses "is a public key" gpusign keys export copy --private
}

@test "a private key that others can read is refused, with the remedy" {
  gpusign sign -k alice manifest.jsonl -o signed.jsonl
  chmod 640 "$GPUSIGN_KEYRING/alice.key"
  refuses "chmod 600 $GPUSIGN_KEYRING/alice.key" gpusign sign -k alice manifest.jsonl
  gpusign verify -k alice signed.jsonl

  cp "$GPUSIGN_KEYRING/alice.key" loose.pem
  refuses "chmod 600 loose.pem" gpusign sign -k loose.pem manifest.jsonl
  run -0 --separate-stderr gpusign keys import copy loose.pem
  [[ $stderr == *"warning: other users"* && $(stat -c %a "$GPUSIGN_KEYRING/copy.key") == 600 ]]
}

@test "a .key works without its .pub" {
  rm "$GPUSIGN_KEYRING/alice.pub"
  gpusign sign -k "$alice" manifest.jsonl -o signed.jsonl
  gpusign verify signed.jsonl
}

@test "a .pub that disagrees with its .key is an error" {
  make_key bob
  cp "$GPUSIGN_KEYRING/bob.pub" "$GPUSIGN_KEYRING/alice.pub"
  refuses "does not match" gpusign sign -k alice manifest.jsonl
  refuses "does not match" gpusign verify -k alice manifest.jsonl
  refuses "does not match" gpusign keys export alice
}

@test "a damaged key does not block its neighbours" {
  echo damaged >"$GPUSIGN_KEYRING/aaa.pub"
  gpusign sign -k "$alice" manifest.jsonl -o signed.jsonl
  gpusign verify signed.jsonl
  run -2 --separate-stderr gpusign keys list
  [[ $output == "$alice  falcon-512  alice" && $stderr == *aaa.pub* ]]
}

@test "no output replaces or adds a key, not even through a link" {
  make_key bob
  before=$(cat "$GPUSIGN_KEYRING"/*)
  ln -s "$GPUSIGN_KEYRING/bob.key" symbolic
  ln -s "$GPUSIGN_KEYRING/new.pub" dangling
  ln "$GPUSIGN_KEYRING/bob.pub" hard
  for out in "$GPUSIGN_KEYRING"/{bob.key,new.pub} symbolic dangling hard; do
    refuses "key" gpusign sign -k alice manifest.jsonl -o "$out"
  done
  [[ $(cat "$GPUSIGN_KEYRING"/*) == "$before" ]]
}

@test "the keyring is --keyring, else GPUSIGN_KEYRING, else under XDG_DATA_HOME or HOME" {
  gpusign --keyring before keygen k
  gpusign keygen k --keyring after/nested/
  gpusign keys export alice | gpusign keys --keyring between import k -
  env -u GPUSIGN_KEYRING XDG_DATA_HOME="$PWD/data" HOME="$PWD/home" gpusign keygen k
  env -u GPUSIGN_KEYRING -u XDG_DATA_HOME HOME="$PWD/home" gpusign keygen k
  ls {before,after/nested,between,data/gpusign/keys,home/.local/share/gpusign/keys}/k.pub
  [[ ! -e $GPUSIGN_KEYRING/k.pub ]]
}

@test "every key from another implementation imports as its index says" {
  require_vectors
  jq -r '[.expect, .alg, .kind, .file, .pk_sha256] | @tsv' "$GPUSIGN_VECTORS/x509/keys.jsonl" >index
  local count=0 expect alg kind file fingerprint name line
  while read -r expect alg kind file fingerprint; do
    name=key-$((++count)) file=$GPUSIGN_VECTORS/x509/$file alg=${alg#hash-}
    if [[ $expect == invalid ]]; then
      refuses "private key" gpusign keys import "$name" "$file"
    else
      line=$(gpusign keys import "$name" "$file")
      # The index does not tell the padded names from the others.
      [[ ${line/padded-/} == "$fingerprint  $alg  $name" ]]
      # SLH-DSA's 's' sets are slow to sign with, and the import has checked the root.
      [[ $kind == public || $alg == slh-dsa-*s ]] || echo "{\"msg\":\"m\",\"key\":\"$name\"}" >>all.jsonl
    fi
  done <index
  (($(gpusign sign all.jsonl | gpusign verify | grep -c '"valid"') > 100))
}

@test "a key under an OID that looks like one of ours is refused by name" {
  local oid name
  while read -r oid name; do
    printf '30%02x30%02x06%02x%s030200ff' $((${#oid} / 2 + 8)) $((${#oid} / 2 + 2)) $((${#oid} / 2)) "$oid" |
      from_hex >key.der
    refuses "algorithm, $name" gpusign keys import new key.der
    [[ $stderr == *"is not supported"* ]]
  done <<EOF
2b0601040102820b0c0404 the 2023 draft of ML-DSA
2b0601040102820b0b0404 Dilithium-AES
2bce0f030c Falcon combined
2bce0f06040d SPHINCS+
6086480186fa6b5009011c an older draft of composite signatures
2b06010505070623 XMSS^MT
2bce0f0363 OID 1.3.9999.3.99
EOF
}

@test "exported keys are byte for byte what oqs-provider writes" {
  require_vectors
  for alg in falcon512 falcon1024 falconpadded512 falconpadded1024; do
    theirs=$GPUSIGN_VECTORS/x509/oqs-provider-0.10/$alg
    gpusign keys import $alg "$theirs/leaf.key.pem"
    gpusign keys export $alg --private | cmp - "$theirs/leaf.key.pem"
    gpusign keys export $alg | cmp - "$theirs/leaf.pub.pem"
  done
}
