"""A program without a task runtime has its threads as workers."""

import os

import pytest
from harness import BUILD, ROOT

PLAIN = BUILD / "tests/threads/plain_threads"
MS = 1_000_000
POOL = """
import concurrent.futures, multiprocessing, sys, time
pool = multiprocessing.Pool(2) if sys.argv[1] == "processes" else concurrent.futures.ThreadPoolExecutor(2)
with pool:
    print(list(pool.map(time.sleep, [0.4, 0.4])))
"""


def busy(summary, least_ns):
    return sum(worker["executing_ns"] >= least_ns for worker in summary["workers"])


@pytest.mark.parametrize(
    "command",
    [[PLAIN, case] for case in ("creation", "conditions", "semaphores", "barriers", "one_after_another")]
    + [[BUILD / "tests/threads/standard_threads"]],
    ids=lambda command: str(command[-1]).split("/")[-1],
)
def test_the_path_passes_between_threads(shell, command):
    run = shell.record_unchanged(*command)
    summary = run.summary
    assert len(summary["workers"]) == 2 and "on 2 workers (threads)" in run.stderr
    assert 300 * MS <= summary["graph"]["span_ns"] <= summary["wall_ns"]
    assert summary["graph"]["work_ns"] < 1.5 * summary["graph"]["span_ns"]
    assert summary["warnings"] == []


@pytest.mark.parametrize("case, function", [("mutexes", "hold_mutex"), ("rwlocks", "hold_rwlock")])
def test_a_lock_is_named(shell, case, function):
    summary = shell.record(PLAIN, case).summary
    (lock,) = summary["locks"]
    assert function in lock["name"] and summary["time"]["lock_ns"] == lock["wait_ns"] > 0
    assert summary["findings"][0]["id"] == "lock-contention"


def test_a_wait_that_never_ends_is_no_work(shell):
    summary = shell.record(PLAIN, "idlers").summary
    assert len(summary["workers"]) == 3 and summary["graph"]["work_ns"] < 1.5 * summary["wall_ns"]


@pytest.mark.parametrize("case", ["odd_mutexes", "cancellation", "signals", "forks", "crowd"])
def test_the_program_is_unharmed(shell, case):
    summary = shell.record_unchanged(PLAIN, case).summary
    assert len(summary["workers"]) >= 2 and 0 < summary["graph"]["span_ns"] <= summary["wall_ns"]


def test_threads_never_wait_for_room_in_the_pool(shell):
    summary = shell.record_unchanged(PLAIN, "crowd", TASKSCOPE_POOL_MIB=1).summary
    assert summary["complete"] and any("more threads than are followed" in text for text in summary["warnings"])


@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_a_sanitizer_keeps_the_threads_to_itself(shell, sanitizer):
    shell.build("cc", f"-fsanitize={sanitizer}", "-pthread", ROOT / "tests/threads/plain_threads.c", "-ldl")
    assert shell.record_unchanged("./a.out", "conditions").summary["workers"] == []


def test_a_runtime_that_comes_late_has_the_only_workers(shell):
    run = shell.record(PLAIN, "late_runtime", OMP_WAIT_POLICY="passive")
    assert len(run.summary["workers"]) == 2 and "(OpenMP, libgomp)" in run.stderr


def test_the_number_of_threads_is_not_predicted(shell):
    shell.record(PLAIN, "creation")
    done = shell.taskscope("predict", "--workers", 8)
    assert "another number of threads" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_a_pool_of_python(shell, kind):
    summary = shell.record_unchanged("/usr/bin/python3", "-c", POOL, kind).summary
    assert sum(worker["executing_ns"] for worker in summary["workers"]) >= 800 * MS
    assert len(summary["processes"]) == (3 if kind == "processes" else 1)


def test_xz(shell):
    (shell.directory / "input").write_bytes(os.urandom(1 << 20))
    summary = shell.record("xz", "-1", "-T2", "--block-size=256KiB", "input").summary
    assert len(summary["workers"]) == 3 and busy(summary, 5 * MS) >= 2
    assert shell.call("xz", "-t", "input.xz").returncode == 0


def test_the_threads_of_openblas(shell):
    script = "import numpy; a = numpy.ones((1000, 1000)); print((a @ a).sum())"
    summary = shell.record_unchanged("/usr/bin/python3", "-c", script, OPENBLAS_NUM_THREADS=2).summary
    assert len(summary["workers"]) == 2 == busy(summary, 2 * MS)
