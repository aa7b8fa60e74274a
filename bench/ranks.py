"""What tracing costs an MPI program, and what the summary of a large job costs."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from harness import BUILD, TASKSCOPE, Command, interleaved, output_of, print_table, scratch
from launchers import LAUNCHERS, OPEN_MPI

EXCHANGE = BUILD / "bench/ranks/exchange"
COLUMNS = ["Untraced ns", "Traced ns", "Added ns", "Ratio"]
RANKS = 1024
EVENTS = 100_000_000


def core_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def round_ns(ranks: int, rounds: int, steps: int, traced: bool) -> list[float]:
    """By the program's own clock, and in core time of the whole job."""
    with scratch() as directory:
        tracer: Command = [TASKSCOPE, "run", "-q", "-o", directory / "trace", "--"] if traced else []
        before = core_seconds_of_children()
        output = output_of([*OPEN_MPI, "--bind-to", "core", "-np", ranks, *tracer, EXCHANGE, rounds, steps])
        return [float(output), (core_seconds_of_children() - before) * 1e9 / rounds]


def compare(ranks: int, rounds: int, steps: int, figure: int) -> list[str]:
    found = interleaved(
        5, {name: partial(round_ns, ranks, rounds, steps, name == "traced") for name in ("plain", "traced")}
    )
    plain, traced = found["plain"][figure], found["traced"][figure]
    return [f"{plain:,.0f}", f"{traced:,.0f}", f"{traced - plain:,.0f}", f"{traced / plain:.2f}"]


def core_time() -> None:
    print_table(
        "One rank under --bind-to core: core time of an MPI_Sendrecv with itself, the drainer's included",
        COLUMNS,
        [compare(1, 3_000_000, 0, 1)],
    )


def overhead() -> None:
    rows = [compare(2, rounds, steps, 0) for rounds, steps in ((500_000, 0), (50_000, 4_000), (5_000, 40_000))]
    print_table("Two ranks under --bind-to core: some work, then one MPI_Sendrecv", COLUMNS, rows)


def summarise(trace: Path, processes: int) -> tuple[str, float, float, int]:
    """The answer, the seconds that passed and that were spent on a core, and the largest process's peak bytes."""
    usage = trace.parent / f"usage-{processes}"
    measured: Command = ["/usr/bin/time", "-a", "-o", usage, "-f", "%M %U %S", TASKSCOPE, "summary", trace, "--json"]
    start = time.perf_counter()
    answer = output_of([*LAUNCHERS["openmpi"], "-np", processes, *measured])
    seconds = time.perf_counter() - start
    lines = [[float(word) for word in line.split()] for line in usage.read_text().splitlines()]
    return answer, seconds, sum(user + system for _, user, system in lines), int(max(lines)[0]) * 1024


def large_job() -> None:
    with scratch() as directory:
        trace = directory / "trace"
        truth = json.loads(output_of([BUILD / "bench/ranks/generate", trace, RANKS, EVENTS]))
        events = truth.pop("events")
        disk_bytes = sum(file.stat().st_size for file in trace.iterdir())
        start = os.times().children_user
        subprocess.run(["gzip", "-1", "-c", *trace.iterdir()], stdout=subprocess.DEVNULL, check=True)
        gzip_seconds = os.times().children_user - start
        rows = []
        answers = set()
        for processes in 1, 2, 4:
            answer, seconds, core_seconds, peak_bytes = summarise(trace, processes)
            answers.add(answer)
            summary = json.loads(answer)
            found = {**summary, **summary["communication"]}
            if len(answers) > 1 or any(found[name] != value for name, value in truth.items()):
                raise SystemExit(f"the summary from {processes} processes is wrong")
            rows.append(
                [
                    processes,
                    f"{seconds:.1f}",
                    f"{core_seconds:.1f}",
                    f"{core_seconds / gzip_seconds:.2f}",
                    peak_bytes >> 20,
                ]
            )
    print_table(
        f"{RANKS:,} ranks, {events:,} events, {disk_bytes / 1e6:.0f} MB: the same summary, byte for byte",
        ["Processes", "Seconds", "Core seconds", "The same / gzip -1 of the files", "Peak MiB of one"],
        rows,
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["core_time", "overhead", "large_job"]:
        {"core_time": core_time, "overhead": overhead, "large_job": large_job}[part]()
