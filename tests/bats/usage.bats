#!/usr/bin/env bats
# The command line, the standard streams, and how -o writes.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  echo '{"msg":"hello"}' >in.jsonl
}

@test "help COMMAND is COMMAND --help, on standard output and in 80 columns" {
  for command in '' sign keys 'keys export' help; do
    read -ra words <<<"$command"
    run -0 --separate-stderr gpusign help "${words[@]}"
    [[ -z $stderr && $output == *"Usage: gpusign $command"* ]]
    [[ $output == "$(gpusign "${words[@]}" --help)" ]]
    run -1 grep '.\{81\}' <<<"$output"
  done
}

@test "--version gives the version and the back ends built in" {
  run -0 gpusign --version
  [[ $output =~ ^gpusign\ [0-9]+\.[0-9]+\.[0-9]+\ \(back\ ends:\ cpu ]]
}

@test "bad usage exits 2 with one line that points to the right help" {
  refuses "a command is needed; see 'gpusign --help'" gpusign
  refuses "a command is needed; see 'gpusign keys --help'" gpusign keys
  refuses "unknown command 'sing'" gpusign sing in.jsonl
  refuses "unknown command 'delete'" gpusign keys delete alice
  refuses "unknown option '--fast'; see 'gpusign sign --help'" gpusign sign --fast
  refuses "too many arguments: convert takes only INPUT" gpusign convert a b
  refuses "NAME is required" gpusign keygen
  refuses "NAME is required" gpusign keygen --
  refuses "--threads goes after the name of a command" gpusign --threads 2 sign
  refuses "--key needs a value" gpusign sign -k
  refuses "--output may be given only once" gpusign convert in.jsonl -o a -o b
  refuses "not one of auto|gpu|cpu" gpusign verify --backend tpu
  refuses "not one of jsonl|archive" gpusign convert --format xml
  refuses "--threads" gpusign sign --threads 0
  refuses "--op" gpusign bench --op fly
}

@test "a mistyped word gets a suggestion, if one is near" {
  make_key release
  refuses "unknown command 'sing' (did you mean 'sign'?)" gpusign sing
  refuses "'verify'?" gpusign verfiy --help
  refuses "'export'?); see 'gpusign keys --help'" gpusign help keys exprot
  refuses "'gpusign keys list'?" gpusign list
  refuses "'gpusign keygen'?" gpusign keys generate
  refuses "'--failures-only'?" gpusign verify --failures
  refuses "'--json'?" gpusign devices -json
  refuses "'archive'?" gpusign convert --format archvie
  refuses "'verify'?" gpusign bench --op verfy
  refuses "'zsh'?" gpusign completions zhs
  refuses "'falcon-512'?" gpusign keygen a -a Flacon512
  refuses "'ml-dsa-44', 'ml-dsa-65', 'ml-dsa-87' or 'mldsa44-" gpusign keygen a -a mldsa
  refuses "'release'?" gpusign sign -k relaese in.jsonl
  refuses "'release'?" gpusign keys remove releas
  refuses "unknown command 'frobnicate'; see" gpusign frobnicate
  refuses "unknown algorithm 'rsa'; 'gpusign algorithms'" gpusign keygen a -a rsa
}

@test "bad usage repeats nothing that could be a seed or a passphrase" {
  seed=$(seed_of secret)
  for secret in "--sede $seed" "--sede=$seed" "--seed$seed" "--seed:$seed" "$seed" "-s$seed" \
    "--encrypt hunter2" --encrypt=hunter2 "--passphrase hunter2" -phunter2; do
    read -ra words <<<"$secret"
    refuses "" gpusign keygen name "${words[@]}"
    [[ $stderr != *hunter* && $stderr != *"${seed:0:4}"* ]]
  done
}

@test "a new user's errors give the next step" {
  refuses "does not exist yet: run 'gpusign keygen NAME'" gpusign sign -k release in.jsonl
  mkdir -m 700 "$GPUSIGN_KEYRING"
  refuses "is empty: run 'gpusign keygen NAME'" gpusign keys show release
  refuses "Not a directory; --keyring DIR chooses" gpusign keygen a --keyring in.jsonl
  refuses "Not a directory; --keyring DIR chooses" gpusign keys list --keyring in.jsonl
  make_key release
  refuses "man gpusign-files" gpusign sign -k release .
  refuses "choose another name" gpusign sign -k release in.jsonl -o in.jsonl
  run -2 gpusign sign -k release <<<"plain text"
  [[ $output == *"sign-files signs ordinary files"* ]]
  gpusign sign -qk release in.jsonl -o signed.jsonl
  run -2 gpusign verify --keyring elsewhere signed.jsonl
  [[ $output == *"give it with -k"* ]]
  run -3 env CUDA_VISIBLE_DEVICES= gpusign sign -k release in.jsonl --backend gpu
  [[ $output == "gpusign: no GPU: "*"; try --backend cpu" ]]
}

@test "an empty value never falls back to a default" {
  refuses "empty" gpusign verify -k '' in.jsonl
  refuses "empty" gpusign verify --keyring '' in.jsonl
  refuses "empty" gpusign convert in.jsonl -o ''
}

@test "-k takes one value each time" {
  make_key alice
  make_key bob
  gpusign sign -k alice in.jsonl in.jsonl >signed.jsonl
  run -0 --separate-stderr gpusign verify -k bob -k alice signed.jsonl signed.jsonl
  [[ ${#lines[@]} == 4 ]]
}

@test "keys and files may have awkward names" {
  make_key verify
  [[ $(gpusign keys show verify --json | jq -r .name) == verify ]]
  for name in keygen -dash '[a,b]' 'two words'; do cp in.jsonl "./$name"; done
  [[ $(gpusign sign -k verify keygen '[a,b]' 'two words' -- -dash | wc -l) == 4 ]]
}

@test "operands and values arrive as typed, whatever they mean to the parser's library" {
  make_key alice
  local name
  for name in '[a,b]' '[]' '[a]' '[[aa]]' '[[]]' '{}' '%%' '++' '"q"' "'q'" 'a,b'; do
    echo "name: $name"
    refuses "'$name'" gpusign verify -k "$name" in.jsonl
    gpusign sign -k alice in.jsonl -o "$name"
    [[ $(gpusign verify -k alice "$name" | wc -l) == 1 ]]
    gpusign verify -k alice "$name" "$name" -- "$name" >verdicts
    [[ $(wc -l <verdicts) == 3 ]]
    rm -- "$name"
    gpusign sign -k alice in.jsonl --output="$name"
    rm -- "$name"
    refuses "'$name' is not one of" gpusign sign --backend "$name"
    refuses "unknown command" gpusign "$name"
    [[ $stderr != *x00* ]]
  done
}

@test "messages escape what would disturb a terminal, and keep other UTF-8" {
  refuses 'Zoë\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xae' gpusign keys show $'Zo\xc3\xab\e[2J\n\xff\xc2\x9b\xe2\x80\xae'
}

@test "a closed pipe ends the run quietly by SIGPIPE, even if that was ignored" {
  seq -f '{"msg":"%g"}' 300000 >many.jsonl
  # shellcheck disable=SC2016
  run -141 bash -c 'trap "" PIPE; gpusign convert many.jsonl | head -1 >/dev/null; exit "${PIPESTATUS[0]}"'
  [[ -z $output ]]
}

@test "a failed write exits 3" {
  run -3 bash -c 'gpusign algorithms >/dev/full'
  [[ $output == "gpusign: cannot write standard output: No space left on device" ]]
  run -3 bash -c 'gpusign --help >/dev/full'
  run -3 gpusign convert in.jsonl -o /dev/full
  run -3 bash -c 'gpusign convert in.jsonl >&-'
}

@test "with standard error closed, messages do not land in the output" {
  gpusign convert in.jsonl -o out.jsonl <&- >&- 2>&-
  cmp in.jsonl out.jsonl
}

@test "-o keeps the old content, and leaves nothing else, when a write fails" {
  mkdir out
  echo old >out/file
  seq -f '{"msg":"%g"}' 1000 >many.jsonl
  run -3 bash -c 'ulimit -f 1 && gpusign convert many.jsonl -o out/file'
  [[ $output == *"File too large" && $(<out/file) == old && $(ls -A out) == file ]]
}

@test "-o keeps an existing file's mode, and gives a new one the umask's" {
  umask 027
  touch old
  chmod 604 old
  gpusign convert in.jsonl -o old
  gpusign convert in.jsonl -o new
  [[ $(stat -c %a old new | xargs) == "604 640" ]]
  cmp old in.jsonl
}

@test "-o writes through symbolic links, also to a file that is not there yet" {
  mkdir sub
  ln -s target sub/inner
  ln -s sub/inner outer
  gpusign convert in.jsonl -o outer
  [[ -L outer && -L sub/inner ]]
  cmp sub/target in.jsonl
}

@test "-o writes descriptors and pipes directly" {
  echo first >log
  gpusign convert in.jsonl -o /dev/stdout >>log
  gpusign convert in.jsonl -o /dev/fd/7 7>>log
  [[ $(<log) == "first"$'\n'"$(cat in.jsonl in.jsonl)" ]]

  mkfifo pipe
  timeout 60 cat pipe >received &
  gpusign convert in.jsonl -o pipe
  wait $!
  [[ -p pipe ]]
  cmp received in.jsonl
}

@test "-o that cannot be a file is bad usage" {
  ln -s loop loop
  refuses "No such file" gpusign convert in.jsonl -o missing/out.jsonl
  refuses "No such file" gpusign convert in.jsonl -o missing/
  refuses "Is a directory" gpusign convert in.jsonl -o .
  refuses "symbolic links" gpusign convert in.jsonl -o loop
  refuses "not open" gpusign convert in.jsonl -o /dev/fd/99
}
