# shellcheck shell=bash
# Shared by the other scripts: installs Debian packages and builds. Source it from the repository's root.

build_packages=(cmake ninja-build g++ pkg-config libboost-dev libboost-math-dev libcereal-dev libcli11-dev libcpp-httplib-dev
    libdw-dev libfmt-dev libprotozero-dev libsqlite3-dev libtbb-dev libutf8proc-dev libzstd-dev zlib1g-dev rapidjson-dev robin-map-dev)
# shellcheck disable=SC2034  # these are used by the scripts that source this one
{
    demo_packages=(libopenblas-dev liblapacke-dev libomp-dev libstarpu-dev libotf2-trace-dev)
    test_packages=("${demo_packages[@]}" clang libclang-rt-dev gfortran libgtest-dev librapidcheck-dev python3-pytest
        starpu-examples pocl-opencl-icd ocl-icd-opencl-dev libopenmpi-dev openmpi-bin libmpich-dev mpich libpapi-dev
        libopenblas64-dev libfxt-dev liblttng-ust-dev chromium fonts-dejavu-core
        pajeng otf2-tools recutils graphviz sqlite3 protobuf-compiler python3-otf2 python3-protobuf python3-pandas jq zstd
        python3-numba python3-numpy python3-scipy lammps libsuitesparse-dev liblapack-dev
        starpu-tools libtrilinos-kokkos-dev xz-utils libhwloc-dev libucx-dev
        debootstrap dpkg-dev file git groff-base make zsh g++-aarch64-linux-gnu qemu-user)
}
command -v npm >/dev/null || build_packages+=(npm)

is_debian_12() {
    grep -qx 'ID=debian' /etc/os-release 2>/dev/null && grep -qx 'VERSION_ID="12"' /etc/os-release
}

missing_packages() {
    local package
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
    done
}

# On Debian 12, installs those of the packages that are missing. Elsewhere, lists them and lets the build find out.
need_packages() {
    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ! is_debian_12; then
        echo "This is not Debian 12. Make sure that you have your system's equivalents of: ${missing[*]}" >&2
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes options for CMake.
configure() {
    cmake -S . -B "${TASKSCOPE_BUILD:-build}" -G Ninja --log-level=WARNING "$@"
}

build() {
    configure "$@"
    cmake --build "${TASKSCOPE_BUILD:-build}"
}

# Installs the headers and libraries of the oldest, a middle and the newest known CUDA, and prints where, for CMake.
cuda_roots() {
    local release prefix roots=""
    for release in 12.4 12.9 13.2; do
        prefix=$(realpath -m "${TASKSCOPE_BUILD:-build}/cuda/$release")
        conda_environment "$prefix" "cuda-version=$release" cuda-cupti-dev cuda-cudart-dev cuda-cudart-static cuda-nvtx-dev \
            "cuda-crt-dev_linux-$(uname -m | sed 's/x86_//')" || return 1
        roots+=${roots:+;}$(echo "$prefix"/targets/*)
    done
    echo "$roots"
}

# Installs packages of conda-forge in a prefix, unless just those are there already.
conda_environment() {
    local prefix=$1
    shift
    [[ $(cat "$prefix/requested" 2>/dev/null) != "$*" ]] || return 0
    command -v micromamba >/dev/null || { echo "Install micromamba: $* come from conda-forge." >&2 && return 1; }
    rm -rf "$prefix" && mkdir -p "$(dirname "$prefix")"
    micromamba create -y -p "$prefix" -c conda-forge "$@" >"$prefix.log" 2>&1 || { tail -n 20 "$prefix.log" >&2 && return 1; }
    echo "$*" >"$prefix/requested"
}

# Keeps the packages of the Debian in this folder from starting their daemons.
forbid_daemons() {
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
}
