#!/usr/bin/env bash
# Signs a manifest in shards with GNU parallel, and merges them in the input's order.
#
#   samples/parallel.sh KEY MANIFEST OUT SHARDS [PARALLEL_OPTION]...
#
# One gpusign already uses a whole machine, so this pays with several: add `--jobs 1 --sshlogin a,b`.
# Each then needs gpusign, the key, and the same paths to MANIFEST, OUT and the current directory.
# The exit status is that of one `gpusign sign`.
set -euo pipefail
if (($# < 4)) || [[ ! $4 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 KEY MANIFEST OUT SHARDS [PARALLEL_OPTION]..." >&2
  exit 2
fi
key=$1 shards=$4
manifest=$(realpath -e -- "$2") && out=$(realpath -- "$3") || exit 2
if [[ $out -ef $manifest || $out -ef $key ]]; then
  echo "OUT would replace MANIFEST or KEY; give it another name." >&2
  exit 2
fi

# Beside the output, where every machine can write.
parts=$(mktemp -d "$out.shards.XXXXXX")
trap 'rm -rf "$parts"' EXIT

# Status 2 may be only a bad record, which keeps its place in the shard. Merging reports it again,
# and refuses to go on if a shard is missing. Names go after ::: so that parallel quotes them.
# shellcheck disable=SC2016,SC2046 # The job's shell expands $?, and seq is split on purpose.
parallel --null --workdir . --halt now,fail=1 "${@:5}" \
  "gpusign sign --quiet -k {2} --shard {1}/$shards {3} -o {4}/{1}.jsonl" \
  '|| { status=$?; [ $status = 2 ] && [ -f {4}/{1}.jsonl ] || exit $status; }' \
  ::: $(seq "$shards") ::: "$key" ::: "$manifest" ::: "$parts"

gpusign merge "$parts"/*.jsonl -o "$out"
