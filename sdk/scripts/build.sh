#!/usr/bin/env bash
# Configures and builds in build/.
#   build.sh TARGET [CMAKE_OPTION...]
set -euo pipefail
root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../..
target=$1
shift

# A folder that is already configured keeps its generator.
[[ -f $root/build/CMakeCache.txt ]] || set -- -G Ninja "$@"
cmake -S "$root" -B "$root/build" "$@"
cmake --build "$root/build" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
