"""The gain that a finding promises, beside the gain of following its advice.

LIST is as for `programs`, in pairs of lines: the program with its flaw, and then mended. The comment of the first is
`NAME: FINDING`.
"""

import argparse
import statistics
from pathlib import Path
from typing import Any

from harness import TASKSCOPE, ask, output_of, print_row, print_table, scratch
from program_list import Program, read_list

RUNS = 5


def summary_of(program: Program) -> Any:
    with scratch() as directory:
        recorder: list[str | Path] = [TASKSCOPE, "run", "-q", "-o", directory / "trace", "--"]
        output_of([*program.launcher, *recorder, *program.command], program.settings)
        return ask("summary", directory / "trace")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench gains", description=__doc__)
    parser.add_argument("list", metavar="LIST", type=Path)
    programs = read_list(parser.parse_args().list)
    print_table("Shares of the flawed run's time", ["Program", "Finding", "Promised", "Got"], [])
    for flawed, mended in zip(programs[::2], programs[1::2], strict=True):
        name, _, wanted = flawed.name.rpartition(": ")
        pairs = [(summary_of(flawed), summary_of(mended)) for _ in range(RUNS)]
        found = [
            (finding["gain_ns"] / before["wall_ns"], finding["at_most"])
            for before, _ in pairs
            for finding in before["findings"]
            if finding["id"] == wanted and finding["gain_ns"] is not None
        ]
        promised = "no figure"
        if found:
            promised = f"{'at most' if found[0][1] else 'about'} {statistics.median(gain for gain, _ in found):.0%}"
        got = statistics.median(1 - after["wall_ns"] / before["wall_ns"] for before, after in pairs)
        print_row([name, f"`{wanted}`", promised, f"{got:.0%}"])


if __name__ == "__main__":
    main()
