"""Debian's StarPU examples, against known counts and against StarPU's own statistics of the same run."""

import itertools
import os
import re

import pytest
from harness import BUILD, ROOT, STARPU_EXAMPLES, on_workers

FEATURES = BUILD / "tests/programs/starpu_features"
CALLS = BUILD / "tests/starpu/starpu_calls"
IS_1_4 = any(STARPU_EXAMPLES.parents[1].glob("libstarpu-1.4.so*"))
OPENCL_ONLY = {"STARPU_OPENCL_ON_CPUS": 1, "STARPU_NCPU": 0}
CHOLESKY = ["-size", 960, "-nblocks", 10]
STATISTICS = {
    "STARPU_SILENT": 0,
    "STARPU_PROFILING": 1,
    "STARPU_WORKER_STATS": 1,
    "STARPU_BUS_STATS": 1,
    "OPENBLAS_NUM_THREADS": 1,
}
MS = 1_000_000


def tasks_by_worker(stderr):
    return {name: int(count) for name, count in re.findall(r"^(\S.*?) *\n\t(\d+) task\(s\)", stderr, re.MULTILINE)}


def assert_equals_worker_statistics(run):
    # StarPU's statistics print only the first 63 characters of a name.
    ours = {worker["name"][:63].rstrip(): worker["tasks"] for worker in run.summary["workers"]}
    assert ours == tasks_by_worker(run.stderr)


@pytest.mark.parametrize(
    "example, arguments, tasks",
    [
        ("cholesky_implicit", CHOLESKY, 220),
        ("cholesky_tag", CHOLESKY, 220),
        ("pipeline", [], 1024),
        ("tag_restartable", [], 256),
        ("task_end_dep", [], 2),
        ("fmultiple_submit", [], 6),
        ("minmax_reduction", [], None),
        ("cg", ["-n", 256], None),
        ("nf_vector", [], 1),
    ],
)
def test_counts(shell, example, arguments, tasks):
    run = shell.record(STARPU_EXAMPLES / example, *arguments, **STATISTICS)
    assert_equals_worker_statistics(run)
    assert tasks in (None, run.summary["tasks"])
    assert run.summary["complete"]
    assert not [warning for warning in run.summary["warnings"] if not warning.startswith("gains are unavailable")]


SCHEDULES = [
    {},
    {"STARPU_NCPU": 1},
    on_workers(4),
    *({"STARPU_SCHED": name} for name in ("eager", "dmdas", "modular-heft")),
]
# The tag version submits its first task last, so StarPU itself deadlocks if that one is throttled.
THROTTLED = {"STARPU_LIMIT_MAX_SUBMITTED_TASKS": 4, "STARPU_LIMIT_MIN_SUBMITTED_TASKS": 2}


@pytest.mark.parametrize(
    "example, settings",
    [
        ("cholesky_implicit", THROTTLED),
        *itertools.product(["cholesky_implicit", "cholesky_tag"], SCHEDULES),
    ],
    ids=str,
)
def test_the_graph_does_not_depend_on_timing(shell, example, settings):
    summary = shell.record(STARPU_EXAMPLES / example, *CHOLESKY, **{"OPENBLAS_NUM_THREADS": 1, **settings}).summary
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (220, 495, 28)
    assert sorted(kernel["count"] for kernel in summary["kernels"]) == ([10, 45, 45, 120] if IS_1_4 else [10, 45, 165])
    assert summary["processes"][0]["runtimes"][0]["scheduler"] == settings.get("STARPU_SCHED", "lws")


def test_a_parallel_task_counts_once(shell):
    summary = shell.record(CALLS, "parallel", STARPU_SCHED="peager", **on_workers(2)).summary
    assert summary["tasks"] == 10 and summary["complete"]
    assert all(worker["executing_ns"] >= 9 * MS for worker in summary["workers"])


@pytest.mark.parametrize(
    "command, cpus, transfers",
    [
        ([STARPU_EXAMPLES / "vector_scal"], 0, {"count": 2, "bytes": 1_638_400}),
        ([BUILD / "examples/flaws/starpu_exposed_transfers"], 1, {"count": 60, "bytes": 60 << 25}),
    ],
)
def test_transfers_equal_the_bus_statistics(shell, command, cpus, transfers):
    run = shell.record(*command, STARPU_OPENCL_ON_CPUS=1, STARPU_NCPU=cpus, **STATISTICS)
    buses = [
        (int(count), float(mean)) for count, mean in re.findall(r"transfers : (\d+) - avg ([\d.]+) MB", run.stderr)
    ]
    assert run.summary["transfers"] == transfers
    assert sum(count for count, _ in buses) == transfers["count"]
    assert sum(count * mean for count, mean in buses) * 2**20 == pytest.approx(transfers["bytes"], rel=1e-3)
    assert "opencl" in [worker["kind"] for worker in run.summary["workers"]]
    assert run.summary["time"]["transfer_ns"] > 0
    assert_equals_worker_statistics(run)


