#!/usr/bin/env bash
# Trains and scores captures with three seeds each, as docs/performance.md reports them.
#   tests/benchmark.sh CAPTURE... [-- TRAIN_OPTION...]
set -euo pipefail
scenetool=${SCENETOOL:-$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../build/bin/scenetool}

captures=()
while (($# > 0)) && [[ $1 != -- ]]; do
  captures+=("$1")
  shift
done
if ((${#captures[@]} == 0)); then
  echo "usage: $0 CAPTURE... [-- TRAIN_OPTION...]" >&2
  exit 2
fi
options=("${@:2}")
((${#options[@]} > 0)) || options=(--max-splats 500k)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Shows scenetool's messages only if it fails.
quietly() { "$scenetool" "$@" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }; }

for capture in "${captures[@]}"; do
  for seed in 0 1 2; do
    echo "== $capture, seed $seed"
    quietly train "$capture" -o "$work/scene.mscene" --holdout 8 --seed "$seed" --json "${options[@]}"
    quietly eval "$work/scene.mscene" "$capture" | tail -n 1
  done
done
