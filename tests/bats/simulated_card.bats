#!/usr/bin/env bats
# What a card, its driver or a CUDA call can do wrong. See tests/simulated_card/runtime.cpp.

load helpers

setup() {
  common_setup
  simulated=${GPUSIGN}_simulated
  [[ -x $simulated ]] || skip "the build has no CUDA"
  make_key alice
}

# fails_at_each_call ARGUMENT...: a job that writes `out`.
fails_at_each_call() {
  local call=0 status
  export CARD_MARK=mark
  while ((++call)); do
    rm -f mark
    echo before >out
    status=0
    CARD_FAIL_CALL=$call timeout 20 "$simulated" "$@" --backend gpu --quiet -o out 2>errors || status=$?
    [[ -e mark ]] || break
    echo "call $call: status $status, $(<errors)"
    [[ $status == 3 && $(<errors) == "gpusign: "*GPU*"simulated fault"?("; try --backend cpu") && $(wc -l <errors) == 1 ]]
    [[ $(<out) == before && -z $(find . -maxdepth 1 -name '*out?*') ]]
  done
  ((status == 0 && call > 40))
}

@test "each CUDA call that fails ends the job with status 3, one line and the old output" {
  manifest 3 >in.jsonl
  fails_at_each_call sign -k alice in.jsonl
  mv out signed.jsonl
  fails_at_each_call verify -k alice signed.jsonl
  [[ $(grep -c '"valid"' out) == 3 ]]
}

@test "auto says once why it cannot use the card, and signs on the CPU" {
  manifest 15000 >in.jsonl
  local setting reason
  while read -r setting reason; do
    run -0 --separate-stderr env "$setting" "$simulated" sign -k alice --threads 1 in.jsonl -o out.jsonl
    # shellcheck disable=SC2154 # `run` sets stderr_lines.
    [[ ${#stderr_lines[@]} == 2 && ${stderr_lines[0]} == "gpusign: using the CPU: no GPU: "*"$reason"* ]]
    gpusign verify -k alice --quiet out.jsonl >/dev/null
    run -3 env "$setting" "$simulated" sign -k alice --backend gpu in.jsonl -o never.jsonl
    [[ $output == "gpusign: no GPU: "*"$reason"* && ! -e never.jsonl ]]
  done <<-END
	CARD_TROUBLE=no-driver is not installed
	CARD_TROUBLE=old-driver is too old
	CARD_TROUBLE=no-kernel no kernels for the Simulated card; rebuild with -DCMAKE_CUDA_ARCHITECTURES=75
	CARD_FREE_MIB=100 it has 100 MiB free
	END
}

@test "a card with little free memory does the whole job" {
  make_key bob ml-dsa-87
  manifest 8000 | sed '1~2s/{/{"key":"alice",/; 2~2s/{/{"key":"bob",/' >in.jsonl
  export CARD_FREE_MIB=192
  "$simulated" sign --backend gpu --threads 8 in.jsonl -o out.gsa
  "$simulated" verify --backend gpu --threads 8 out.gsa -o verdicts.jsonl
  [[ $(grep -c '"valid"' verdicts.jsonl) == 8000 ]]
}

@test "--devices spreads a job over the cards that it names, and over no other" {
  make_key bob ml-dsa-44
  manifest 20000 >in.jsonl
  gpusign sign -k bob --deterministic --backend cpu in.jsonl -o expected.jsonl
  export CARD_COUNT=3 CARD_LOG=copies
  "$simulated" sign -k bob --deterministic --backend gpu --threads 4 --devices 2,1 in.jsonl | cmp - expected.jsonl
  [[ $(sort -u copies | xargs) == "1 2" && $(grep -c 1 copies) -gt 3 && $(grep -c 2 copies) -gt 3 ]]
  rm copies
  "$simulated" verify -k bob --backend gpu --threads 4 --devices all expected.jsonl >/dev/null
  [[ $(sort -u copies | xargs) == "0 1 2" ]]
}

@test "--devices refuses a card that is not there, and a list that is none" {
  manifest 1 >in.jsonl
  CARD_COUNT=2 run -3 "$simulated" sign -k alice --backend gpu --devices 0,2 in.jsonl
  [[ $output == "gpusign: no GPU 2: the last is 1; see 'gpusign devices'"* ]]
  for list in '0,' ,0 0,,1 -1 gpu0 all,1 '0 1'; do
    refuses "as in 0,1" gpusign sign -k alice --devices="$list" in.jsonl
  done
}
