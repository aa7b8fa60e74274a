"""Finds the program and the library that belong to this package."""

import shutil
from pathlib import Path


class Error(Exception):
    """taskscope is missing, or it refused; the text is its own."""


def program() -> Path:
    """The package lies in PREFIX/lib/PYTHON/PACKAGES. A copy that lies elsewhere uses the program on the PATH."""
    beside = Path(__file__).resolve().parent.parent.parent.parent.parent / "bin" / "taskscope"
    found = shutil.which(str(beside)) or shutil.which("taskscope")
    if found is None:
        raise Error(f"there is no {beside}, and no taskscope on the PATH")
    return Path(found).resolve()


def library(name: str) -> Path:
    return program().parent.parent / "lib" / name
