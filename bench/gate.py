"""How often the gate raises a false alarm, and how often it catches a real slowdown."""

import collections
import json
import os
import subprocess

from harness import BUILD, TASKSCOPE, print_table

TRIES = 20


def verdict(a: str, b: str) -> str:
    environment = {**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([TASKSCOPE, "gate", "--json", a, b], env=environment, capture_output=True, text=True)
    return str(json.loads(done.stdout)["verdict"])


def main() -> None:
    cholesky = f"{BUILD}/examples/cholesky 10 200"
    spin = f"{BUILD}/bench/tasks/openmp 1024"
    rows = []
    for name, a, b in (
        ("OpenBLAS Cholesky, against itself", cholesky, cholesky),
        ("Tasks of 100 us, against themselves", f"{spin} 100", f"{spin} 100"),
        ("Tasks of 100 us, against 110 us", f"{spin} 100", f"{spin} 110"),
    ):
        verdicts = collections.Counter(verdict(a, b) for _ in range(TRIES))
        rows.append([name, verdicts["pass"], verdicts["inconclusive"], verdicts["regression"]])
    print_table(
        f"The gate at its defaults, {TRIES} tries each", ["Programs", "Pass", "Inconclusive", "Regression"], rows
    )


if __name__ == "__main__":
    main()
