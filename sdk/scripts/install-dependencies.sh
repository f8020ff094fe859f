#!/usr/bin/env bash
# Installs what Metrosplat needs and the machine lacks, with apt. The CUDA Toolkit is optional and not among it.
# LASzip, for LAZ files, is optional too: it comes from conda-forge if micromamba is installed.
#   install-dependencies.sh [build|test|lint]    each includes those before it
set -euo pipefail

# Programs, as command:package. One that is on the PATH will do, wherever it came from.
programs=(c++:g++ cmake:cmake ninja:ninja-build pkg-config:pkg-config flatc:flatbuffers-compiler)
libraries=(libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libeigen3-dev libexif-dev libflatbuffers-dev libfmt-dev libgeographiclib-dev libgeotiff-dev
  libhwy-dev libnanoflann-dev libproj-dev libpugixml-dev libspng-dev libtbb-dev libturbojpeg0-dev libwebp-dev libxxhash-dev libzip-dev
  libzstd-dev nlohmann-json3-dev zlib1g-dev)
case "${1:-build}" in
  build) ;;
  lint)
    programs+=(clang-format-22:clang-format-22 clang-tidy-22:clang-tidy-22 git:git shellcheck:shellcheck)
    # Large, so only CI is made to run the tests that need it.
    programs+=(colmap:colmap)
    ;&
  test)
    programs+=(gdalinfo:gdal-bin)
    libraries+=(libgmock-dev libgtest-dev)
    ;;
  *)
    echo "usage: $0 [build|test|lint]" >&2
    exit 2
    ;;
esac

laszip=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../.cache/laszip
if [[ ! -e $laszip/lib/liblaszip.so && ! -e /usr/include/laszip/laszip_api.h ]]; then
  # With its dependencies it would bring a C++ library that hides the system's.
  command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$(realpath -m "$laszip")" --override-channels --channel conda-forge \
      --no-deps 'laszip>=3.4' >&2 ||
    echo "LASzip could not be installed with micromamba. Without it, LAZ files are refused; LAS files are read." >&2
fi

# Other people's tools, which judge the files that we write. npm marks a finished install with the second lock.
checkers=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../tests/checkers
if [[ ${1:-build} != build && $checkers/package-lock.json -nt $checkers/node_modules/.package-lock.json ]]; then
  npm ci --prefix "$checkers" --ignore-scripts --no-audit --no-fund --loglevel=error >&2 ||
    echo "The checkers could not be installed with npm. Without them, the tests that run them are skipped." >&2
fi

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. The build needs your system's packages for:" >&2
  echo "  ${programs[*]#*:} ${libraries[*]}" >&2
  exit 0
fi

missing=()
for program in "${programs[@]}"; do
  command -v "${program%:*}" >/dev/null || missing+=("${program#*:}")
done
for library in "${libraries[@]}"; do
  [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$library" 2>/dev/null) == *'<installed>'* ]] ||
    missing+=("$library")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi
echo "Installing ${missing[*]}" >&2
# One broken third-party source fails the update, but need not stop the install.
"${apt[@]}" update || true
if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; then
  echo "Could not install: ${missing[*]}. Metrosplat needs Debian 12, Ubuntu 24.04 or later." >&2
  exit 1
fi
