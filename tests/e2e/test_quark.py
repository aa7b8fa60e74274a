"""The adapter for QUARK and PLASMA 2, on a stand-in and on stored runs. plasma2_cases.py runs the real ones."""

import pandas
import pytest
from harness import BUILD, ROOT

PROGRAMS = BUILD / "tests/quark"
LINKINGS = pytest.mark.parametrize("build", ["shared", "archive"])

# Tasks, edges and depth, worked out by hand from graphs.c.
GRAPHS = {
    "regions": (6 + 15 + 15 + 55, 5 + (15 + 10) + (15 + 10) + (55 + 55 + 30), 16),
    "accumulators": (6, 3 + 3 * 2, 3),
    "gathers": (6, 3 + 3 * 2, 3),
    "writers": (6, 3 + 2, 5),
    "no_dependencies": (6, 2, 2),
    "packed": (22, 20 + 1, 3),
    "window": (1000, 990, 100),
    "two_threads": (2, 1, 2),
    "at_once": (1, 0, 1),
}


def kernel_counts(summary):
    return {kernel["name"]: kernel["count"] for kernel in summary["kernels"]}


def table(shell, run, name):
    assert shell.taskscope("export", run.trace, "--format", "csv", "-o", "tables").returncode == 0
    return pandas.read_csv(shell.directory / f"tables/{name}.csv")


def check_graph(shell, program, graph, threads):
    summary = shell.record_unchanged(program, graph, threads).summary
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == GRAPHS[graph]
    assert sorted(worker["id"] for worker in summary["workers"]) == [0, 1]
    assert summary["complete"] and summary["graph"]["span_ns"] <= summary["wall_ns"]
    assert not [warning for warning in summary["warnings"] if not warning.startswith("gains are unavailable")]


def check_cancellation(shell, program):
    run = shell.record_unchanged(program, "cancellation", 2)
    assert (run.summary["tasks"], run.summary["cancelled_tasks"], run.stdout) == (2, 5, "2\n")
    assert not [warning for warning in run.summary["warnings"] if "never" in warning]
    groups = shell.ask("summary", run.trace, "--by", "sequence")["groups"]
    assert sorted((group["value"], group["count"]) for group in groups) == [(0, 1), (1, 1)]
    # Through the three that were cancelled.
    assert [task["task"] for task in shell.ask("why", run.trace, 2)["predecessors"]] == [1]


def check_settings(shell, program):
    run = shell.record(program, "settings", 2)
    tasks = table(shell, run, "tasks")
    assert list(tasks.priority.fillna(0)) == [7] + [0] * 5 and set(tasks.worker[1:]) == {"thread 1"}
    why = shell.ask("why", run.trace, 1)
    assert (why["bytes_read"], why["bytes_written"]) == (0, 64)


def check_queues(shell, program):
    """Alone, the first thread starts nothing before the barrier, so the queue fills with the 20 writers."""
    run = shell.record(program, "packed", 1)
    tasks = table(shell, run, "tasks")
    writers, (reader, last) = tasks[:20], tasks[20:].itertuples()
    assert (writers.submit_ns <= writers.ready_ns).all() and writers.ready_ns.max() <= reader.submit_ns
    assert writers.end_ns.max() <= reader.ready_ns < reader.start_ns and reader.end_ns <= last.ready_ns < last.start_ns
    course = run.summary["over_time"]
    (queue,) = course["queued_by_worker"]
    assert queue["id"] == 0 and max(queue["queued"]) > 0
    assert all(queued <= ready + 0.001 for queued, ready in zip(queue["queued"], course["ready"]))


@LINKINGS
@pytest.mark.parametrize("graph", GRAPHS)
def test_edges_follow_from_the_arguments(shell, build, graph):
    check_graph(shell, PROGRAMS / build / "graphs", graph, 2)


def test_threads_of_the_program_s_own(shell):
    check_graph(shell, PROGRAMS / "shared/graphs", "regions", 0)


@pytest.mark.parametrize("build", ["shared", "archive", "older"])
@pytest.mark.parametrize("check", [check_cancellation, check_queues, check_settings])
def test_sequences_queues_and_settings(shell, build, check):
    check(shell, PROGRAMS / build / "graphs")


def test_kernels_have_plasma_s_names_and_classes(shell):
    summary = shell.record(PROGRAMS / "archive/graphs", "regions", 2).summary
    assert kernel_counts(summary) == {"dgeqrt": 6, "dormqr": 15, "dtsqrt": 15, "dtsmqr": 55}
    assert {kernel["class"] for kernel in summary["kernels"]} == {"tile"}


def test_another_layout_is_left_alone_and_explained(shell):
    summary = shell.record_unchanged(PROGRAMS / "unknown/graphs", "regions", 2).summary
    assert summary["tasks"] == 0 and "not those of PLASMA 2.4 to 2.8" in summary["warnings"][0]


@LINKINGS
def test_static_scheduling_shows_kernels_and_waits(shell, build):
    summary = shell.record_unchanged(PROGRAMS / build / "static_scheduling").summary
    assert kernel_counts(summary) == {"dpotrf": 10, "dtrsm": 10}
    assert [(team["name"], team["count"]) for team in summary["parallel_regions"]] == [("plasma_pdpotrf", 2 * 2)]
    assert [worker["tasks"] for worker in summary["workers"]] == [10, 10]
    # In each call a thread spins after each of its five kernels, or before; the first may spin once more.
    ((name, count),) = [(region["name"], region["count"]) for region in summary["regions"]]
    assert name == "wait" and 20 <= count <= 22
    assert "static scheduling declares no dependencies" in summary["graph"]["unavailable"]


@pytest.mark.parametrize("scheduling, edges", [("dynamic", 495), ("static", None)])
def test_stored_runs_of_the_real_cholesky(shell, scheduling, edges):
    summary = shell.ask("summary", ROOT / f"tests/quark/plasma2-{scheduling}.tks")
    assert kernel_counts(summary) == {"dpotrf": 10, "dtrsm": 45, "dsyrk": 45, "dgemm": 120}
    assert summary["edges"] == edges and summary["processes"][0]["runtimes"][0]["name"] == "PLASMA"
    assert sum(kernel["flops"] for kernel in summary["kernels"]) == 1280 * 1281 * 2561 // 6
    assert bool(summary["findings"]) == (scheduling == "dynamic")


@LINKINGS
def test_doctor_knows_it(shell, build):
    assert "uses QUARK and PLASMA 2" in " ".join(shell.taskscope("doctor", PROGRAMS / build / "graphs").stdout.split())
