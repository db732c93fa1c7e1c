#!/usr/bin/env bash
# Runs samples/slurm-array.sh on a real Slurm of one node, which it starts and stops. The daemons run
# as the caller, on loopback, with their own configuration, key, socket and ports. It takes a minute.
#
# GPUSIGN  the binary; by default build/gpusign
#
# Installing Debian's packages also enables their services, which this test does not use.
set -euo pipefail
checkout=$(realpath "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/..")
gpusign=$(realpath -e "${GPUSIGN:-$checkout/build/gpusign}")
readonly checkout gpusign sample=$checkout/samples/slurm-array.sh
daemons=()

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 300))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep 0.05
  done
}

configure() {
  local host ports
  host=$(hostname --short)
  # Slurm can be told to listen only where its host name leads, and not where that is.
  [[ $(getent ahostsv4 "$(hostname)") == 127.* ]] || fail "the host name does not lead to loopback"
  read -ra ports < <(python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')
  mkdir state spool
  cat >"$SLURM_CONF" <<END
ClusterName=gpusign
SlurmctldHost=$host($(hostname))
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits for its old credential to expire.
AuthInfo=socket=$PWD/munge.socket,cred_expire=10
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=$host NodeAddr=$(hostname) CPUs=2
PartitionName=main Nodes=ALL Default=YES
END
}

node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

# start_daemon NAME ARGUMENT...
start_daemon() {
  "$@" </dev/null >"$1.log" 2>&1 &
  daemons=($! "${daemons[@]}")
}

start() {
  mungekey --create --keyfile="$PWD/munge.key"
  start_daemon munged --foreground --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed"
  await munged test -S munge.socket
  start_daemon slurmctld -D
  start_daemon slurmd -D
  await "the node" node_is_idle
  ss --no-header --listening --tcp --numeric --processes |
    grep -E "pid=(${daemons[0]}|${daemons[1]})," | awk '{ print $4 }' >addresses
  [[ $(grep -c '^127\.' addresses) == 2 && $(wc -l <addresses) == 2 ]] || fail "listening on $(<addresses)"
  echo "$(sinfo --version) listens on $(xargs <addresses)"
}

stop() {
  local status=$? daemon
  set +e
  if ((status != 0)); then
    tail -n 20 ./*.log work/slurm-*.out >&2
    ((${#daemons[@]} < 3)) || { scancel --partition=main && sleep 2; }
  fi
  for daemon in "${daemons[@]}"; do kill "$daemon" && wait "$daemon"; done
  rm -rf "$scratch"
}

# job_has JOB FIELD=VALUE...
job_has() {
  local job field
  job=$(scontrol --oneliner show job "$1")
  for field in "${@:2}"; do [[ "$job " == *" $field "* ]] || fail "job $1 lacks $field: $job"; done
}

# Finds the signer by this run's own directory, so that no other process can be meant.
kill_second_signer() {
  local signer
  signer=$(pgrep --full "^gpusign sign .* --shard 2/4 $PWD/") && kill -KILL "$signer"
}

test_killed_task() {
  local array merge
  # Slow signatures keep a task alive for long enough to be killed.
  gpusign keygen slow -a slh-dsa-shake-192s --quiet >/dev/null
  seq 48 | jq -c '{id: ., msg: "message \(.)"}' >"a manifest"
  read -r array merge < <("$sample" slow "a manifest" "signed %j.jsonl" 4)
  await "the second task" kill_second_signer
  await "the jobs" queue_is_empty
  job_has "${array}_1" JobState=COMPLETED Restarts=0
  job_has "${array}_2" JobState=COMPLETED Restarts=1
  job_has "$merge" JobState=COMPLETED
  gpusign verify -k slow "signed %j.jsonl" -o verdicts
  jq -se 'map(.id) == [range(1; 49)]' verdicts >/dev/null || fail "records are lost or out of order"
  ! compgen -G '*.shards.*' || fail "the shards were left behind"
  echo "ok: a task was killed and requeued, and the merged result verifies"
}

test_bad_record() {
  local array merge
  gpusign keygen quick --quiet >/dev/null
  printf '%s\n' '{"msg":"a"}' '{"msg":7}' '{"msg":"c"}' >bad.jsonl
  read -r array merge < <("$sample" quick bad.jsonl partly.jsonl 2)
  await "the jobs" queue_is_empty
  job_has "$merge" JobState=FAILED ExitCode=2:0
  jq -se 'map(has("sig_b64")) == [true, false, true]' partly.jsonl >/dev/null || fail "records are lost"
  echo "ok: a bad record fails the merge job, and costs no other"
}

test_cancelled_task() {
  local array merge
  read -r array merge < <("$sample" quick "a manifest" never.jsonl 2 --hold)
  scancel "${array}_2"
  scontrol release "${array}_1"
  await "the jobs" queue_is_empty
  job_has "$merge" JobState=FAILED ExitCode=2:0
  [[ ! -e never.jsonl ]] || fail "there is an output without its second shard"
  echo "ok: a cancelled task leaves no output: $(<"slurm-$merge.out")"
}

"$checkout/samples/install-packages.sh" slurm
# munged wants a path that all can search and none can change.
scratch=$(mktemp -d /tmp/gpusign-slurm.XXXXXX)
chmod 755 "$scratch"
cd "$scratch"
trap 'cd "$scratch"; stop' EXIT
mkdir bin work
ln -s "$gpusign" bin/gpusign
# Nothing of a real cluster's may apply.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SINFO_@}"
export SLURM_CONF=$scratch/slurm.conf GPUSIGN_KEYRING=$scratch/keys PATH=$scratch/bin:$PATH:/usr/sbin

configure
start
cd work
test_killed_task
test_bad_record
test_cancelled_task
