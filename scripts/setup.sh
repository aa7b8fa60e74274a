# shellcheck shell=bash
# Shared by the other scripts: installs Debian packages and builds. Source it from the repository's root.

build_packages=(cmake ninja-build g++ pkg-config libboost-dev libboost-math-dev libcli11-dev libcpp-httplib-dev libdw-dev
    libfmt-dev libzstd-dev zlib1g-dev rapidjson-dev robin-map-dev libomp-dev libstarpu-dev libopenblas-dev liblapacke-dev)
# shellcheck disable=SC2034  # used by the scripts that source this one
test_packages=(clang gfortran libgtest-dev librapidcheck-dev python3-pytest starpu-examples pocl-opencl-icd chromium
    fonts-dejavu-core libfxt-dev liblttng-ust-dev libotf2-trace-dev)
command -v npm >/dev/null || build_packages+=(npm)

is_debian_12() {
    grep -qx 'ID=debian' /etc/os-release 2>/dev/null && grep -qx 'VERSION_ID="12"' /etc/os-release
}

# On Debian 12, installs those of the packages that are missing. Elsewhere, lists them and lets the build find out.
need_packages() {
    local missing=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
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
build() {
    cmake -S . -B build -G Ninja --log-level=WARNING "$@"
    cmake --build build
}
