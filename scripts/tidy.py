"""Runs clang-tidy on the files that are named on standard input, each ended by a NUL: `tidy.py BUILD`.

Nearly all of its time goes to the standard headers. So the C++ files of a folder are first checked as one, and only if
that fails, for a finding or because two of them use one name, are they checked in halves, and at last alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(sys.argv[1])


def groups_of(files: list[Path]) -> list[list[Path]]:
    """Files go together if they lie in one folder and are compiled alike; longest first."""
    flags = {
        Path(entry["file"]).resolve(): entry["command"].split(" -o ")[0]
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    groups = defaultdict(list)
    for file in files:
        joins = file.suffix == ".cpp" and file in flags and "int main(" not in file.read_text()
        groups[(file.parent, flags[file] if joins else file.name)].append(file)
    return sorted(groups.values(), key=len, reverse=True)


def run_as_one(files: list[Path]) -> subprocess.CompletedProcess[str]:
    """clang-tidy is shown all the text in place of the first file's, whose flags it then uses."""
    with tempfile.TemporaryDirectory() as scratch:
        joined, overlay = Path(scratch, "joined"), Path(scratch, "overlay")
        joined.write_text("".join(file.read_text() for file in files))
        root = {"name": str(files[0]), "type": "file", "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [root]}))
        command = ["clang-tidy", "-p", str(BUILD), "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
        return subprocess.run([*command, f"--vfsoverlay={overlay}", files[0]], capture_output=True, text=True)


def passes(files: list[Path]) -> bool:
    done = run_as_one(files)
    if done.returncode == 0:
        return True
    if len(files) == 1:
        print(done.stdout or done.stderr, flush=True)
        return False
    return all([passes(files[: len(files) // 2]), passes(files[len(files) // 2 :])])


def main() -> None:
    files = sorted(Path(name).resolve() for name in sys.stdin.read().split("\0") if name)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sys.exit(0 if files and all(list(pool.map(passes, groups_of(files)))) else 1)


if __name__ == "__main__":
    main()