def test_names_and_attributes(shell):
    run = shell.record(FEATURES, "names")
    names = sorted(kernel["name"] for kernel in run.summary["kernels"])
    assert names[:2] == ["by_model", "by_name"] and re.fullmatch(r"nothing \(starpu_features\.c:\d+\)", names[2])
    assert [iteration["iteration"] for iteration in run.summary["iterations"]] == [10, 11, 12]
    task = shell.ask("why", run.trace, "by_model")
    assert (task["priority"], task["iteration"], task["flops"]) == (1, 11, 500)
    assert task["site"].startswith("starpu_features.c:")


def test_acquired_data_holds_tasks_back(shell):
    run = shell.record(FEATURES, "acquire")
    assert run.summary["graph"]["span_ns"] >= 90 * MS
    held = [wait for wait in shell.ask("why", run.trace, "step#2")["waits"] if wait["for"] == "predecessor"]
    assert held[0]["name"] == "the main thread" and held[0]["duration_ns"] >= 29 * MS


def test_commuting_tasks_have_no_edges_but_take_turns(shell):
    run = shell.record(FEATURES, "commute", **on_workers(2))
    assert (run.summary["edges"], run.summary["graph"]["depth"]) == (6, 2)
    assert run.summary["time"]["dependencies_ns"] > run.summary["time"]["runtime_ns"]
    assert shell.ask("predict", run.trace, "--phase", 1, "--workers", 8)["predicted_ns"] >= 115 * MS


def test_a_reused_address_is_new_data(shell):
    summary = shell.record(FEATURES, "reuse").summary
    assert (summary["tasks"], summary["edges"]) == (5, 0)


@pytest.mark.parametrize(
    "case, tasks, edges", [("declared", 21, 20), ("second_context", 4, 3), ("acquire_later", 2, 0)]
)
def test_other_ways_to_order_tasks(shell, case, tasks, edges):
    summary = shell.record(CALLS, case, **on_workers(2)).summary
    assert (summary["tasks"], summary["edges"], summary["complete"]) == (tasks, edges, True)


@pytest.mark.parametrize("case, span_ms", [("waits", 80), ("acquire_later", 60)])
def test_waits_are_on_the_critical_path(shell, case, span_ms):
    assert shell.record(CALLS, case, **on_workers(2)).summary["graph"]["task_span_ns"] >= span_ms * MS


@pytest.mark.parametrize("pipeline", [0, 2, 4])
def test_an_asynchronous_task_lasts_until_it_completes(shell, pipeline):
    run = shell.record(CALLS, "asynchronous", STARPU_OPENCL_PIPELINE=pipeline, **OPENCL_ONLY)
    (kernel,), (worker,) = run.summary["kernels"], run.summary["workers"]
    assert kernel["count"] == 6 and kernel["total_ns"] >= 150 * MS
    assert kernel["total_ns"] == pytest.approx(int(run.stdout), rel=0.2)
    assert (worker["kind"], worker["executing_ns"]) == ("opencl", kernel["total_ns"])


def test_driver_start_up_is_recorded(shell):
    summary = shell.record(FEATURES, "reuse", STARPU_OPENCL_ON_CPUS=1, STARPU_NCPU=2, STARPU_WORKERS_NOBIND=1).summary
    counts = {region["name"]: region["count"] for region in summary["regions"]}
    assert counts == {"cpu driver start-up": 2, "opencl driver start-up": 1}


def test_idle_workers_sleep(shell):
    summary = shell.record(FEATURES, "acquire", **on_workers(2)).summary
    assert sum(worker["sleeping_ns"] for worker in summary["workers"]) >= 60 * MS
    assert all(worker["sleeping_ns"] + worker["executing_ns"] <= worker["total_ns"] for worker in summary["workers"])


def test_callbacks_are_the_programs_time_by_name(shell):
    run = shell.record_unchanged(CALLS, "callbacks", **on_workers(2))
    summary = run.summary
    named = {region["name"].split()[0]: region for region in summary["regions"] if "start-up" not in region["name"]}
    expected = {"prologue": 3, "popped": 3, "report": 3, "of_codelet": 1, **({"epilogue": 3} if IS_1_4 else {})}
    assert {name: region["count"] for name, region in named.items()} == expected
    assert (summary["tasks"], summary["edges"], len(summary["workers"]), summary["complete"]) == (6, 2, 2, True)
    assert not [warning for warning in summary["warnings"] if not warning.startswith("gains are unavailable")]
    assert summary["graph"]["span_ns"] >= (12 if IS_1_4 else 9) * 10 * MS
    assert summary["time"]["executing_ns"] >= named["popped"]["total_ns"] + named["report"]["total_ns"] / 2
    done = shell.taskscope("run", "--statistics-only", "-o", "totals", "--", CALLS, "callbacks", **on_workers(2))
    assert done.returncode == 0
    totals = shell.ask("summary", "totals")
    assert (totals["tasks"], len(totals["workers"])) == (6, 2)


