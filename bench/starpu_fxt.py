"""The cost of a StarPU 1.4 task under taskscope and under StarPU's own FxT. Run it through scripts/debian13."""

import os
from collections.abc import Sequence

from harness import BUILD, Command, Settings, interleaved, output_of, print_table, record, scratch

ROUNDS = 45
TASKS = 100_000
COMMAND: Command = [BUILD / "bench/tasks/starpu", TASKS, 0]
SETTINGS: Settings = {"STARPU_NCPU": 1, "STARPU_NOPENCL": 0}


def untraced() -> Sequence[float]:
    return [float(output_of(COMMAND, SETTINGS)), 0]


def under_taskscope() -> Sequence[float]:
    with scratch() as directory:
        cost = float(record(directory / "trace", COMMAND, SETTINGS))
        return [cost, sum(file.stat().st_size for file in (directory / "trace").iterdir()) / TASKS]


def under_fxt() -> Sequence[float]:
    with scratch() as directory:
        cost = float(output_of(COMMAND, {**SETTINGS, "STARPU_FXT_TRACE": 1, "STARPU_FXT_PREFIX": f"{directory}/"}))
        return [cost, sum(file.stat().st_size for file in directory.iterdir()) / TASKS]


def main() -> None:
    with scratch() as home:
        os.environ["STARPU_HOME"] = str(home)
        untraced()  # StarPU calibrates the bus once
        costs = interleaved(ROUNDS, {"none": untraced, "taskscope": under_taskscope, "FxT": under_fxt})
    added = {name: cost - costs["none"][0] for name, (cost, _) in costs.items()}
    print_table(
        "An empty task of StarPU 1.4, on one worker",
        ["Tracer", "ns", "Added ns", "Added / FxT's", "Bytes"],
        [
            [name, f"{cost:.0f}", f"{added[name]:.0f}", f"{added[name] / added['FxT']:.3f}", f"{size:.0f}"]
            for name, (cost, size) in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
