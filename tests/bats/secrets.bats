#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.
# No secret stays in memory, goes into a core file, or is repeated in what gpusign writes.

load helpers
load records

setup() {
  common_setup
}

# has_no_secret FILE KEY SECRET...: KEY names the key whose public parts do not count.
has_no_secret() {
  gpusign keys export "$2" --raw >public 2>/dev/null
  python3 "$BATS_TEST_DIRNAME/../secrets/find_secrets.py" "$1" public "${@:3}"
}

# kept ARGUMENT...: runs gpusign, or $program. It adds the memory at exit to `memory`, and the seeds
# to `seeds`.
kept() {
  local library=${GPUSIGN%/*}/libkeep_memory.so status=0
  [[ -f $library ]] || skip "the tests' programs are not built"
  KEEP_MEMORY=last KEEP_SEEDS=seeds LD_PRELOAD=$library "${program:-gpusign}" "$@" || status=$?
  cat last >>memory
  return "$status"
}

@test "the search of memory finds what is not wiped" {
  make_key alice
  head -c 32 /dev/urandom >not-secret
  kept keygen bob --seed "$(to_hex not-secret)"
  run -1 has_no_secret memory alice not-secret
  [[ $output == *"as hex"* ]]
  gpusign keys export bob --raw >not-secret
  run -1 has_no_secret memory alice not-secret
  [[ $output == *"as bytes"* ]]
}

@test "making a key and signing leave neither it nor a seed in memory" {
  head -c 20000 /dev/zero >long
  { messages 3 && echo '{"file":"long"}' && echo '{"file":"long"}'; } >in.jsonl
  for algorithm in falcon-512 mitaka-512 ml-dsa-44 slh-dsa-sha2-128f xmss-sha2_10_256 hawk-512 \
    mldsa44-{ecdsa-p256-sha256,rsa2048-pss-sha256,ed25519-sha512}; do
    truncate --size 0 memory seeds secret
    kept keygen "$algorithm" -a "$algorithm" --allow-research
    kept sign -k "$algorithm" --backend cpu --threads 2 in.jsonl -o out.jsonl
    GPUSIGN_ISA=scalar kept sign -k "$algorithm" --backend cpu --threads 1 in.jsonl -o out.jsonl
    kept sign-files -k "$algorithm" --backend cpu --threads 2 long in.jsonl -o sigs.jsonl
    # An XMSS key cannot be exported, but it is its seeds.
    [[ $algorithm == xmss* ]] || kept keys export "$algorithm" --private --raw >secret
    has_no_secret memory "$algorithm" seeds secret
  done
}

@test "inline secret keys do not stay in memory" {
  make_key alice ml-dsa-44
  gpusign keys export alice --private --raw >secret
  jq -nc --arg b64 "$(base64 -w0 secret)" --arg hex "$(to_hex secret)" '
    {msg: "m", alg: "ml-dsa-44"} + ({sk_b64: $b64}, {sk_hex: $hex}, {sk_hex: ($hex + "0")},
      {SK_B64: $b64}, {sk_b64: $b64, pad: ("x" * 100000)})' >in.jsonl
  iconv -t UTF-16 in.jsonl >wide.jsonl
  kept convert in.jsonl -o in.gsa.zst
  kept convert in.gsa.zst -o in.jsonl.zst
  kept inspect in.jsonl
  run -2 kept sign --backend cpu --threads 2 in.jsonl wide.jsonl in.gsa.zst in.jsonl.zst
  run -2 kept verify --backend cpu -k alice in.jsonl
  has_no_secret memory alice seeds secret
}

@test "a secret that went to the card with the input's text does not stay there" {
  local program=${GPUSIGN}_simulated
  [[ -x $program ]] || skip "the build has no CUDA"
  make_key alice ml-dsa-44
  gpusign keys export alice --private --raw >secret
  messages 20 | gpusign sign -k alice |
    jq -c --arg b64 "$(base64 -w0 secret)" '., .note = $b64' >in.jsonl
  gpusign convert in.jsonl -o in.gsa
  CARD_FREE_MIB=200 kept verify --backend gpu -k alice in.jsonl in.gsa -o verdicts
  [[ $(grep -c '"valid"' verdicts) == 80 ]]
  has_no_secret memory alice secret
}

@test "a passphrase and the key that it opens do not stay in memory" {
  require_openssl
  make_key alice slh-dsa-shake-128f
  gpusign keys export alice --private --raw >secret
  head -c 24 /dev/urandom | base64 >passphrase
  # With our own count of iterations, the memory would be huge.
  gpusign keys export alice --private |
    "$GPUSIGN_OPENSSL" pkcs8 -topk8 -iter 10 -passout file:passphrase -out locked.pem
  kept keys import opened locked.pem --decrypt --passphrase-file passphrase
  messages 1 | kept sign -k locked.pem --backend cpu --passphrase-file passphrase -o out.jsonl
  has_no_secret memory alice seeds secret passphrase
}

@test "a signer cannot dump core" {
  make_key alice
  mkfifo in out
  (ulimit -Sc hard && exec gpusign sign -k alice --backend cpu <in >out) &
  exec 7>in 8<out
  messages 1 >&7
  read -r _ <&8
  grep -E '^Max core file size +0 +0 ' "/proc/$!/limits"
  # The kernel gives an undumpable process's files to root.
  [[ $(stat -c %u "/proc/$!/mem") == 0 ]]
  kill -ABRT $!
  wait $! || (($? == 134))
  run ! compgen -G 'core*'
}

@test "a misspelt, misplaced or damaged inline key is not written or quoted" {
  make_key alice
  for algorithm in falcon-512 slh-dsa-sha2-128f mldsa44-rsa2048-pss-sha256; do
    gpusign keygen "$algorithm" -a "$algorithm" --quiet
    gpusign keys export "$algorithm" --private --raw >secret
    jq -nc --arg alg "$algorithm" --arg b64 "$(base64 -w0 secret)" --arg hex "$(to_hex secret)" \
      --arg pem "$(gpusign keys export "$algorithm" --private)" '
      {msg: "m", alg: $alg} + ({sk_b64: [$b64]}, {sk_hex: $b64}, {sk_b64: $b64, sk_hex: $hex},
        {(("sk", "Sk-B64", "secretKey", "secret_key_base64", "privkey", "seckey_b64")): $b64},
        {private_key_pem: $pem}, {key: ($b64, $hex, $pem)}, {alg: $b64}, {pk_b64: $b64},
        {pk_hex: $hex}, {alg: "falcon-512", pk_hex: $hex})' >records
    # Whole; then without the end, with text after it, with a field twice, and in an array.
    sed -e 'p;s/}$//p;s/$/} x/p;s/} x$/,"msg":"n"}/p;s/.*/[&]/' records >in.jsonl
    for command in sign "sign -k alice" "verify -k alice" inspect; do
      # shellcheck disable=SC2086 # It has several words.
      gpusign $command in.jsonl >>said 2>&1 || (($? == 2))
    done
    run -2 gpusign sign -k alice in.jsonl --report report.json
    cat report.json >>said
    has_no_secret said "$algorithm" secret
  done
}

@test "a private key given as an argument, or in a bad file, is not quoted" {
  make_key alice slh-dsa-sha2-128f
  gpusign keys export alice --private --raw >secret
  gpusign keys export alice --private >key.pem
  for text in "$(<key.pem)" "$(head -n 3 key.pem)" "$(base64 -w0 secret)" "$(to_hex secret)"; do
    for command in "sign -k" "sign -k alice" "keys import new" "keys show" "keygen new -a"; do
      # shellcheck disable=SC2086 # It has several words.
      run -2 gpusign $command "$text"
      [[ $output == *withheld* ]]
      echo "$output" >>said
    done
  done
  umask 077
  for edit in 1d "\$d" 3d '2s/^./!/' '2s/^..../MFMC/' 's/PRIVATE/RSA &/' 2,3H\;3G; do
    sed "$edit" key.pem >bad.pem
    run -2 gpusign keys import new bad.pem
    echo "$output" >>said
  done
  has_no_secret said alice secret
}

@test "a long path is not taken for a key" {
  local path
  path=var/lib/Docker/overlay2/$(seed_of layer)/diff/usr/share/Release2
  refuses "$path" gpusign convert "$path"
}
