# Assertions on what verify, verify-files and verify-certs write. Each reads FILE (- is standard
# input), or else the output of the last `run`. An OUTCOME is a verdict or a reason.
# shellcheck disable=SC2016,SC2154 # The $ are jq's, and `run` sets output and status.

# assert_verdicts "OUTCOME..." [FILE]: exactly these, in this order.
assert_verdicts() {
  _gpusign_assert "assert_verdicts '$1'" "${2-}" --arg expected "$1" '
    [$expected | scan("\\S+")] as $expected
    | if length != ($expected | length) then "expected \($expected | length) verdicts, got \(length)"
      else empty end,
      (range([length, ($expected | length)] | max) as $i
        | select(.[$i] | is($expected[$i]) | not)
        | "verdict \($i + 1): expected \($expected[$i] // "nothing"), got \(.[$i].line // "nothing")")'
}

# assert_verdict NAME OUTCOME [FILE]: for whatever has NAME as its id, path or subject.
assert_verdict() {
  _gpusign_assert "assert_verdict '$1' $2" "${3-}" --arg name "$1" --arg expected "$2" '
    named($name)
    | if length == 0 then "no verdict has this id, path or subject"
      else .[] | select(is($expected) | not) | "got \(.line)" end'
}

# assert_all_valid [COUNT] [FILE]: a count catches records that were lost on the way.
assert_all_valid() {
  local title="assert_all_valid${*:+ $*}"
  [[ $# == 2 || ${1-none} != *[!0-9]* ]] || set -- some "$@"
  _gpusign_assert "$title" "${2-}" --arg count "$1" '
    (select(if $count == "some" then length == 0 else (length | tostring) != $count end)
      | "expected \($count) verdicts, got \(length)"),
    (.[] | select(.verdict != "valid") | "got \(.line)")'
}

# assert_changes OUTCOME:PATH...: in the last `run`, these files failed, and no others did.
assert_changes() {
  local expected
  expected=$(jq -n '$ARGS.positional | map(capture("(?<outcome>[^:]*):?(?<path>.*)"; "p"))' --args "$@")
  _gpusign_assert "assert_changes $*" "" --argjson expected "$expected" '
    def meets($change): .path == $change.path and is($change.outcome);
    (select(length == 0) | "expected some verdicts, got 0"),
    ($expected[] as $change | select(any(meets($change)) | not)
      | "expected \($change.outcome) for \($change.path)"),
    (.[] | select(.verdict != "valid" and (any(meets($expected[]); .) | not)) | "got \(.line)")'
}

# assert_certificate NAME FIELD=VALUE...: what the last `run` says of it, mostly under --details.
assert_certificate() {
  local expected
  expected=$(jq -n '$ARGS.positional | map(capture("(?<field>[^=]*)=?(?<value>.*)"; "p"))' --args "${@:2}")
  _gpusign_assert "assert_certificate $*" "" --arg name "$1" --argjson expected "$expected" '
    named($name)
    | if length == 0 then "no verdict has this id or subject"
      else .[] as $verdict | $expected[] | ($verdict[.field] | tostring) as $got
        | select($got != .value) | "expected \(.field)=\(.value), got \($got)" end'
}

# _gpusign_assert TITLE FILE JQ_OPTION... FILTER: the filter turns the verdicts into complaints.
_gpusign_assert() {
  local title=$1 file=$2 exit_status=0 complaints
  local program='
    def is($outcome): $outcome != null and (.verdict == $outcome or .reason == $outcome);
    def named($name): map(select(any(.id, .path, .subject; . != null and tostring == $name)));
    def parsed: . as $line | (fromjson? | objects | select(.verdict)) // {} | .line = $line;
    # Other output is passed over, but not a verdict that it has run into.
    [inputs | select(test("\"verdict\": ?\"(valid|invalid|error)")) | parsed]
    | [(.[] | select(.verdict | not) | "not a verdict: \(.line[:200])"),
       (select($status != "0" and all(.verdict == "valid"))
         | "the exit status was \($status), and no verdict says why"),
       (map(select(.verdict)) | '${*: -1}')]
    | .[:10][], if length > 10 then "and \(length - 10) more" else empty end'
  [[ -n $file ]] || exit_status=${status-}
  local check=(jq -Rrn --arg status "$exit_status" "${@:3:$#-3}" "$program")

  if [[ -z $file && -z $exit_status ]]; then
    complaints="no file is named, and nothing has been run"
  elif [[ -z $file ]]; then
    complaints=$("${check[@]}" 2>&1 <<<"$output") || complaints+=" (jq failed)"
  elif [[ $file == - ]]; then
    complaints=$("${check[@]}" 2>&1) || complaints+=" (jq failed)"
  else
    complaints=$("${check[@]}" 2>&1 <"$file") || complaints+=" (the file was not read)"
  fi
  [[ -n $complaints ]] || return 0

  {
    echo "-- $title failed --"
    echo "$complaints"
    [[ -n $file ]] || printf '%s\n' "$output" "${stderr-}" | sed -n '/^gpusign: /p' | tail -n 5
    echo "--"
  } >&2
  return 1
}
