"""What recording costs: per event beside other tracers, and per task beside the untraced runtime."""

import functools
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, Command, Settings, interleaved, output_of, print_table, record, scratch

PAIRS = 4_000_000
ROUNDS = 15
TASK_ROUNDS = 75  # a runtime's own time varies by more than we add to it


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split()]


def untraced(command: Command, settings: Settings | None = None) -> list[float]:
    with scratch() as directory:
        return numbers(output_of(command, settings, cwd=directory))


def traced(command: Command, settings: Settings | None = None) -> list[float]:
    with scratch() as directory:
        return numbers(record(directory / "trace", command, settings))


@contextmanager
def lttng_daemon(home: Path) -> Iterator[None]:
    daemon = subprocess.Popen(
        ["lttng-sessiond", "--no-kernel", "--quiet"], env={"LTTNG_HOME": str(home), "PATH": "/usr/bin"}
    )
    try:
        time.sleep(1)
        if daemon.poll() is not None:
            raise SystemExit("cannot start an LTTng session daemon of our own; is another one running?")
        yield
    finally:
        daemon.terminate()
        daemon.wait()


def under_lttng(home: Path, command: Command) -> list[float]:
    settings = {"LTTNG_HOME": str(home), "LTTNG_UST_ALLOW_BLOCKING": "1"}
    with scratch() as directory:
        for step in (
            f"create pairs --output {directory}",
            "enable-channel --userspace --subbuf-size 4M --num-subbuf 8 --blocking-timeout inf lossless",
            "enable-event --userspace --channel lossless pairs:*",
            "start",
        ):
            output_of(["lttng", "--no-sessiond", *step.split()], settings)
        try:
            return untraced(command, settings)
        finally:
            output_of(["lttng", "--no-sessiond", "destroy", "pairs"], settings)


def pair_costs() -> float:
    """Returns the cost of two clock reads."""
    rows = []
    floors = []
    with scratch() as home, lttng_daemon(home):
        for threads in (1, 2):

            def command(name: str, pairs: int = PAIRS) -> Command:
                return [BUILD / "bench/pairs" / name, threads, pairs]

            costs = interleaved(
                ROUNDS,
                {
                    "two clock reads": lambda: untraced(command("clock")),
                    "taskscope": lambda: traced(command("taskscope")),
                    "OTF2 writer": lambda: untraced(command("otf2")),
                    "FxT": lambda: untraced(command("fxt", PAIRS // 4)),
                    "LTTng-UST": lambda: under_lttng(home, command("lttng", PAIRS // 4)),
                },
            )
            floor_wall, floor_cpu = costs["two clock reads"]
            floors.append(floor_wall)
            rows += [
                [name, threads, f"{wall:.1f}", f"{wall / floor_wall:.2f}", f"{cpu / floor_cpu:.2f}"]
                for name, (wall, cpu) in costs.items()
            ]
    print_table("A begin+end pair", ["Tracer", "Threads", "ns", "Wall time / floor", "Thread CPU time / floor"], rows)
    return floors[0]


def task_costs(clock_pair_ns: float) -> None:
    empty_rows = []
    long_rows = []
    for runtime, program in (("libgomp", "openmp"), ("libomp", "openmp-clang"), ("StarPU", "starpu")):

        def compare(tasks: int, microseconds: int, workers: int) -> tuple[float, float]:
            command: Command = [BUILD / "bench/tasks" / program, tasks, microseconds]
            settings = {"OMP_NUM_THREADS": workers, "STARPU_NCPU": workers, "STARPU_NOPENCL": 0}
            times = interleaved(
                TASK_ROUNDS, {run.__name__: functools.partial(run, command, settings) for run in (untraced, traced)}
            )
            return times["untraced"][0], times["traced"][0]

        before, after = compare(100_000 if runtime == "StarPU" else 1_000_000, 0, 1)
        empty_rows.append(
            [
                runtime,
                f"{before:.0f}",
                f"{after:.0f}",
                f"{after - before:.0f}",
                f"{(after - before) / clock_pair_ns:.1f}",
            ]
        )
        before, after = compare(8_000, 100, 2)
        long_rows.append([runtime, f"{after / before - 1:+.2%}"])
    print_table(
        "An empty task, on one worker",
        ["Runtime", "Untraced ns", "Traced ns", "Added ns", "Added clock pairs"],
        empty_rows,
    )
    print_table("Tasks of 100 us, on two workers", ["Runtime", "Slowdown"], long_rows)


def main() -> None:
    task_costs(pair_costs())


if __name__ == "__main__":
    main()
