#!/usr/bin/env bash
# Measures the figures of docs/performance.md, and prints each run as a line of JSON. It needs jq and GNU time.
#   tests/benchmark.sh DATA [SECTION...]
# DATA holds the captures plush, caliterra, fox, brighton, kitti and ddad. With no section it runs them all.
set -euo pipefail
all_sections=(quality as_they_are remedies studio curve caps idle kernels city_steps city_growth paging cpu flight delivery
  logs drive_truth replay long_drive shared_gpu view_costs all_gpus refusals tenfold)
root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/..
scenetool=${SCENETOOL:-$root/build/bin/scenetool}
study=$(dirname "$scenetool")/study
detail_study=$(dirname "$scenetool")/detail_study
drive_study=$(dirname "$scenetool")/drive_study

usage() {
  echo "usage: $0 DATA [SECTION...]    sections: ${all_sections[*]}" >&2
  exit 2
}
(($# > 0)) || usage
data=$1
sections=("${@:2}")
((${#sections[@]} > 0)) || sections=("${all_sections[@]}")
for section in "${sections[@]}"; do [[ " ${all_sections[*]} " == *" $section "* ]] || usage; done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Name a folder here to keep the synthetic captures for the next time.
synthetic=${SYNTHETIC_CAPTURES:-$work}
scene=$work/scene.mscene
captures=("$data/plush" "$data/caliterra")
budgets=(--device-memory 8GiB --host-memory 48GiB)
holdout=8
# What scenetool runs under.
runner=()

# Prints scenetool's result, and its messages only if it fails.
tool() { "${runner[@]}" "$scenetool" "$@" --json 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }; }

# As tool(), with the most GPU memory that the driver saw in use.
watched_tool() {
  nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits --id=0 --loop-ms=250 >"$work/memory" 2>/dev/null &
  local watcher=$! status=0
  (tool "$@") >"$work/result" || status=$?
  kill "$watcher" 2>/dev/null || true
  ((status == 0)) || exit "$status"
  jq --slurpfile used "$work/memory" '. + {gpu_mib: ($used | max)}' "$work/result"
}

# Labels the result on standard input.
report() { jq --compact-output --arg section "$section" --arg run "$*" '{section: $section, run: $run} + .'; }

# synthesise NAME KIND [OPTION...]
synthesise() { [[ -d $synthetic/$1 ]] || tool synth "${@:2}" -o "$synthetic/$1" >/dev/null; }

# score CAPTURE [TRAIN_OPTION...]
score() {
  watched_tool train "$@" -o "$scene" --holdout "$holdout" >"$work/training"
  tool eval "$scene" "$1" "${budgets[@]}" | jq --slurpfile training "$work/training" '$training[0] + {psnr, ssim, lidar}' |
    report "${1##*/}" "${@:2}"
}

quality() {
  for capture in "${captures[@]}"; do
    for seed in 0 1 2; do score "$capture" --max-splats 500k --seed "$seed"; done
  done
  synthesise object object
  score "$synthetic/object"
}

as_they_are() {
  for capture in fox brighton; do
    for seed in 0 1 2; do score "$data/$capture" --seed "$seed"; done
  done
}

remedies() {
  for capture in "${captures[@]}"; do
    for remedy in --exposure --refine-poses --robust --sky; do score "$capture" --max-splats 500k "$remedy"; done
  done
}

studio() {
  "$study" auto none lens={1..11} none,+{exposure,poses,robust} exposure{,',+exposure'} poses{,',+poses'} \
    distractors{,',+robust'} masked sky{,',+sky'} {none,depth,lidar},views=9
}

curve() {
  for capture in "${captures[@]}"; do
    for steps in 1000 2000 4000 16000; do score "$capture" --max-splats 500k --steps "$steps"; done
  done
}

caps() {
  for capture in "${captures[@]}"; do
    for cap in 100k 3M; do score "$capture" --max-splats "$cap"; done
  done
}

idle() {
  for capture in "${captures[@]}"; do
    tool train "$capture" -o "$scene" --holdout 8 --max-splats 500k --trace "$work/trace.json" >/dev/null
    jq '{gpu: (.traceEvents[] | .args.name // empty | select(startswith("cuda")))}' "$work/trace.json" |
      report "${capture##*/}"
  done
}

# Eight steps of a finished model, at ten kernels each. It needs Nsight Compute.
kernels() {
  local percent=avg.pct_of_peak_sustained_elapsed
  tool train "${captures[0]}" -o "$scene" --holdout 8 --max-splats 500k >/dev/null
  ncu --clock-control none --cache-control none --launch-skip 400 --launch-count 80 --print-kernel-base function \
    --metrics "gpu__time_duration.sum,sm__issue_active.$percent,l1tex__throughput.$percent,lts__throughput.$percent,gpu__dram_throughput.$percent" \
    --print-units base --csv --log-file "$work/kernels.csv" \
    "$scenetool" train "${captures[0]}" -o "$work/refined.mscene" --refine "$scene" --steps 60 >/dev/null 2>&1
  jq --raw-input --null-input '
    [inputs | select(test("^\"[0-9]")) | rtrimstr("\"") | split("\",\"")
            | {kernel: .[4], metric: (.[-3] | split(".")[0]), value: (.[-1] | gsub(","; "") | tonumber)}]
    | group_by(.kernel)[]
    | {kernel: .[0].kernel} + (group_by(.metric) | map({(.[0].metric): (map(.value) | add / length | round)}) | add)
  ' "$work/kernels.csv" | report plush
}

bench_city() { watched_tool bench city "$@" | report "$@"; }

city_steps() {
  bench_city --splats 4M
  bench_city --splats 4M --device-memory 2560MiB
  bench_city --splats 47.6M
  bench_city --splats 100M --views survey "${budgets[@]}"
  bench_city --splats 100M --views scattered "${budgets[@]}"
}

city_growth() {
  synthesise district city --area 1
  for cap in 4M 400k; do score "$synthetic/district" --steps 7100 --max-splats "$cap"; done
  synthesise city city --area 25
  score "$synthetic/city" --max-splats 100M "${budgets[@]}"
}

paging() {
  for seed in 0 1 2; do score "$data/caliterra" --max-splats 500k --seed "$seed" --device-memory 1040MiB; done
  score "$data/caliterra" --max-splats 500k --device-memory 1115MiB
  bench_city --splats 100M --views survey --device-memory 8GiB --host-memory 12GiB
}

cpu() {
  for ((cores = 1; cores <= $(nproc); cores *= 2)); do
    runner=(taskset --cpu-list "0-$((cores - 1))")
    score "$data/plush" --device cpu --downscale 4 --steps 1500 | jq --compact-output ". + {cores: $cores}"
  done
  runner=()
}

flight() { watched_tool bench flight --splats 100M --device-memory 4GiB | report 100M; }

# Levels of detail, and compact files against SPZ.
delivery() {
  synthesise district city --area 1
  for capture in "${captures[@]}" "$data/fox" "$synthetic/district"; do
    local size=(--max-splats 500k) name=${capture##*/}
    [[ $name != district ]] || size=(--max-splats 4M --steps 7100)
    score "$capture" "${size[@]}"
    "$detail_study" auto "$capture" 1,2,4,8,16 "$scene" "$scene@0" | report "$name"
    tool convert "$scene" "$work/compact.mscene" --encoding compact >/dev/null
    tool convert "$scene" "$work/scene.spz" >/dev/null
    for file in "$work"/{compact.mscene,scene.spz}; do
      # Reading every tile of the finest level, and no other, is what a conversion to PLY does.
      tool convert "$file" "$work/scene.ply" >"$work/converted"
      tool eval "$file" "$capture" --holdout 8 |
        jq --slurpfile all "$work/converted" "{psnr, bytes: $(stat --format %s "$file"), finest_bytes: \$all[0].bytes_read}" |
        report "$name" "${file##*/}"
    done
    tool bench flight --city "$work/compact.mscene" --seconds 0.01 | jq '{decoded_splats_per_second}' | report "$name"
  done
}

logs() {
  local kitti=$data/kitti/2011_09_26/2011_09_26_drive_0048_sync
  score "$kitti"
  for change in --no-lidar --no-sky --exposure --no-refine-poses; do score "$kitti" "$change"; done
  score "$kitti" --steps 32000
  # The sample has three frames.
  holdout=3 score "$data/ddad/scene_02"
}

drive_truth() { "$drive_study" auto runs=full,no_actors,no_shutter,no_lidar,rough_tracks; }

replay() {
  synthesise drive drive
  score "$synthetic/drive"
  tool bench replay "$scene" "$root/samples/six-cameras.json" | report device
  for format in png jpeg; do
    jq ". + {outputs: {format: \"$format\"}}" "$root/samples/six-cameras.json" >"$work/scenario.json"
    tool simulate "$scene" "$work/scenario.json" -o "$work/replayed" | report "$format"
  done
}

long_drive() {
  synthesise long drive --length 5000 --frame-rate 4 --cameras 3 --width 480 --height 270 --beams 32 --azimuth-step 0.4
  watched_tool train "$synthetic/long" -o "$scene" --holdout 8 --steps 16000 --max-splats 30M "${budgets[@]}" | report training
  # Every ninth of the held-out frames.
  tool eval "$scene" "$synthetic/long" --holdout 72 "${budgets[@]}" | jq 'del(.per_view)' | report scores
}

# on_one_gpu RANKS COMMAND...    NCCL lets processes share a GPU if it takes each for another machine.
on_one_gpu() {
  local rank ranks=() port=$((20000 + RANDOM % 8000))
  for ((rank = 0; rank < $1; ++rank)); do
    RANK=$rank LOCAL_RANK=$rank WORLD_SIZE=$1 LOCAL_WORLD_SIZE=$1 MASTER_ADDR=127.0.0.1 MASTER_PORT=$port \
      NCCL_HOSTID=rank$rank NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 "${@:2}" &
    ranks+=($!)
  done
  for rank in "${ranks[@]}"; do wait "$rank" || return; done
}

# Real NCCL, for its results and its bytes. Processes take turns on the GPU, so the times mean nothing.
shared_gpu() {
  local run=("$data/caliterra" --max-splats 500k --steps 1500)
  for seed in 0 1 2; do score "${run[@]}" --seed "$seed"; done
  for ranks in 2 4; do
    for option in --gradients={fp32,fp16,int8} --device-memory=960MiB; do
      (runner=(on_one_gpu "$ranks") && tool train "${run[@]}" -o "$scene" --holdout 8 "$option") >"$work/training"
      tool eval "$scene" "${run[0]}" | jq --slurpfile training "$work/training" '$training[0] + {psnr, ssim}' |
        report "$ranks" "$option"
    done
  done
}

# What scaling_study is fed with.
view_costs() {
  for batch in 1 2; do
    tool bench city --splats 47.6M --views survey --batch "$batch" --trace "$work/trace.json" | report "$batch"
    jq '[.traceEvents[] | select(.dur)] | group_by([.pid, .name])
        | map({("\(.[0].pid) \(.[0].name)"): (map(.dur) | sort | .[length / 2 | floor])}) | add' "$work/trace.json" |
      report "$batch" median_microseconds
  done
  tool bench city --splats 16M --views survey --downscale 16 --epochs 1 --device cpu,cpu,cpu,cpu,cpu,cpu,cpu,cpu | report 8
}

# Scaling on real links: every GPU of the machine against one.
all_gpus() {
  tool bench links --device cuda:all | report links
  for devices in cuda:0 cuda:all; do bench_city --splats 47.6M --views survey --device "$devices"; done
}

# cost LABEL ARGUMENT...    the time and the memory of a command, which may fail.
cost() {
  command time --quiet --output "$work/cost" --format '{"seconds": %e, "peak_kib": %M}' \
    "$scenetool" "${@:2}" --json >"$work/result" 2>/dev/null || true
  jq --slurpfile result "$work/result" '. + {error: $result[0].error}' "$work/cost" | report "$1"
}

# Small or sparse files that ask for more than a limit.
refusals() {
  local files=$work/refused ply=$'ply\nformat binary_little_endian 1.0\nelement vertex 1000000000000\n'
  mkdir -p "$files/colmap"
  for name in x y z f_dc_{0..2} opacity scale_{0..2} rot_{0..3}; do ply+="property float $name"$'\n'; done
  echo "${ply}end_header" >"$files/many.ply"
  echo ply >"$files/endless.ply"
  truncate --size 100G "$files"/{endless.ply,long.json,long.xml,long.gltf,long.sog,zeros.mscene}
  head --bytes 10M /dev/zero | tr '\0' '[' >"$files/deep.json"
  { printf 'NGSP\3\0\0\0\xff\xff\xff\x7f\3\x0c\0\0' && head --bytes 100M /dev/zero; } | gzip >"$files/many.spz"
  for name in cameras images points3D; do printf '\0\0\0\0\0\0\0\x10' >"$files/colmap/$name.bin"; done
  for file in "$files"/*; do cost "${file##*/}" info "$file"; done
}

tenfold() {
  local views splats
  for views in 1000 10000; do
    synthesise "photos-$views" object --views "$views" --width 64 --height 48
    cost "info $views" info "$synthetic/photos-$views"
    cost "train $views" train "$synthetic/photos-$views" -o "$scene" --device cpu --steps "$views" --max-splats 20k
  done
  for splats in 1M 10M; do
    tool bench flight --splats "$splats" --encoding exact -o "$scene" --device cpu --seconds 0.01 --downscale 16 >/dev/null
    cost "info $splats" info "$scene"
    cost "verify $splats" verify "$scene"
    cost "repair $splats" verify "$scene" --repair "$work/other.mscene"
    cost "to_ply $splats" convert "$scene" "$work/scene.ply"
    cost "from_ply $splats" convert "$work/scene.ply" "$work/other.mscene"
  done
}

for section in "${sections[@]}"; do "$section"; done
