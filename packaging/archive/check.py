"""Fails unless a tree needs nothing of a machine but glibc, of this version or a later one: `check.py PREFIX 2.28`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import elf


def is_newer(version: str, limit: str) -> bool:
    """A version that is no number, such as ABI_DT_RELR or PRIVATE, is not in every glibc."""
    if not re.fullmatch(r"[\d.]+", version):
        return True
    return [int(part) for part in version.split(".")] > [int(part) for part in limit.split(".")]


def faults_of(binary: elf.Binary, glibc: str) -> Iterator[str]:
    yield from (f"needs GLIBC_{version}" for version in sorted(binary.glibc_versions) if is_newer(version, glibc))
    yield from (f"searches {entry}" for entry in binary.search_path if not entry.startswith("$ORIGIN"))
    folders = [
        Path(entry.replace("$ORIGIN", str(binary.path.parent))) for entry in binary.search_path if "$ORIGIN" in entry
    ]
    for name in sorted(set(binary.needed) - elf.PARTS_OF_GLIBC):
        if not any((folder / name).exists() for folder in folders):
            yield f"needs {name}, which it does not find in the tree"


def main() -> None:
    prefix, glibc = Path(sys.argv[1]), sys.argv[2]
    binaries = elf.binaries_in(prefix)
    faults = [f"{binary.path.relative_to(prefix)} {fault}" for binary in binaries for fault in faults_of(binary, glibc)]
    if faults or not binaries:
        sys.exit("\n".join(faults) or f"{prefix} holds no program")
    print(f"{len(binaries)} programs and libraries need only glibc {glibc}")


if __name__ == "__main__":
    main()
