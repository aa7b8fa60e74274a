"""Makes an installed tree stand alone: `bundle.py PREFIX TOOLS`, where TOOLS is the conda environment that built it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import elf

PREFIX, TOOLS = (Path(argument) for argument in sys.argv[1:])
LICENCES = PREFIX / "share/doc/taskscope/licences"


def patch(path: Path, *options: str) -> None:
    subprocess.run([TOOLS / "bin/patchelf", *options, path], check=True)


def leave_mpi_to_the_machine() -> None:
    """Its file has other names at other sites, so launch/site_mpi.cpp looks for it."""
    for transport in PREFIX.glob("lib/libtaskscope-team-*.so"):
        for name in set(elf.read(transport).needed) - elf.PARTS_OF_GLIBC:
            patch(transport, "--remove-needed", name)


def foreign_needs(binary: elf.Binary) -> set[str]:
    return {name for name in binary.needed if name not in elf.PARTS_OF_GLIBC and not name.startswith("libtaskscope")}


def copy_libraries() -> set[str]:
    (PREFIX / elf.BUNDLED).mkdir()
    wanted = {name for binary in elf.binaries_in(PREFIX) for name in foreign_needs(binary)}
    copied: set[str] = set()
    while wanted - copied:
        name = min(wanted - copied)
        copy = PREFIX / elf.BUNDLED / name
        subprocess.run(["strip", "--strip-unneeded", "-o", copy, TOOLS / "lib" / name], check=True)
        copied.add(name)
        wanted |= foreign_needs(elf.read(copy))
    return copied


def point_at_neighbours(binary: elf.Binary) -> None:
    """By RPATH, which comes before LD_LIBRARY_PATH, where a site's module may have put an older libstdc++."""
    folders = [PREFIX / "lib"] if any(name.startswith("libtaskscope") for name in binary.needed) else []
    folders += [PREFIX / elf.BUNDLED] if foreign_needs(binary) else []
    entries = [f"$ORIGIN/{os.path.relpath(folder, binary.path.parent)}" for folder in folders]
    # Setting it also erases the path of the build, which removal alone would leave in the file.
    if entries or binary.search_path:
        patch(binary.path, "--force-rpath", "--set-rpath", ":".join(entries))
    if not entries:
        patch(binary.path, "--remove-rpath")


def copy_licences(libraries: set[str]) -> None:
    """With those of what is compiled in, and that NOTICE does not list because other builds link to it."""
    unclaimed = {f"lib/{(TOOLS / 'lib' / name).resolve().name}" for name in libraries} | {"include/httplib.h"}
    for record in TOOLS.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if unclaimed.isdisjoint(package["files"]):
            continue
        unclaimed -= set(package["files"])
        folder = LICENCES / record.stem
        texts = Path(package["extracted_package_dir"], "info/licenses")
        shutil.copytree(texts, folder) if texts.is_dir() else folder.mkdir(parents=True)
        for name in package["files"]:
            if name.startswith("share/licenses/"):
                shutil.copy(TOOLS / name, folder)
        (folder / "ORIGIN").write_text(f"conda-forge's package {record.stem}, under {package['license']}\n")
    if unclaimed:
        sys.exit(f"no package holds {', '.join(sorted(unclaimed))}, so its licence is unknown")
    shutil.copy("/usr/share/common-licenses/GPL-3", LICENCES)
    (LICENCES / "otf2").mkdir()
    shutil.copy("/usr/share/doc/libopen-trace-format2-dev/copyright", LICENCES / "otf2")


def main() -> None:
    leave_mpi_to_the_machine()
    copy_licences(copy_libraries())
    for binary in elf.binaries_in(PREFIX):
        point_at_neighbours(binary)


if __name__ == "__main__":
    main()
