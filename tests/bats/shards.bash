# Shared by the tests of --shard and merge: `load shards`, after `load helpers`.

# run_shards N COMMAND ARGUMENT...: writes $parts/1$suffix and so on, and sets `highest` to their
# highest exit status. Each reads the file $feed from a pipe, if that is set.
run_shards() {
  local count=$1 index status
  shift
  parts=$BATS_TEST_TMPDIR/parts
  rm -rf "$parts"
  mkdir "$parts"
  highest=0
  for ((index = 1; index <= count; index++)); do
    status=0
    gpusign "$@" --quiet --threads $((index % 3 + 1)) --shard "$index/$count" \
      -o "$parts/$index${suffix:-}" < <(cat "${feed:-/dev/null}") 2>>shards.log || status=$?
    ((status < 3)) || return
    ((status < highest)) || highest=$status
  done
}

# merges_alike "N..." COMMAND ARGUMENT...: for each N, the shards merge, last first, into the bytes,
# the counts and the exit status of the whole job.
merges_alike() {
  local counts=$1 count expected=0 status files
  shift
  gpusign "$@" -o whole --report whole.json < <(cat "${feed:-/dev/null}") 2>/dev/null || expected=$?
  for count in $counts; do
    echo "$count shards of: $*"
    run_shards "$count" "$@"
    mapfile -t files < <(find "$parts" -type f | sort -r)
    status=0
    gpusign merge "${files[@]}" -o merged --report merged.json --quiet || status=$?
    diff whole merged
    [[ $status == "$expected" && $highest == "$expected" ]]
    [[ $(<merged.json) == *"$(grep -o '"records".*"backend"' whole.json)"* ]]
    [[ $(grep -o '"exit_status".*' merged.json) == "$(grep -o '"exit_status".*' whole.json)" ]]
  done
}

# bytes_read FILE COMMAND...: how many the command reads of that file.
bytes_read() {
  strace -f -qq -P "$(realpath "$1")" -e trace=read,pread64 -o .trace "${@:2}" >/dev/null
  awk '/= [0-9]+$/ { sum += $NF } END { print sum + 0 }' .trace
}

# reads_a_quarter FILE COMMAND ARGUMENT...: and no more, but for the samples and the borders.
reads_a_quarter() {
  require_strace
  local quarter=$(($(stat -c %s "$1") / 4)) index bytes
  for index in 1 3 4; do
    bytes=$(bytes_read "$1" gpusign "${@:2}" --quiet --shard "$index/4")
    echo "shard $index read $bytes bytes, and a quarter is $quarter"
    ((bytes > quarter * 9 / 10 && bytes < quarter * 3 / 2))
  done
}
