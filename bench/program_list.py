"""The lists of real programs that benchmarks take. programs.py gives their form."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Program:
    name: str
    settings: dict[str, str]
    launcher: list[str]
    command: list[str]
    held_out: bool


def read_list(path: Path) -> list[Program]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise SystemExit(f"{path}: {error}") from None
    programs = []
    held_out = False
    for number, line in enumerate(lines, 1):
        text, name = (re.split(r"(?:^|\s)#", line, maxsplit=1) + [""])[:2]
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise SystemExit(f"{path}:{number}: {error}") from None
        if not words:
            held_out = held_out or name.strip() == "held out"
            continue
        settings = {}
        while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
            settings[setting[1]] = setting[2]
            del words[0]
        launcher = words[: words.index("{}")] if "{}" in words else []
        command = [word for word in words[len(launcher) :] if word != "{}"]
        if not command:
            raise SystemExit(f"{path}:{number}: there is no command")
        programs.append(Program(name.strip() or shlex.join(command), settings, launcher, command, held_out))
    if not programs:
        raise SystemExit(f"{path} lists no command")
    return programs
