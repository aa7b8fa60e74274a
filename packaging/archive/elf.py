"""What the programs and libraries of an installed tree ask of the dynamic loader."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Where the archive keeps the libraries of other projects.
BUNDLED = Path("lib/taskscope")
PARTS_OF_GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}


@dataclass(frozen=True)
class Binary:
    path: Path
    needed: list[str]
    search_path: list[str]
    glibc_versions: set[str]


def read(path: Path) -> Binary:
    text = subprocess.run(["objdump", "-p", path], check=True, capture_output=True, text=True).stdout
    return Binary(
        path,
        re.findall(r"^ +NEEDED +(.*)", text, re.MULTILINE),
        [entry for line in re.findall(r"^ +R(?:UN)?PATH +(.*)", text, re.MULTILINE) for entry in line.split(":")],
        set(re.findall(r" GLIBC_(\S+)", text.partition("Version References:")[2])),
    )


def binaries_in(prefix: Path) -> list[Binary]:
    files = [path for path in sorted(prefix.rglob("*")) if path.is_file() and not path.is_symlink()]
    return [read(path) for path in files if path.read_bytes().startswith(b"\x7fELF")]
