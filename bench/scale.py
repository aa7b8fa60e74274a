"""The summary on graphs of extreme shapes and growing sizes; and the recorder under a flood.

`scale.py 100000 1000000` takes only those sizes."""

import sys
import time

from analysis_speed import time_and_memory
from harness import BUILD, TASKSCOPE, ask, interleaved, output_of, print_table, record, scratch

SHAPES = BUILD / "bench/scale/shapes"
SIZES = [100_000, 1_000_000, 10_000_000, 25_000_000]
FLOOD_SECONDS = 60


def measure(shape: str, size: int) -> list[str]:
    with scratch() as directory:
        trace = directory / "trace"
        record(trace, [SHAPES, shape, size], {"OMP_NUM_THREADS": 2})
        seconds, peak_bytes = interleaved(3, {"summary": lambda: time_and_memory(trace, {})})["summary"]
        cache = {"XDG_CACHE_HOME": str(directory / "cache")}
        output_of([TASKSCOPE, "summary", trace], cache)
        start = time.perf_counter()
        output_of([TASKSCOPE, "summary", trace], cache)
        again = time.perf_counter() - start
        totals = ask("summary", trace, "--statistics-only")
        tasks = totals["tasks"]
        return [
            shape,
            f"{tasks:,}",
            f"{seconds:.2f}",
            f"{tasks / seconds / 1e6:.2f}",
            f"{seconds * 1e9 / totals['wall_ns']:.2f}",
            f"{peak_bytes / tasks:.0f}",
            f"{again:.2f}",
        ]


def flood() -> None:
    with scratch() as directory:
        halfway_kib, end_kib, seconds = record(directory / "trace", [SHAPES, "flood", FLOOD_SECONDS]).split()
        summary = ask("summary", directory / "trace", "--statistics-only")
        kept = 2 * summary["regions"][0]["count"]
        row = [f"{kept / float(seconds) / 1e6:.1f}", f"{20_000_000 * FLOOD_SECONDS - kept}", halfway_kib, end_kib]
    header = ["Million events/s", "Dropped", "Peak KiB halfway", "Peak KiB at the end"]
    print_table(f"The recorder for {FLOOD_SECONDS} s", header, [row])


def main() -> None:
    sizes = [int(word) for word in sys.argv[1:]]
    rows = [measure(shape, size) for shape in ("flat", "deep", "wide", "recursive", "names") for size in sizes or SIZES]
    header = ["Graph", "Tasks", "Seconds", "Million tasks/s", "Summary / run time", "Peak B/task", "Seconds, again"]
    print_table("The whole summary at scale", header, rows)
    if not sizes:
        flood()


if __name__ == "__main__":
    main()
