"""Includes point the way that docs/development.md says."""

import re
from fnmatch import fnmatch

from harness import ROOT

SOURCES = ROOT / "src"
ROWS = re.findall(r"^\| `([\w/*]+)` \|[^|]*\|([^|]*)\|$", (ROOT / "docs/development.md").read_text(), re.MULTILINE)
FAMILIES = ("adapters", "import", "export")
PLACES = ("inproc", "record", "trace", "engine", "present")


def folder_of(path):
    parts = path.split("/")
    parts = parts[1:] if parts[0] in PLACES else parts
    return "/".join(parts[:2]) if parts[0] in FAMILIES else parts[0]


FILES = {
    path: folder_of(str(path.relative_to(SOURCES))) for path in SOURCES.rglob("*.[ch]*") if path.suffix != ".cmake"
}
FOLDERS = set(FILES.values())


def reach_of(folder, through=()):
    assert folder not in through, f"a cycle: {through}"
    uses = next(uses for pattern, uses in ROWS if fnmatch(folder, pattern)).replace(",", " ").split()
    direct = {other for other in FOLDERS for pattern in uses if fnmatch(other, pattern)}
    return {folder}.union(*(reach_of(other, (*through, folder)) for other in direct))


def test_includes_point_one_way():
    assert len(FOLDERS) > 30 and reach_of("recorder") == {"recorder", "drain", "wire"}
    reach = {folder: reach_of(folder) for folder in FOLDERS}
    wrong = [
        f"{path.relative_to(ROOT)} includes {included}"
        for path, folder in FILES.items()
        for included in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
        if folder_of(included) not in reach[folder]
    ]
    assert wrong == []
