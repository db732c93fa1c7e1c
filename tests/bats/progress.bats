#!/usr/bin/env bats
# The progress line, on a terminal. A unit test checks its words and its width.

load helpers

setup() {
  common_setup
  export TERM=xterm
  { manifest 200000 && echo broken; } >in.jsonl
}

# on_terminal SCRIPT: what it shows there, with no carriage returns.
on_terminal() {
  python3 "$BATS_TEST_DIRNAME/../support/terminal.py" -- bash -c "$1"
}

# Progress begins after a second. The reader holds the job up until that has passed.
held_up() {
  echo "$1 | { head -c 1 && sleep 1.1 && cat; } >${2:-out.jsonl}"
}

@test "a file's job shows count, rate and time left, and erases them before any message" {
  run -0 on_terminal "$(held_up "NO_COLOR=1 gpusign convert in.jsonl --threads 1")"
  local status_line='[0-9,]+ records, [0-9.]+[kM]?/s, [0-9]+%, [0-9]+:[0-9]{2} left'
  [[ $output =~ ^$status_line && $output != *$'\e'* ]]
  [[ $output =~ left\ {30,}gpusign:\ in.jsonl:200001: ]]
  cmp <(head -n 200000 in.jsonl) <(head -n -1 out.jsonl)
}

@test "a pipe's job has no time left, and the line fits the terminal" {
  run -0 on_terminal "$(held_up "cat in.jsonl | gpusign convert")"
  [[ $output =~ [0-9]\ records,\ [0-9.]+[kM]?/s && $output != *left* ]]
  run -0 on_terminal "stty cols 18; $(held_up "gpusign convert in.jsonl")"
  [[ ${output%%gpusign:*} =~ ^([0-9,]+\ records\ *)+$ ]]
}

@test "there is no progress with --quiet, on a dumb terminal or off a terminal" {
  run -0 on_terminal "$(held_up "gpusign convert in.jsonl --quiet" 1) &
    $(held_up "TERM=dumb gpusign convert in.jsonl" 2) &
    $(held_up "gpusign convert in.jsonl 2>log" 3); wait"
  [[ ${#lines[@]} == 4 && $(grep -c '^gpusign: ' <<<"$output") == 3 ]]
  [[ $(grep -c '^gpusign: ' log) == 2 && $(<log) != *$'\r'* ]]
}
