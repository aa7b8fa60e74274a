"""What `taskscope run` costs real programs: traced over untraced time, from pairs of runs.

LIST has a command on each line, with settings before it as in a shell: `OMP_NUM_THREADS=2 ./lulesh -s 20`. A comment
after it is its name in the table. Under a launcher, `{}` stands where `taskscope run` belongs: `mpirun -np 2 {} lmp`.
"""

import argparse
import math
import random
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness import TASKSCOPE, ask, output_of, print_row, print_table, scratch
from program_list import Program, read_list
from scipy.stats import trim_mean  # type: ignore[import]
from scipy.stats.mstats import trimmed_mean_ci  # type: ignore[import]

FEWEST_PAIRS = 10
HALF_WIDTH = 0.02
TRIMMED = 0.2  # of the pairs at each end: on a shared machine, some runs are disturbed


def seconds_of(program: Program, trace: Path | None) -> float:
    """From start to exit, so a traced run pays for its symbols and for closing the trace."""
    recorder: list[str | Path] = [TASKSCOPE, "run", "-q", "-o", trace, "--"] if trace else []
    began = time.perf_counter()
    output_of([*program.launcher, *recorder, *program.command], program.settings)
    return time.perf_counter() - began


@dataclass
class Pairs:
    untraced_seconds: list[float] = field(default_factory=list)
    log_ratios: list[float] = field(default_factory=list)
    estimates: list[float] = field(default_factory=list)
    trace_bytes: int = 0

    def cost(self) -> float:
        return math.expm1(trim_mean(self.log_ratios, TRIMMED))

    def half_width(self) -> float:
        low, high = trimmed_mean_ci(self.log_ratios, limits=(TRIMMED, TRIMMED))
        return (math.exp(high) - math.exp(low)) / 2


def measure(program: Program, most_pairs: int) -> Pairs:
    pairs = Pairs()
    seconds_of(program, None)
    for count in range(1, most_pairs + 1):
        with scratch() as directory:
            trace = directory / "trace"
            seconds = {output: seconds_of(program, output) for output in random.sample([None, trace], 2)}
            pairs.untraced_seconds.append(seconds[None])
            pairs.log_ratios.append(math.log(seconds[trace] / seconds[None]))
            if count <= 3:
                pairs.trace_bytes = sum(file.stat().st_size for file in trace.iterdir())
                share = ask("summary", trace)["overhead"]["share"] or 0
                pairs.estimates.append(share / (1 - share) if share < 1 else math.inf)
        if count >= FEWEST_PAIRS and pairs.half_width() <= HALF_WIDTH:
            break
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench programs", description=__doc__)
    parser.add_argument("list", metavar="LIST", type=Path)
    parser.add_argument("--most-pairs", type=int, default=300, help="give up on an interval of 2%% after so many")
    arguments = parser.parse_args()
    programs = read_list(arguments.list)
    header = ["Program", "Untraced s", "Pairs", "Traced / untraced", "95% interval", "Its own estimate", "Trace kB"]
    print_table("Real programs", header, [])
    costs = []
    for program in programs:
        pairs = measure(program, max(arguments.most_pairs, FEWEST_PAIRS))
        costs.append(pairs.cost())
        cells = [
            program.name,
            f"{statistics.median(pairs.untraced_seconds):.2f}",
            len(pairs.log_ratios),
            f"{1 + pairs.cost():.3f}",
            f"±{pairs.half_width():.3f}",
            f"{1 + statistics.median(pairs.estimates):.3f}",
            f"{pairs.trace_bytes / 1000:,.0f}",
        ]
        print_row(cells)
    print(f"\nThe median cost is {statistics.median(costs):+.1%}.")


if __name__ == "__main__":
    main()
