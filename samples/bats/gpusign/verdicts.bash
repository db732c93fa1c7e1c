# Assertions on what verify, verify-files and verify-certs write. Each reads FILE (- is standard
# input), or else the output of the last `run`. An OUTCOME is "valid" or a verdict's reason.
# shellcheck disable=SC2016,SC2154 # The $ are jq's, and `run` sets output and status.

# assert_verdicts "OUTCOME..." [FILE]: exactly these, in this order.
assert_verdicts() {
  _gpusign_assert "assert_verdicts '$1'" "${2-}" --arg expected "$1" '
    [$expected | scan("\\S+")] as $expected
    | if length != ($expected | length) then "expected \($expected | length) verdicts, got \(length)"
      else empty end,
      (range([length, ($expected | length)] | max) as $i
        | select((.[$i] | outcome) != $expected[$i])
        | "verdict \($i + 1): expected \($expected[$i] // "nothing"), got \(.[$i].line // "nothing")")'
}

# assert_verdict NAME OUTCOME [FILE]: for whatever has NAME as its id, path or subject.
assert_verdict() {
  _gpusign_assert "assert_verdict '$1' $2" "${3-}" --arg name "$1" --arg expected "$2" '
    map(select(any(.id, .path, .subject; . != null and tostring == $name)))
    | if length == 0 then "no verdict has this id, path or subject"
      else .[] | select(outcome != $expected) | "got \(.line)" end'
}

# assert_all_valid COUNT [FILE]: the count catches records that were lost on the way.
assert_all_valid() {
  _gpusign_assert "assert_all_valid $1" "${2-}" --arg count "$1" '
    if (length | tostring) != $count then "expected \($count) verdicts, got \(length)" else empty end,
    (.[] | select(.verdict != "valid") | "got \(.line)")'
}

# _gpusign_assert TITLE FILE JQ_OPTION... FILTER: the filter turns the verdicts into complaints.
_gpusign_assert() {
  local title=$1 file=$2 exit_status=0 complaints
  local program='
    def outcome: .reason // .verdict;
    def parsed: . as $line | (fromjson? | objects | select(.verdict)) // {} | .line = $line;
    # A plain `run` mixes standard error in.
    [inputs | select(. != "" and (startswith("gpusign: ") | not)) | parsed]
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
