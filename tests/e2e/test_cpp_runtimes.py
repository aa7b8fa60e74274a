"""oneTBB, Kokkos, and Taskflow's profiles. taskflow_cases.py has what needs Taskflow itself."""

import json
import re

import pytest
from harness import BUILD

TBB = BUILD / "tests/threads/tbb_tasks"
KOKKOS = BUILD / "tests/threads/kokkos_kernels"
MS = 1_000_000
KOKKOS_REGIONS = {"solve": 1, "N steps": 3, "dot": 1, "main::{lambda(int)}": 1}


def counts(rows):
    """Compilers number lambdas differently."""
    return {re.sub(r"#\d+", "", row["name"]): row["count"] for row in rows}


def test_tbb_tasks_are_named_after_their_lambdas(shell):
    assert counts(shell.record_unchanged(TBB, "group_then_loop").summary["kernels"]) == {
        "task_group: group_then_loop()::{lambda()}": 100,
        "parallel_for: group_then_loop()::{lambda(int)}": 64,
    }


@pytest.mark.parametrize("case, tasks", [("nested", 2), ("diamond", 4)])
def test_tbb_has_a_path(shell, case, tasks):
    summary = shell.record_unchanged(TBB, case).summary
    assert sum(counts(summary["kernels"]).values()) == tasks
    assert 300 * MS <= summary["graph"]["span_ns"] <= summary["wall_ns"]


def test_tbb_throws_and_cancels(shell):
    run = shell.record_unchanged(TBB, "exception")
    assert "1 task, 1 more cancelled" in run.stderr and run.summary["graph"]["span_ns"] >= 100 * MS


def test_tbb_suspends(shell):
    assert sum(counts(shell.record_unchanged(TBB, "suspension").summary["kernels"]).values()) == 8


def test_a_mutex_in_a_task_is_the_only_lock(shell):
    summary = shell.record_unchanged(TBB, "locked").summary
    assert len(summary["locks"]) == 1 and summary["time"]["lock_ns"] > 0


def test_kokkos_names_its_kernels(shell):
    assert counts(shell.record_unchanged(KOKKOS).summary["regions"]) == KOKKOS_REGIONS


def test_a_users_kokkos_tool_goes_on_working(shell):
    source = "#include <stdio.h>\nvoid kokkosp_begin_parallel_reduce(const char* label) { puts(label); }"
    shell.build("cc", "-shared", "-fPIC", "-xc", "-", "-o", "tool.so", stdin=source)
    run = shell.record_unchanged(KOKKOS, KOKKOS_PROFILE_LIBRARY=shell.directory / "tool.so")
    assert run.stdout == "dot\n45\n" and counts(run.summary["regions"]) == KOKKOS_REGIONS


def test_our_kokkos_tool_counts_nothing_twice(shell):
    run = shell.record(KOKKOS, KOKKOS_PROFILE_LIBRARY=BUILD / "lib/libtaskscope-kokkos-tool.so")
    assert counts(run.summary["regions"]) == KOKKOS_REGIONS


RUNS = [(0, "read", 0, 40), (0, "sum", 50, 90), (1, "sum", 45, 75)]
PROFILE = [
    {},
    {
        "executor": "7",
        "data": [
            {"worker": worker, "level": 0, "data": [{"span": [begin, end], "name": name, "type": "static"}]}
            for worker, name, begin, end in RUNS
        ],
    },
]
CHROME = [
    {"cat": "ChromeObserver", "name": name, "ph": "X", "pid": 1, "tid": worker, "ts": begin, "dur": end - begin}
    for worker, name, begin, end in RUNS
]


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("content", [PROFILE, CHROME], ids=["profile", "chrome"])
def test_the_profiles_of_taskflow(shell, content, sort_keys):
    (shell.directory / "p.json").write_text(json.dumps(content, sort_keys=sort_keys))
    summary = shell.ask("summary", "p.json")
    assert {row["name"]: row["total_ns"] for row in summary["kernels"]} == {"read": 40_000, "sum": 70_000}
    assert len(summary["workers"]) == 2


def test_a_damaged_profile_of_taskflow(shell):
    text = json.dumps(PROFILE)
    (shell.directory / "cut.json").write_text(text[: text.index("[45")])
    summary = shell.ask("summary", "cut.json")
    assert not summary["complete"] and counts(summary["kernels"]) == {"read": 1, "sum": 1}
    (shell.directory / "bad.json").write_text(text.replace("[45", '["soon"'))
    done = shell.taskscope("summary", "bad.json")
    assert done.returncode == 1 and "bad.json:1 (byte" in done.stderr
