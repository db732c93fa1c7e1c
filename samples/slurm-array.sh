#!/usr/bin/env bash
# Signs a manifest on a Slurm cluster: a job array signs the shards, and a job that depends on it
# merges them in the input's order. Prints the two job ids, and returns at once.
#
#   samples/slurm-array.sh KEY MANIFEST OUT SHARDS [SBATCH_OPTION]...
#
# The options are the array's, such as `--gpus=1 --cpus-per-task=8`. Variables such as SBATCH_ACCOUNT
# reach both jobs. Each node needs gpusign, the key, and the same paths to MANIFEST, OUT and the
# current directory, where the logs go. The merge job succeeds only if every record was signed.
set -euo pipefail

# A shard appears whole or not at all, so a task can be run again at any point.
sign_shard() {
  local key=$1 manifest=$2 parts=$3 shards=$4 status=0
  local part=$parts/$SLURM_ARRAY_TASK_ID.jsonl
  gpusign sign -k "$key" --shard "$SLURM_ARRAY_TASK_ID/$shards" "$manifest" -o "$part" || status=$?

  # A bad record keeps its place in the shard, and merging reports it again.
  if ((status == 2)) && [[ -f $part ]]; then return; fi
  # Slurm itself requeues after preemption or a lost node, but not after a failed GPU or a kill.
  if ((status == 3 || status > 128)) && ((${SLURM_RESTART_COUNT:-0} < 3)); then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
  fi
  return "$status"
}

# Unless all is well the shards stay, so that only a missing one need be signed again.
merge_shards() {
  local parts=$1 out=$2
  gpusign merge "$parts"/*.jsonl -o "$out"
  rm -r "$parts"
}

submit() {
  if (($# < 4)) || [[ ! $4 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 KEY MANIFEST OUT SHARDS [SBATCH_OPTION]..." >&2
    exit 2
  fi
  local key=$1 shards=$4 manifest out parts array merge
  manifest=$(realpath -e -- "$2") && out=$(realpath -- "$3") || exit 2
  if [[ $out -ef $manifest || $out -ef $key ]]; then
    echo "OUT would replace MANIFEST or KEY; give it another name." >&2
    exit 2
  fi
  parts=$(mktemp -d "$out.shards.XXXXXX")

  local sbatch=(sbatch --parsable --requeue --open-mode=append)
  array=$("${sbatch[@]}" --job-name=gpusign-sign --array="1-$shards" "${@:5}" \
    "$0" --sign-shard "$key" "$manifest" "$parts" "$shards") || { rmdir "$parts" && exit 3; }
  array=${array%;*} # A cluster's name may follow the id.
  # With afterok a failed task would leave this pending for ever. It names the missing shard instead.
  merge=$("${sbatch[@]}" --job-name=gpusign-merge --dependency="afterany:$array" \
    "$0" --merge-shards "$parts" "$out") || { scancel "$array" && exit 3; }
  echo "$array ${merge%;*}"
}

case ${1:-} in
  --sign-shard) sign_shard "${@:2}" ;;
  --merge-shards) merge_shards "${@:2}" ;;
  *) submit "$@" ;;
esac