def test_bytes_read_written_and_moved(shell):
    run = shell.record(CALLS, "volumes", STARPU_OPENCL_ON_CPUS=1, STARPU_NCPU=1)

    def volume(entry):
        return entry["bytes_read"], entry["bytes_written"], entry["bytes_moved"]

    assert [volume(shell.ask("why", run.trace, task)) for task in (1, 2, 3)] == [
        (8000, 8000, 8000),
        (8000, 8000, 0),
        (8000, 0, 4000),
    ]
    kernels = {kernel["name"]: volume(kernel) for kernel in run.summary["kernels"]}
    assert kernels == {"on_device": (16000, 16000, 8000), "step": (8000, 0, 4000)}


def test_bytes_do_not_depend_on_what_orders_the_tasks(shell):
    tile = 96 * 96 * 4
    for example in ("cholesky_implicit", "cholesky_tag"):
        kernels = shell.record(STARPU_EXAMPLES / example, *CHOLESKY, OPENBLAS_NUM_THREADS=1).summary["kernels"]
        assert sum(kernel["bytes_written"] for kernel in kernels) == 220 * tile


@pytest.mark.parametrize("scheduler", ["lws", "ws", "dmda", "random", "eager", "prio"])
def test_each_workers_queue_has_a_length(shell, scheduler):
    series = shell.record(CALLS, "independent", STARPU_SCHED=scheduler, **on_workers(2)).summary["over_time"]
    if scheduler in ("eager", "prio"):
        assert series["queued_by_worker"] is None
        return
    assert [worker["id"] for worker in series["queued_by_worker"]] == [0, 1]
    queued = sum(sum(worker["queued"]) for worker in series["queued_by_worker"])
    assert queued == pytest.approx(sum(series["ready"]), rel=0.2) and max(series["ready"]) > 10


def test_diff_names_a_changed_scheduler_first(shell):
    traces = [shell.record(CALLS, "declared", **settings).trace for settings in ({}, {"STARPU_SCHED": "eager"})]
    assert shell.ask("diff", *traces)["changed_settings"] == [
        {"name": "StarPU's scheduler", "a": "lws", "b": "eager"},
        {"name": "STARPU_SCHED", "a": None, "b": "eager"},
    ]
    assert shell.taskscope("diff", *traces).stdout.startswith("Changed: StarPU's scheduler, from lws to eager\n")
    assert shell.ask("diff", traces[0], traces[0])["changed_settings"] == []


def test_another_starpu_is_left_alone_and_explained(shell):
    source = ROOT / "tests/programs/other_starpu.c"
    assert shell.call("gcc", "-shared", "-fPIC", source, "-o", "libstarpu-1.9.so").returncode == 0
    assert shell.call("gcc", "-L.", "-lstarpu-1.9", "-Wl,-rpath,$ORIGIN", "-o", "app").returncode == 0
    run = shell.record("./app")
    assert run.stdout == "127\n"
    assert "StarPU (1.9.0) does not match" in run.summary["warnings"][0]


EXAMPLES = sorted(path.name for path in STARPU_EXAMPLES.iterdir() if path.is_file() and os.access(path, os.X_OK))
EXAMPLES = [name for name in EXAMPLES if name != "deadlock"]
# At their default sizes these run for minutes.
SMALLER = {"cholesky": ["-size", 480, "-nblocks", 5], "lu_": ["-size", 256, "-nblocks", 4], "cg": ["-n", 256]}


@pytest.mark.parametrize("example", EXAMPLES)
def test_no_example_behaves_differently_traced(shell, example):
    arguments = next((words for prefix, words in SMALLER.items() if example.startswith(prefix)), [])
    command = ["timeout", "--signal=KILL", 20, STARPU_EXAMPLES / example, *arguments]
    plain = shell.call(*command, **STATISTICS)
    run = shell.record(*command, expect=None, **STATISTICS)
    if plain.returncode != 0:
        assert run.returncode != 0
        return
    assert run.returncode == 0, run.stderr
    # The listeners of these race with their removal for the last line.
    slack = 4 if example.startswith("perf_counters") else 0
    assert abs(len(run.stdout.splitlines()) - len(plain.stdout.splitlines())) <= slack
    counted = sum(int(count) for count in re.findall(r"^\t(\d+) task\(s\)", run.stderr, re.MULTILINE))
    assert run.summary["tasks"] == counted
