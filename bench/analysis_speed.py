"""How large traces are, and how long their summaries take beside the runs that they describe."""

import itertools
import os
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from harness import BUILD, STARPU_EXAMPLES, TASKSCOPE, Command, ask, interleaved, print_table, record, scratch

RUNS: list[tuple[str, Command]] = [
    ("StarPU Cholesky, 84 tiles", [STARPU_EXAMPLES / "cholesky_implicit", "-size", 672, "-nblocks", 84]),
    ("StarPU Cholesky, 181 tiles", [STARPU_EXAMPLES / "cholesky_implicit", "-size", 1448, "-nblocks", 181]),
    ("OpenMP Cholesky, 181 tiles", [BUILD / "examples/cholesky", 181, 24]),
]
OPTIONS: list[list[str]] = [[], ["--no-blas"]]


def time_and_memory(trace: Path, settings: Mapping[str, str]) -> list[float]:
    """With no HOME and no XDG_CACHE_HOME among the settings, no answer is cached."""
    start = time.perf_counter()
    process = subprocess.Popen([TASKSCOPE, "summary", trace], stdout=subprocess.DEVNULL, env=settings)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"the summary of {trace} failed")
    return [time.perf_counter() - start, usage.ru_maxrss * 1024]


def main() -> None:
    rows = []
    for (name, command), options in itertools.product(RUNS, OPTIONS):
        with scratch() as directory:
            trace = directory / "trace"
            record(trace, command, {"OPENBLAS_NUM_THREADS": 1, "STARPU_NOPENCL": 0}, options)
            summary = ask("summary", trace)
            tasks = summary["tasks"]
            seconds, peak_bytes = interleaved(7, {"summary": lambda: time_and_memory(trace, {})})["summary"]
            disk_bytes = sum(file.stat().st_size for file in trace.iterdir())
            rows.append(
                [
                    " ".join([name, *options]),
                    f"{tasks:,}",
                    f"{disk_bytes / tasks:.1f}",
                    f"{summary['model_bytes'] / tasks:.0f}",
                    f"{peak_bytes / tasks:.0f}",
                    f"{seconds:.3f}",
                    f"{seconds * 1e9 / summary['wall_ns']:.2f}",
                ]
            )
    print_table(
        "The whole summary, findings included",
        ["Run", "Tasks", "Disk B/task", "Model B/task", "Peak B/task", "Seconds", "Summary / run time"],
        rows,
    )


if __name__ == "__main__":
    main()
