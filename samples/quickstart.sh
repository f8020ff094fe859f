#!/usr/bin/env bash
# From a fresh checkout to a trained scene and pictures of it.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
output=$root/quickstart-output
scenetool=$root/build/bin/scenetool

usage() {
  cat <<END
usage: $0 [CAPTURE [TRAIN_OPTION...]]

Installs the dependencies, builds scenetool and trains CAPTURE, a COLMAP folder, or else a built-in capture.
Uses the GPU if there is one. Options go to \`scenetool train\`; without any, a CPU trains a quick draft.
The results replace the last ones in $output.
END
}

# One architecture builds several times faster than all. For a GPU not named here, the project's list stands.
cuda_architectures() {
  local found
  found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | sort -u) || found=
  case $found in
    75 | 80 | 86 | 89 | 90 | 100 | 120) echo "$found" ;;
    '') echo 75 ;; # No GPU. Should one be added, its driver can translate this.
  esac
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
if (($# > 0)) && [[ ! -e $1 ]]; then
  echo "$0: there is no capture at $1" >&2
  exit 1
fi

"$root/sdk/scripts/install-dependencies.sh" build
cmake_options=()
if [[ ! -f $root/build/CMakeCache.txt ]]; then
  architectures=${CUDAARCHS:-$(cuda_architectures)}
  cmake_options=(-DMSP_TESTS=OFF ${architectures:+"-DCMAKE_CUDA_ARCHITECTURES=$architectures"})
fi
"$root/sdk/scripts/build.sh" scenetool "${cmake_options[@]}"

mkdir -p "$output"
if (($# > 0)); then
  capture=$1
  shift
  draft=(--downscale 4 --steps 1500)
else
  capture=$output/capture
  draft=(--downscale 2 --steps 1500)
  "$scenetool" synth object -o "$capture"
fi
if (($# == 0)) && [[ $("$scenetool" devices --json) != *'"cuda:'* ]]; then
  echo "There is no GPU to use, so this is a draft on the CPU: ${draft[*]}" >&2
  set -- "${draft[@]}"
fi

"$scenetool" train "$capture" -o "$output/scene.mscene" "$@"
"$scenetool" convert "$output/scene.mscene" "$output/scene.ply"
"$scenetool" render "$output/scene.mscene" -o "$output/orbit" --orbit 12

cat <<END

Done. In $output:
  orbit/        pictures from around the scene
  scene.mscene  the scene, for scenetool and the SDK
  scene.ply     the same, for other splat viewers
END
