#!/usr/bin/env bats
# The command line, the standard streams, and how -o writes.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  echo '{"msg":"hello"}' >in.jsonl
}

commands() {
  printf '%s\n' keygen 'keys '{list,show,remove,export,import} sign verify convert inspect \
    algorithms devices selftest bench
}

@test "every command has help with an example, and the manual has each of its options" {
  manual=$BATS_TEST_DIRNAME/../../man/gpusign.1.md
  while read -ra command; do
    gpusign --help | grep -q "^  ${command[0]} "
    run -0 --separate-stderr gpusign "${command[@]}" --help
    [[ -z $stderr && $output == *Example:*"gpusign ${command[*]}"* ]]
    while read -r option; do
      grep -qe "$option" "$manual"
    done < <(grep -oE -- '--[a-z-]+' <<<"$output")
  done < <(commands)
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
  refuses "unexpected argument 'b'" gpusign convert a b
  refuses "NAME is required" gpusign keygen
  refuses "--key" gpusign sign -k
  refuses "--output" gpusign convert in.jsonl -o a -o b
  refuses "not one of auto|gpu|cpu" gpusign verify --backend tpu
  refuses "not one of jsonl|archive" gpusign convert --format xml
  refuses "--threads" gpusign sign --threads 0
  refuses "--op" gpusign bench --op fly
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
