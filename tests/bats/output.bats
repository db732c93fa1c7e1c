#!/usr/bin/env bats
# What the commands that stream records do with their inputs, their output and their report.
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load records

setup() {
  common_setup
  make_key alice
  messages 3 >in.jsonl
  echo old >out
}

@test "an input that cannot be read stops the job before any output" {
  mkdir directory
  refuses "missing.jsonl" gpusign sign -k alice in.jsonl missing.jsonl
  refuses "directory" gpusign sign -k alice in.jsonl directory -o out
  [[ $(cat out) == old ]]
}

@test "inputs are opened one at a time" {
  local inputs
  mapfile -t inputs < <(yes in.jsonl | head -100)
  (ulimit -n 32 && gpusign sign -k alice --backend cpu --threads 2 "${inputs[@]}" -o out)
  [[ $(wc -l <out) -eq 300 ]]
}

@test "no records is an error unless it is allowed" {
  printf '\n\n' >blank.jsonl
  refuses "--allow-empty" gpusign verify blank.jsonl -o out --report report.json
  refuses "--allow-empty" gpusign sign -k alice --format archive blank.jsonl
  [[ $(cat out) == old ]]
  jq -e '.records == 0 and .exit_status == 2' report.json
  gpusign verify blank.jsonl -o out --allow-empty
  [[ ! -s out ]]
}

@test "an output that is an input is refused" {
  ln -s in.jsonl soft
  ln in.jsonl hard
  local name
  for name in in.jsonl soft hard; do
    refuses "also the input" gpusign sign -k alice in.jsonl -o "$name"
    refuses "also the input" gpusign verify in.jsonl --report "$name"
  done
  refuses "also the input" bash -c 'gpusign convert -o in.jsonl <in.jsonl'
  refuses "also the input" bash -c 'gpusign sign -k alice in.jsonl >>hard'
  messages 3 | cmp - in.jsonl
}

@test "an output that is a key is refused" {
  (umask 077 && gpusign keys export alice --private >alice.pem)
  ln -s "$GPUSIGN_KEYRING/alice.pub" soft
  sha256sum alice.pem "$GPUSIGN_KEYRING"/* >sums
  refuses "also the key" gpusign sign -k alice.pem in.jsonl -o alice.pem
  refuses "keyring" gpusign sign -k alice.pem in.jsonl -o "$GPUSIGN_KEYRING/alice.key"
  refuses "keyring" gpusign verify in.jsonl --report soft
  refuses "keyring" gpusign convert in.jsonl -o "$GPUSIGN_KEYRING/alice.key"
  refuses "keyring" env -u GPUSIGN_KEYRING gpusign --keyring "$GPUSIGN_KEYRING" verify-certs \
    --ca in.jsonl in.jsonl -o "$GPUSIGN_KEYRING/alice.key"
  refuses "keyring" bash -c 'gpusign verify in.jsonl >>soft'
  ln alice.pem hard
  ln "$GPUSIGN_KEYRING/alice.key" hard-in-keyring
  ln -s "$GPUSIGN_KEYRING" soft-keyring
  refuses "also the key" gpusign sign -k alice.pem in.jsonl -o hard
  refuses "also the key" bash -c 'gpusign keys export alice.pem >>hard'
  refuses "keyring" gpusign convert in.jsonl -o hard-in-keyring
  refuses "keyring" gpusign convert in.jsonl -o soft-keyring/new.key
  sha256sum --check sums
}

@test "an output that is a record's file is refused" {
  echo '{"file":"out"}' >>in.jsonl
  refuses "out" gpusign sign -k alice in.jsonl -o out
  [[ $(cat out) == old ]]
}

@test "the output and the report must be different files" {
  ln -s new dangling
  refuses "different files" gpusign convert in.jsonl -o new --report ./dangling
  refuses "different files" gpusign convert in.jsonl -o out --report out
  refuses "different files" gpusign convert in.jsonl --report -
  refuses "different files" bash -c 'gpusign convert in.jsonl --report out >>out'
  [[ ! -e new && $(cat out) == old ]]
  gpusign convert in.jsonl -o /dev/null --report /dev/null
}

@test "the report counts by verdict and reason" {
  gpusign sign -k alice in.jsonl | jq -c '., .msg = "n", (select(.id == 1) | .key = "x")' >mixed.jsonl
  run -2 gpusign verify mixed.jsonl --report report.json
  jq -e '.command == "verify" and .records == 7 and .exit_status == 2
    and .verdicts == {valid: 3, invalid: 3, error: 1}
    and .reasons == {bad_signature: 3, unknown_key: 1}
    and .backend == "cpu" and .seconds > 0 and (.rate | type) == "number"' report.json
}

@test "--quiet says nothing when all is well" {
  run -0 gpusign sign -k alice in.jsonl -o out --quiet
  [[ -z $output && $(wc -l <out) -eq 3 ]]
}

@test "a failed write is status 3" {
  run -3 gpusign sign -k alice in.jsonl -o /dev/full
  [[ ${#lines[@]} -eq 1 && $output == *"No space left"* ]]
  mkdir tree && cp in.jsonl tree
  gpusign sign -k alice in.jsonl -o signed
  gpusign sign-files -k alice -C tree -o sigs
  local command
  for command in "keygen bob" "keys "{list,"show alice","export alice","import carol .keyring/alice.pub"} \
    {"sign -k alice",verify,convert,inspect}" signed" "verify signed -o verdicts --report -" \
    "sign-files -k alice -C tree" "verify-files -C tree sigs" devices; do
    run -3 bash -c "gpusign $command >/dev/full"
    [[ $output == "gpusign: cannot write standard output: No space left on device" ]]
  done
}

@test "a write that fails half way leaves the old output and nothing else" {
  messages 50000 >in.jsonl
  mkdir kept
  mv out kept
  run -3 bash -c 'trap "" XFSZ; ulimit -f 200; gpusign convert in.jsonl -o kept/out'
  [[ $(cat kept/out) == old && $(ls -A kept) == out ]]
}

@test "many threads fill a file of tmpfs with the same bytes, or leave it as it was" {
  [[ -w /dev/shm && $(stat -f -c %T /dev/shm) == tmpfs ]] || skip "no tmpfs"
  local shm refused=0
  shm=$(mktemp -d -p /dev/shm)
  seq 30000 | jq -c '{id: ., msg: ("\(.) " * 150)}' >in.jsonl
  gpusign convert --threads 12 in.jsonl -o "$shm/out"
  (ulimit -f 9000 && gpusign convert --threads 12 in.jsonl -o "$shm/out") || refused=$?
  mv "$shm" result
  [[ $refused -eq 3 && $(ls -A result) == out ]]
  cmp in.jsonl result/out
}

@test "a closed pipe ends the run quietly" {
  messages 200000 >in.jsonl
  # shellcheck disable=SC2016 # The inner shell expands it.
  run -141 env --default-signal=PIPE bash -c 'gpusign convert in.jsonl | true; exit "${PIPESTATUS[0]}"'
  [[ -z $output ]]
}

@test "a record is answered while its producer is still silent" {
  mkfifo to from
  gpusign sign -k alice <to >from 3>&- &
  local writer line
  exec {writer}>to
  head -1 in.jsonl >&"$writer"
  read -r -t 60 line <from
  exec {writer}>&-
  wait $!
  gpusign verify <<<"$line"
}

@test "an archive is not written to a terminal" {
  command -v script >/dev/null || skip "no script(1)"
  run -2 script -qec 'gpusign convert in.jsonl --format archive' /dev/null </dev/null
  [[ $output == *"terminal"* ]]
}
