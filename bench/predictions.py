"""Predictions from one trace, beside the median of nine real runs."""

import functools
import statistics
from dataclasses import dataclass

from harness import BUILD, ask, on_workers, print_table, record, scratch, summary_of

RUNS = 9
TOLERANCE = 0.05
OPENMP_SUITE = {"cholesky": "gemm", "lu": "gemm", "wavefront": "cell", "tree": "leaf", "conjugate_gradient": "multiply", "phases": "solve"}


@dataclass(frozen=True)
class Case:
    source_workers: int
    workers: int
    speedup: int = 1

    def __str__(self) -> str:
        return f"{self.source_workers} to {self.workers}" if self.speedup == 1 else f"kernel x{self.speedup} on {self.workers}"


CASES = [Case(1, 2), Case(1, 4), Case(1, 8), Case(2, 4), Case(2, 8), Case(4, 4, 2)]


@functools.cache
def measured_ns(program: str, workers: int, speedup: int) -> float:
    command = [BUILD / "examples" / program, *([speedup] if speedup != 1 else [])]
    return float(statistics.median(summary_of(command, on_workers(workers))["wall_ns"] for _ in range(RUNS)))


def judge(program: str, kernel: str, case: Case) -> str:
    with scratch() as directory:
        record(directory / "trace", [BUILD / "examples" / program], on_workers(case.source_workers))
        answer = ask("predict", directory / "trace", "--workers", case.workers, "--speedup", f"{kernel}={case.speedup}")
    if answer["predicted_ns"] is None:
        return "**none**"
    real_ns = measured_ns(program, case.workers, case.speedup)
    error = answer["predicted_ns"] / real_ns - 1
    if abs(error) <= TOLERANCE:
        return f"{error:+.1%}"
    return f"{error:+.1%} (in range)" if answer["low_ns"] <= real_ns <= answer["high_ns"] else f"**{error:+.1%}**"


def main() -> None:
    programs = [(name, runtime, f"suite/{name}{suffix}", kernel, 8)
                for name, kernel in OPENMP_SUITE.items() for runtime, suffix in (("libgomp", ""), ("libomp", "-clang"))]
    programs += [("cholesky", "StarPU", "suite/starpu_cholesky", "gemm", 4), ("cholesky, OpenBLAS", "libgomp", "cholesky", "gemm", 2)]
    rows = [[name, runtime, *(judge(program, kernel, case) if case.workers <= most else "" for case in CASES)]
            for name, runtime, program, kernel, most in programs]
    print_table("Predicted against measured time; misses are in bold", ["Program", "Runtime", *map(str, CASES)], rows)


if __name__ == "__main__":
    main()
