"""Predictions from the median of nine traces, beside the median of nine real runs."""

import functools
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ask, on_workers, print_table, record, scratch

RUNS = 9
TOLERANCE = 0.05
OPENMP_SUITE = {
    "cholesky": "gemm",
    "lu": "gemm",
    "wavefront": "cell",
    "tree": "leaf",
    "conjugate_gradient": "multiply",
    "phases": "solve",
}


@dataclass(frozen=True)
class Case:
    source_workers: int
    workers: int
    speedup: int = 1

    def __str__(self) -> str:
        return (
            f"{self.source_workers} to {self.workers}"
            if self.speedup == 1
            else f"kernel x{self.speedup} on {self.workers}"
        )


CASES = [Case(1, 2), Case(1, 4), Case(1, 8), Case(2, 4), Case(2, 8), Case(4, 4, 2)]


@functools.cache
def median_run(directory: Path, program: str, workers: int, speedup: int) -> tuple[int, Path]:
    """Its wall time and its trace."""
    runs = []
    for run in range(RUNS):
        trace = directory / f"{program}-{workers}-{speedup}-{run}"
        record(trace, [BUILD / "examples" / program, *([speedup] if speedup != 1 else [])], on_workers(workers))
        runs.append((ask("summary", trace)["wall_ns"], trace))
    return sorted(runs)[RUNS // 2]


def judge(directory: Path, program: str, kernel: str, case: Case) -> str:
    _, source = median_run(directory, program, case.source_workers, 1)
    answer = ask("predict", source, "--workers", case.workers, "--speedup", f"{kernel}={case.speedup}")
    if answer["predicted_ns"] is None:
        return "**none**"
    real_ns, _ = median_run(directory, program, case.workers, case.speedup)
    error = answer["predicted_ns"] / real_ns - 1
    if abs(error) <= TOLERANCE:
        return f"{error:+.1%}"
    return f"{error:+.1%} (in range)" if answer["low_ns"] <= real_ns <= answer["high_ns"] else f"**{error:+.1%}**"


def main() -> None:
    programs = [
        (name, runtime, f"suite/{name}{suffix}", kernel, 8)
        for name, kernel in OPENMP_SUITE.items()
        for runtime, suffix in (("libgomp", ""), ("libomp", "-clang"))
    ]
    programs += [
        ("cholesky", "StarPU", "suite/starpu_cholesky", "gemm", 4),
        ("cholesky, OpenBLAS", "libgomp", "cholesky", "gemm", 2),
    ]
    with scratch() as directory:
        rows = [
            [
                name,
                runtime,
                *(judge(directory, program, kernel, case) if case.workers <= most else "" for case in CASES),
            ]
            for name, runtime, program, kernel, most in programs
        ]
    print_table("Predicted against measured time; misses are in bold", ["Program", "Runtime", *map(str, CASES)], rows)


if __name__ == "__main__":
    main()
