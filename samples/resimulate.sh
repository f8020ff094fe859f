#!/usr/bin/env bash
# From a driving log to a drive that never happened.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
output=${OUTPUT:-$root/resimulate-output}
scenetool=${SCENETOOL:-$root/build/bin/scenetool}

usage() {
  cat <<END
usage: $0 [LOG [SCENARIO [TRAIN_OPTION...]]]

Rebuilds LOG, or else a synthetic drive, and replays it twice: as it was, and as SCENARIO changes it.
The default scenario is $root/samples/scenario.json.
Options go to \`scenetool train\`; without any, a CPU trains a quick draft.
\$OUTPUT is the folder for the results: $output
\$SCENETOOL is the program, which is built if need be: $scenetool
END
}

case ${1-} in
  -h | --help)
    usage
    exit 0
    ;;
  -*)
    usage >&2
    exit 2
    ;;
esac
for given in "${@:1:2}"; do
  if [[ ! -e $given ]]; then
    echo "$0: there is nothing at $given" >&2
    exit 1
  fi
done
log=${1:-$output/log}
scenario=${2:-$root/samples/scenario.json}
options=("${@:3}")

if [[ ! -x $scenetool && -z ${SCENETOOL-} ]]; then
  "$root/sdk/scripts/install-dependencies.sh" build
  "$root/sdk/scripts/build.sh" scenetool
fi
mkdir -p "$output"
if (($# == 0)); then
  "$scenetool" synth drive -o "$log"
fi
if ((${#options[@]} == 0)) && [[ $("$scenetool" devices --json) != *'"cuda:'* ]]; then
  options=(--downscale 4 --steps 1500)
  echo "There is no GPU to use, so this is a draft on the CPU: ${options[*]}" >&2
fi

"$scenetool" train "$log" -o "$output/drive.mscene" "${options[@]}"
echo '{}' >"$output/replay.json"
"$scenetool" simulate "$output/drive.mscene" "$output/replay.json" -o "$output/before"
"$scenetool" simulate "$output/drive.mscene" "$scenario" -o "$output/after"

cat <<END

Done. In $output:
  drive.mscene  the street and its actors
  before/       the recorded drive, replayed, in KITTI's layout
  after/        the changed one
END
