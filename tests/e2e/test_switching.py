"""Recording less than everything: pauses, filters, a size cap and statistics only; and `top`."""

import json
import time

import pytest
from harness import BUILD, STARPU_EXAMPLES, TASKSCOPE, on_workers

SWITCHING = BUILD / "tests/library/switching"
MS = 1_000_000


def record(shell, options, *command, name="t"):
    done = shell.taskscope("run", "-o", name, *options.split(), "--", *command, **on_workers(2))
    assert done.returncode == 0 and "no summary" not in done.stderr, done.stderr
    return shell.ask("summary", name)


def size_of(trace):
    return sum(file.stat().st_size for file in trace.iterdir())


def counts(entries):
    return {entry["name"].split()[0]: entry["count"] for entry in entries}


@pytest.mark.parametrize("where", ["inside", "outside"])
@pytest.mark.parametrize("options, letters, rounds", [("--paused", "-10", 1), ("", "-01", 2), ("--paused", "--1", 1)])
def test_only_the_time_when_profiling_is_on_counts(shell, where, options, letters, rounds):
    summary = record(shell, options, SWITCHING, letters, where, 20, 1000)
    assert counts(summary["kernels"]) == {"chained": 20 * rounds, "loose": 20 * rounds}
    assert counts(summary["regions"]) == {"work": 40 * rounds}
    assert summary["complete"] and summary["graph"]["depth"] >= 20 and summary["edges"] >= 19 * rounds
    assert summary["warnings"][0].startswith("profiling was on for")
    assert not any("without a begin" in warning or "never finished" in warning for warning in summary["warnings"])


def test_a_run_that_stays_paused_says_so_and_stays_small(shell):
    summary = record(shell, "--paused", SWITCHING, "-", "outside", 100_000, 0)
    assert summary["tasks"] == 0 and summary["warnings"][0].startswith("profiling was on for 0 of")
    assert size_of(shell.directory / "t") < 5000


def test_switching_in_mid_task_invents_nothing(shell):
    summary = record(shell, "", BUILD / "tests/library/api", "flicker")
    assert summary["complete"] and 0 < summary["tasks"] <= 60_000 and counts(summary["kernels"]).keys() == {"short"}
    assert all(
        worker["executing_ns"] + worker["sleeping_ns"] <= worker["total_ns"] <= summary["wall_ns"]
        for worker in summary["workers"]
    )


@pytest.mark.parametrize(
    "options, regions", [("--skip loose,work", {}), ("--only chain*", {}), ("--only chained,w?rk", {"work": 4000})]
)
def test_a_filter_leaves_out_kernels_and_the_graph(shell, options, regions):
    summary = record(shell, options, SWITCHING, "-", "outside", 2000, 100)
    assert counts(summary["kernels"]) == {"chained": 2000} and counts(summary["regions"]) == regions
    assert (
        summary["edges"] is None and summary["graph"]["span_ns"] is None and "filter" in summary["graph"]["unavailable"]
    )
    assert summary["time"]["unknown_ns"] > 150 * MS


def test_a_filter_on_regions_keeps_the_graph_and_saves_room(shell):
    whole = record(shell, "", SWITCHING, "-", "outside", 5000, 20, name="whole")
    summary = record(shell, "--skip work", SWITCHING, "-", "outside", 5000, 20)
    assert summary["regions"] == [] and (summary["tasks"], summary["edges"]) == (whole["tasks"], whole["edges"])
    assert size_of(shell.directory / "t") < 0.95 * size_of(shell.directory / "whole")


def test_the_size_cap_holds_and_leaves_a_whole_start(shell):
    summary = record(shell, "--max-size 512K", SWITCHING, "-", "outside", 40_000, 10)
    assert 100_000 < size_of(shell.directory / "t") <= 512 * 1024
    assert not summary["complete"] and "size cap" in summary["warnings"][0]
    assert 1000 < summary["tasks"] < 80_000 and summary["graph"]["span_ns"] > 0


@pytest.mark.parametrize(
    "options, cause", [("--max-size 1K", "at least 64K"), ("--max-size 5Q", "not '5Q'"), ("--only a,,b", "empty name")]
)
def test_bad_options_are_refused(shell, options, cause):
    done = shell.taskscope("run", *options.split(), "--", "true")
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        [SWITCHING, "-", "outside", 200, 200],
        [BUILD / "examples/suite/tree-clang"],
        [BUILD / "examples/cholesky"],
        [STARPU_EXAMPLES / "cholesky_implicit", "-size", 960, "-nblocks", 10],
    ],
    ids=["libgomp", "libomp", "BLAS", "StarPU"],
)
def test_statistics_only_counts_what_a_full_trace_does(shell, command):
    full = record(shell, "", *command, name="full")
    summary = record(shell, "--statistics-only", *command)
    for part in ["kernels", "regions"]:
        assert {e["name"]: (e["count"], e["flops"]) for e in summary[part]} == {
            e["name"]: (e["count"], e["flops"]) for e in full[part]
        }
    assert sum(worker["tasks"] for worker in summary["workers"]) == summary["tasks"] == full["tasks"]
    executed_ns = sum(entry["total_ns"] for entry in summary["kernels"] + summary["parallel_regions"])
    assert sum(worker["executing_ns"] for worker in summary["workers"]) == pytest.approx(executed_ns, rel=0.01)
    assert all(
        kernel["min_ns"] <= kernel["p50_ns"] <= kernel["p99_ns"] <= kernel["max_ns"] for kernel in summary["kernels"]
    )
    assert summary["complete"] and summary["edges"] is None and "statistics only" in summary["graph"]["unavailable"]


def test_statistics_only_does_not_grow_with_the_run(shell):
    summary = record(shell, "--statistics-only", SWITCHING, "-", "outside", 300_000, 0)
    assert summary["tasks"] == 600_000 and size_of(shell.directory / "t") < 40_000


@pytest.mark.parametrize("options", [[], ["--statistics-only"]])
def test_top_follows_a_running_program_to_its_end(shell, options):
    running = shell.start(
        TASKSCOPE, "run", "-q", "-o", "t", *options, "--", SWITCHING, "-", "outside", 20, 100_000, **on_workers(2)
    )
    while not list(shell.directory.glob("t/*.tks")):
        time.sleep(0.01)
    top = shell.taskscope("top", "--json", "--interval", "300ms")
    running.communicate()
    decoder, text, looks = json.JSONDecoder(), top.stdout, []
    while text := text.lstrip():
        look, end = decoder.raw_decode(text)
        looks += look["processes"]
        text = text[end:]
    workers = [worker for look in looks for worker in look["workers"]]
    assert top.returncode == 0 and len(looks) > 3 and looks[-1]["ended"] and not looks[1]["ended"]
    assert (
        sum(worker["tasks"] for worker in workers) == 40
        and sum(worker["executing_ns"] for worker in workers) >= 3900 * MS
    )
    assert all(worker["executing_ns"] + worker["sleeping_ns"] <= worker["total_ns"] for worker in workers)
    assert any((worker["running"] or "").startswith("chained (switching.c:") for worker in workers)
    assert "chained (switching.c:" in shell.taskscope("top").stdout
