"""OpenMP's locks are a cause, a bound and a part of the replay."""

import pytest
from harness import BUILD, on_workers

COMPILERS = pytest.mark.parametrize("suffix", ["", "-clang"], ids=["gcc", "clang"])
SERIAL = pytest.mark.parametrize("case", ["critical", "named", "simple", "nested", "ordered", "chain"])
MS = 1_000_000


def program(suffix):
    return BUILD / f"tests/locks/openmp_locks{suffix}"


@COMPILERS
@SERIAL
def test_waiting_for_a_lock_is_no_work(shell, case, suffix):
    run = shell.record_unchanged(program(suffix), case, **on_workers(4))
    summary = run.summary
    hottest = summary["locks"][0]
    assert hottest["name"].startswith(f"{case} (openmp_locks.c:") and hottest["source"] in hottest["name"]
    assert [holder["name"] for holder in hottest["holders"]] == [summary["parallel_regions"][0]["name"]]
    assert sum(lock["wait_ns"] for lock in summary["locks"]) == summary["time"]["lock_ns"] >= 200 * MS
    held_ns = sum(lock["held_ns"] or 0 for lock in summary["locks"])
    assert 190 * MS <= held_ns <= summary["graph"]["work_ns"]
    assert summary["graph"]["bound_ns"] >= 190 * MS and not summary["healthy"]
    assert "lock-contention" in [finding["id"] for finding in summary["findings"]]
    assert all(point["bound_ns"] >= 190 * MS for point in shell.ask("predict", "--workers", "1,16")["scaling"])


@COMPILERS
@pytest.mark.parametrize("case", ["critical", "simple"])
def test_one_thread_tells_that_more_would_wait(shell, case, suffix):
    summary = shell.record(program(suffix), case, **on_workers(1)).summary
    assert summary["time"]["lock_ns"] == 0
    assert shell.ask("predict", "--workers", 16)["predicted_ns"] >= 200 * MS


@COMPILERS
def test_tasks_that_hold_a_lock_scale_as_far_as_it_lets_them(shell, suffix):
    summary = shell.record(BUILD / f"examples/flaws/lock_contention{suffix}", **on_workers(1)).summary
    held_ns = summary["locks"][0]["held_ns"]
    assert held_ns <= shell.ask("predict", "--workers", 16)["predicted_ns"] <= 1.2 * held_ns + 50 * MS


@COMPILERS
@pytest.mark.parametrize("case", ["wavefront", "apart"])
def test_what_overlaps_bounds_nothing(shell, case, suffix):
    run = shell.record_unchanged(program(suffix), case, **on_workers(4))
    assert run.summary["graph"]["bound_ns"] < 0.75 * run.summary["graph"]["work_ns"]


@COMPILERS
def test_frequent_holds_are_sampled(shell, suffix):
    run = shell.record_unchanged(program(suffix), "frequent", **on_workers(1))
    assert sum(file.stat().st_size for file in run.trace.iterdir()) < 500_000
    assert 0 < run.summary["locks"][0]["held_ns"]
