# shellcheck shell=bash
# Other releases of Debian, in folders of this one. Source it after setup.sh, as root.

# debian_root SUITE DIRECTORY PACKAGE...   Installs what is not there yet, and starts no daemon.
debian_root() {
    local suite=$1 root=$2 mirror
    shift 2
    [[ $(cat "$root/installed" 2>/dev/null) != "$*" ]] || return 0
    need_packages debootstrap
    echo "Installing Debian $suite in $root" >&2
    # shellcheck disable=SC2016  # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' | grep -v -m 1 security)
    mkdir -p "$root"
    [[ -x $root/usr/bin/apt-get ]] || debootstrap --variant=minbase "$suite" "$root" "$mirror" >/dev/null
    forbid_daemons "$root"
    chroot "$root" apt-get update -qq
    DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y -qq --no-install-recommends "$@" >"$root/install.log" 2>&1 ||
        { tail "$root/install.log" >&2 && return 1; }
    echo "$*" >"$root/installed"
}

# in_root DIRECTORY COMMAND...   Runs it there, in /source, which is this repository and is read-only.
# The mounts live in a namespace of their own, and vanish with it. MPI has no network there but loopback.
in_root() {
    need_packages iproute2
    mkdir -p "$1"/{proc,sys,dev,etc,source}
    echo "127.0.0.1 localhost $HOSTNAME" >"$1/etc/hosts"
    # shellcheck disable=SC2016  # the inner shell expands them
    unshare --mount --net bash -ec '
        ip link set lo up
        for directory in proc sys dev; do mount --rbind "/$directory" "$0/$directory"; done
        mount --bind -o ro . "$0/source"
        exec chroot "$0" env -C /source PYTHONDONTWRITEBYTECODE=1 LC_ALL=C.UTF-8 TMPDIR=/tmp "$@"' "$@"
}
