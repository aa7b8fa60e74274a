"""Debian's MPI Cholesky on two ranks. scripts/debian13 runs this file against StarPU 1.4 too."""

import re

from harness import STARPU_EXAMPLES
from jobs import record
from task_graphs import edges_between_ranks

CHOLESKY = [STARPU_EXAMPLES.parent / "mpi" / "mpi_cholesky", "-size", 320, "-nblocks", 10]
ONE_WORKER = {"STARPU_NCPU": 1, "STARPU_NOPENCL": 0, "STARPU_WORKERS_NOBIND": 1, "OPENBLAS_NUM_THREADS": 1}


def record_cholesky(shell, **settings):
    # Two ranks that both measure a new machine trip over each other's files.
    assert shell.call(STARPU_EXAMPLES / "hello_world", **ONE_WORKER).returncode == 0
    return record(shell, "openmpi", 2, *CHOLESKY, **ONE_WORKER, **settings)


def test_cholesky_agrees_with_starpus_own_statistics(shell):
    run = record_cholesky(shell, STARPU_COMM_STATS=1, STARPU_MPI_STATS=1)
    stated = re.findall(r"\[starpu_comm_stats\]\[(\d):(\d)\]\s+([\d.]+) B", run.stdout + run.stderr)
    traffic = {(cell["from"], cell["to"]): cell["bytes"] for cell in run.job["traffic"]}
    assert traffic == {(int(a), int(b)): int(float(size)) for a, b, size in stated}
    assert sorted(traffic.values()) == [81_920, 102_400]
    assert [worker["tasks"] for worker in run.summary["workers"]] == [110, 110]
    # As on one process: the graph does not end at a rank.
    assert (run.summary["tasks"], run.summary["edges"], run.summary["graph"]["depth"]) == (220, 495, 28)
    assert (run.job["unmatched_sends"], run.job["unmatched_receives"]) == (0, 0)
    path = run.summary["critical_path"]
    assert sum(value for name, value in path.items() if name.endswith("_ns")) == run.summary["wall_ns"]

    edges = edges_between_ranks(shell, "T")
    _, last = max(edges, key=lambda edge: edge[1])
    messages = shell.ask("why", "T", last[1], "--process", last[0])["messages"]
    assert {(message["rank"], task["task"]) for message in messages for task in message["producers"]} == {
        producer for producer, consumer in edges if consumer == last
    }
    assert {message["bytes"] for message in messages} == {32 * 32 * 4}
