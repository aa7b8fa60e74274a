"""How long a query over a million tasks takes, beside the summary of the same trace."""

import subprocess
import time
from functools import partial
from pathlib import Path

from harness import BUILD, TASKSCOPE, ask, interleaved, print_table, record, scratch

QUERIES = [
    "select count(*) from tasks",
    "select kernel, count(*), avg(duration_ns) from tasks group by kernel",
    "select kernel, worker, sum(duration_ns), max(end_ns) from tasks group by kernel, worker",
    "select delay_cause, sum(delay_ns), min(slack_ns) from tasks group by delay_cause",
]


def seconds(command: str, trace: Path, *words: str) -> list[float]:
    """Without a home, no answer is cached."""
    start = time.perf_counter()
    subprocess.run([TASKSCOPE, command, trace, *words], stdout=subprocess.DEVNULL, env={"LC_ALL": "C"}, check=True)
    return [time.perf_counter() - start]


def main() -> None:
    with scratch() as directory:
        trace = directory / "trace"
        record(trace, [BUILD / "examples/cholesky", 181, 24], {"OPENBLAS_NUM_THREADS": 1}, [])
        runs = {query: partial(seconds, "sql", trace, query) for query in QUERIES}
        times = interleaved(5, {"summary": partial(seconds, "summary", trace), **runs})
        title = f"Queries over {ask('summary', trace)['tasks']:,} tasks"
    rows = [[f"`{name}`", f"{own[0]:.2f}", f"{own[0] / times['summary'][0]:.2f}"] for name, own in times.items()]
    print_table(title, ["Query", "Seconds", "Times the summary"], rows)


if __name__ == "__main__":
    main()
