# shellcheck shell=bash
# Defines helpers for the scripts in this folder. Sourcing it lets them run from any folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${RUBATO_BUILD_DIR-$root/build}

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# If the argument is -h or --help, prints the comment at the top of the running script and exits.
offer_help() {
  if [[ ${1-} == -h || ${1-} == --help ]]; then
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit 0
  fi
}

# CMake reads these variables for a new build folder only, so an existing one keeps its choices.
prefer_fast_tools() {
  if command -v ninja > /dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR-Ninja}; fi
  if command -v ccache > /dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
    export CMAKE_CUDA_COMPILER_LAUNCHER=${CMAKE_CUDA_COMPILER_LAUNCHER-ccache}
  fi
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL-$(nproc)}
  # Run one more test than there are cores, since many tests only wait while MPI starts.
  export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL-$(($(nproc) + 1))}
}

configure() {
  prefer_fast_tools
  cmake -S "$root" -B "$build_dir" "$@"
}

# Lets mpirun start more ranks than there are cores, and keeps their traffic on this machine.
use_local_mpi() {
  set -a
  # shellcheck source=/dev/null
  source "$root/tests/support/mpi.env"
  set +a
  export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
}
