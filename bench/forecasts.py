"""Predictions for real programs, beside their real runs.

LIST is as for `programs`. `{30|20}` in a command gives the real input, and a smaller one to sweep beside it. Programs
after a line `# held out` are reported apart.
"""

import argparse
import itertools
import os
import re
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ask, print_row, print_table, scratch
from program_list import Program, read_list

CLOSE = 0.05
FAR = 0.15


@dataclass
class Step:
    """One program, from one worker count to another. Each figure is over all pairs of a trace and a real run."""

    errors: list[float]
    inside: list[bool]
    widths: list[float]
    limit: str
    fitted_error: float | None
    calm_error: float | None  # between the fastest run on each count, which other programs disturbed least
    inside_given_repeats: list[bool]
    noise: float
    near_median: list[bool]  # what a range of width FAR would hold, if it were set on the true median

    def cells(self) -> list[str]:
        others = ["none" if error is None else f"{error:+.1%}" for error in (self.calm_error, self.fitted_error)]
        if not self.errors:
            return ["none", "-", "-", "-", *others]
        error, width = statistics.median(self.errors), statistics.median(self.widths)
        return [f"{error:+.1%}", f"{statistics.mean(self.inside):.0%}", f"{width:.0%}", self.limit, *others]


def sweep(program: Program, smaller: bool, directory: Path, workers: str, repeats: int) -> Any:
    words = [re.sub(r"\{([^|{}]*)\|([^|{}]*)\}", r"\2" if smaller else r"\1", word) for word in program.command]
    command = [*program.launcher, "{record}", *words]
    options: list[str | Path | int] = ["--workers", workers, "--repeat", repeats, "-o", directory]
    return ask("sweep", *options, "--", *command, settings=program.settings)


def holds(answer: Any, time_ns: int) -> bool:
    return answer["predicted_ns"] is not None and bool(answer["low_ns"] <= time_ns <= answer["high_ns"])


def judge(source: Any, target: Any, smaller: Path) -> Step:
    real = [run["wall_ns"] for run in target["repeats"]]
    count = target["asked_workers"]
    answers = [ask("predict", run["trace"], "--workers", count) for run in source["repeats"]]
    given = [answer for answer in answers if answer["predicted_ns"] is not None]
    fitted = ask("predict", source["trace"], smaller, "--workers", count)["predicted_ns"]
    calm = min(answers, key=lambda answer: int(answer["observed_ns"]))["predicted_ns"]
    repeated = ask("predict", source["trace"], *(run["trace"] for run in source["repeats"]), "--workers", count)
    return Step(
        errors=[answer["predicted_ns"] / target["wall_ns"] - 1 for answer in given],
        inside=[holds(answer, time) for answer in answers for time in real],
        widths=[(answer["high_ns"] - answer["low_ns"]) / answer["predicted_ns"] for answer in given],
        limit=statistics.mode(answer["assumptions"][0]["id"] for answer in given) if given else "",
        fitted_error=None if fitted is None else fitted / target["wall_ns"] - 1,
        calm_error=None if calm is None else calm / min(real) - 1,
        inside_given_repeats=[holds(repeated, time) for time in real],
        noise=statistics.stdev(real) / statistics.mean(real),
        near_median=[abs(time / statistics.median(real) - 1) <= FAR / 2 for time in real],
    )


def conclude(name: str, steps: list[Step]) -> None:
    if not steps:
        return
    noise = statistics.median(step.noise for step in steps)
    errors = [abs(statistics.median(step.errors)) for step in steps if step.errors]
    close = sum(step.fitted_error is not None and abs(step.fitted_error) <= CLOSE + noise for step in steps)
    print(
        f"\n{name}: {statistics.mean(hit for step in steps for hit in step.inside):.0%} of real runs are inside the "
        f"range, whose median width is {statistics.median(width for step in steps for width in step.widths):.1%}. "
        f"The median error is {statistics.median(errors):.1%}, and {sum(error > FAR for error in errors)} of "
        f"{len(steps)} are off by over {FAR:.0%}. With a smaller sweep, {close} are within {CLOSE:.0%} plus the noise "
        f"of {noise:.1%}. That noise leaves {statistics.mean(hit for step in steps for hit in step.near_median):.0%} "
        f"of real runs within {FAR / 2:.1%} of their own median. Between the fastest runs, the median error is "
        f"{statistics.median(abs(step.calm_error) for step in steps if step.calm_error is not None):.1%}. Given all "
        f"repeats on the first count, the range holds "
        f"{statistics.mean(hit for step in steps for hit in step.inside_given_repeats):.0%}."
    )


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("scripts/bench forecasts", description=__doc__)
    parser.add_argument("list", metavar="LIST", type=Path)
    parser.add_argument("--workers", default=",".join(str(min(2**i, cores)) for i in range(cores.bit_length() + 1)))
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="keep the sweeps here, and use those that are there")
    arguments = parser.parse_args()
    programs = read_list(arguments.list)
    header = ["Program", "Workers", "Error", "Inside", "Width", "Main unknown", "Fastest runs", "Smaller sweep"]
    print_table("Predicted over real time", header, [])
    steps: dict[bool, list[Step]] = {False: [], True: []}
    with scratch() as temporary:
        for program in programs:
            directory = (arguments.keep or temporary) / re.sub(r"\W+", "-", program.name)
            runs = sweep(program, False, directory / "real", arguments.workers, max(arguments.repeat, 2))["runs"]
            sweep(program, True, directory / "smaller", arguments.workers, arguments.repeat)
            for source, target in itertools.permutations(runs, 2):
                steps[program.held_out].append(step := judge(source, target, directory / "smaller"))
                counts = f"{source['asked_workers']} to {target['asked_workers']}"
                print_row([program.name + " (held out)" * program.held_out, counts, *step.cells()])
    conclude("Used for tuning", steps[False])
    conclude("Held out", steps[True])


if __name__ == "__main__":
    main()
