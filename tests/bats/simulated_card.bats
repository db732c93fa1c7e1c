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

@test "a card whose memory goes after the start does the whole job with what is left" {
  make_key bob ml-dsa-44
  manifest 6000 >in.jsonl
  gpusign sign -k bob --deterministic --backend cpu in.jsonl -o expected.jsonl
  export CARD_LEFT_MIB=80
  "$simulated" sign -k bob --deterministic --backend gpu --threads 8 in.jsonl -o out.jsonl
  cmp out.jsonl expected.jsonl
  "$simulated" verify -k bob --backend gpu --threads 8 out.jsonl -o verdicts.jsonl
  [[ $(grep -c '"valid"' verdicts.jsonl) == 6000 ]]

  CARD_LEFT_MIB=10 run -3 "$simulated" sign -k bob --backend gpu --quiet in.jsonl -o never.jsonl
  [[ $output == "gpusign: the GPU failed while allocating memory: out of memory" && ! -e never.jsonl ]]
}

# outlasts_each_lack CHECK ARGUMENT...: a job that writes `out`, and a function that checks it. Only
# a card that could not start may end the job.
outlasts_each_lack() {
  local call=0 recoveries=0 ended
  export CARD_MARK=mark
  while ((++call)); do
    rm -f mark out
    ended=0
    CARD_FREE_MIB=200 CARD_LACK_AT=$call timeout 20 "$simulated" "${@:2}" --backend gpu --quiet \
      -o out 2>errors || ended=$?
    [[ -e mark ]] || break
    echo "call $call: status $ended, $(<errors)"
    if ((ended == 3 && recoveries == 0)); then
      [[ $(<errors) == *"out of memory; try --backend cpu" && ! -e out ]]
    else
      [[ $ended == 0 && ! -s errors ]]
      "$1"
      ((++recoveries))
    fi
  done
  ((ended == 0 && recoveries > 15))
}

signed_all_four() {
  gpusign verify --backend cpu --quiet out -o verdicts
  [[ $(grep -c '"valid"' verdicts) == 4 ]]
  grep '"id":[24],' out >>stateful
}

found_all_four_valid() {
  [[ $(grep -c '"valid"' out) == 4 ]]
}

@test "a batch is done again wherever memory lacks once, and no XMSS leaf signs twice" {
  gpusign keygen root -a xmss-sha2_10_256
  manifest 4 | sed '1~2s/{/{"key":"alice",/; 2~2s/{/{"key":"root",/' >in.jsonl
  outlasts_each_lack signed_all_four sign in.jsonl
  # An XMSS signature begins with the index of its leaf.
  jq -r .sig_b64 stateful | while read -r signature; do
    base64 -d <<<"$signature" | to_hex | cut -c 1-8
  done | sort >leaves
  [[ $(wc -l <leaves) -gt 40 && -z $(uniq -d leaves) ]]
  mv out signed.jsonl
  outlasts_each_lack found_all_four_valid verify signed.jsonl
}

@test "auto says once that the card has no memory left, and ends the job on the CPU" {
  manifest 15000 >in.jsonl
  export CARD_MARK=mark
  local setting
  # The context, the first kernel, a batch's pinning, its scratch, and a wave under way.
  for setting in CARD_LACK_FROM={1,2,7,11,20} CARD_LEFT_MIB=10; do
    run -0 --separate-stderr env "$setting" "$simulated" sign -k alice --threads 1 in.jsonl -o out.jsonl
    # shellcheck disable=SC2154 # `run` sets stderr.
    echo "$setting: $stderr"
    [[ ${#stderr_lines[@]} == 2 && ${stderr_lines[0]} == "gpusign: using the CPU: "*"out of memory" ]]
    gpusign verify -k alice --quiet out.jsonl -o verdicts.jsonl
    [[ $(grep -c '"valid"' verdicts.jsonl) == 15000 ]]
    # These characters hold only header and salt.
    [[ $(jq -r '.sig_b64[:48]' out.jsonl | LC_ALL=C sort -u | wc -l) == 15000 ]]
  done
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
