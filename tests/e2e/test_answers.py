"""Findings, windows, why, predict, diff and gate, on real runs."""

import json
import os
import re
from pathlib import Path

import pytest
from flaws import planted_flaws
from harness import BUILD, ROOT, TASKSCOPE, on_workers

FLAWS = BUILD / "examples/flaws"
SUITE = BUILD / "examples/suite"
MS = 1_000_000


def busy_ticks():
    """Of the whole machine, and of the processes that we have waited for."""
    user, nice, system, _, _, _, _, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return user + nice + system + stolen, sum(os.times()[:4]) * os.sysconf("SC_CLK_TCK")


def record_undisturbed(shell, *command, **settings):
    """Other work on the machine puts real flaws into a run. This goes by that work alone, never by the findings."""
    runs = []
    while len(runs) < 6 and all(foreign > 2 for foreign, _ in runs):
        before = busy_ticks()
        run = shell.record(*command, **settings)
        machine, ours = (now - then for now, then in zip(busy_ticks(), before))
        runs.append((machine - ours, run))
    return min(runs, key=lambda entry: entry[0])[1]


@pytest.mark.parametrize("flaw", planted_flaws(), ids=lambda flaw: f"{flaw.program}-{flaw.runtime}")
def test_the_planted_flaw_ranks_first_and_its_twin_is_clear(shell, flaw):
    def found(*arguments):
        run = record_undisturbed(shell, *flaw.command, *arguments, **flaw.settings)
        ids = [finding["id"] for finding in run.summary["findings"]]
        # If the machine is never quiet, that is rightly named first.
        return [name for name in ids if name == flaw.finding or name != "oversubscription"]

    assert found()[:1] == [flaw.finding]
    assert flaw.finding not in found("mended")


def test_a_drainer_that_shares_the_only_core_is_named_in_a_warning(shell):
    core = min(os.sched_getaffinity(0))
    command = ["taskset", "--cpu-list", core, TASKSCOPE, "run", "--", BUILD / "bench/scale/shapes", "flat", 2_000_000]
    assert shell.call(*command).returncode == 0
    assert any("writing the trace took up to" in warning for warning in shell.ask("summary")["warnings"])


def test_spinning_threads_on_one_core_are_told_of_their_binding(shell):
    core = min(os.sched_getaffinity(0))
    settings = {"GOMP_CPU_AFFINITY": f"{core} {core}", "OMP_WAIT_POLICY": "active"}
    first = shell.record(BUILD / "tests/programs/succession", "empty", **settings).summary["findings"][0]
    assert first["id"] == "oversubscription" and "bound to 1 core" in first["evidence"]


SHORT_LOOPS = """#include <omp.h>
int main(void) {
    for (const double until = omp_get_wtime() + 1.5; omp_get_wtime() < until;) {
#pragma omp parallel for
        for (int i = 0; i < 2; i++)
            for (volatile int step = 0; step < 5000; step++) {}
    }
}
"""


def test_a_spinning_team_is_told_of_other_processes_on_its_cores(shell):
    assert shell.call("cc", "-O1", "-fopenmp", "-xc", "-", stdin=SHORT_LOOPS).returncode == 0
    cores = sorted(os.sched_getaffinity(0))[:2]
    rivals = [shell.start("taskset", "-c", core, "sh", "-c", "while :; do :; done") for core in cores * 2]
    try:
        placed = {"GOMP_CPU_AFFINITY": f"{cores[0]} {cores[1]}", "OMP_NUM_THREADS": 2}
        first = shell.record("./a.out", **placed).summary["findings"][0]
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert first["id"] == "oversubscription" and "other processes" in first["evidence"]


def test_a_finding_has_its_line_action_and_gain(shell):
    run = shell.record(FLAWS / "slow_submission", **on_workers(8))
    finding = run.summary["findings"][0]
    assert finding["source"].startswith("slow_submission.c:") and finding["source"] in finding["text"]
    assert (
        finding["action"]
        and 0 < finding["gain_low_ns"] <= finding["gain_ns"] <= finding["gain_high_ns"] < run.summary["wall_ns"]
    )
    assert max(run.summary["time"], key=run.summary["time"].get) == "submission_ns"
    assert len(run.stderr.splitlines()) <= 40


def test_a_healthy_run_is_told_which_kernel_to_speed_up(shell):
    source = """#include "work.h"
static void solve(void) {
#pragma omp task
    compute_for(5000);
}
int main(void) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 100; i++) solve();
}
"""
    shell.build("gcc", "-g", "-fopenmp", f"-I{ROOT}/examples", "-xc", "-", stdin=source)
    summary = record_undisturbed(shell, "./a.out", **on_workers(1)).summary
    assert summary["healthy"] and "healthy" in summary["verdict"] and "speed up solve" in summary["verdict"]


def test_a_run_that_sleeps_is_not_healthy(shell):
    summary = shell.record(FLAWS / "slow_worker", "mended", **on_workers(2)).summary
    assert not summary["healthy"] and "healthy" not in summary["verdict"]


def test_a_program_without_tasks_never_reads_the_word(shell):
    run = shell.record(FLAWS / "unbalanced_loop", **on_workers(4))
    text = shell.taskscope("summary", "--all", run.trace).stdout + shell.taskscope("predict", "--workers", 8).stdout
    assert "unbalanced" in text and not re.search(r"\btasks?\b", text, re.IGNORECASE)


def test_windows(shell):
    whole = shell.record(SUITE / "phases", **on_workers(8)).summary
    assert [phase["tasks"] for phase in whole["phases"]] == [16, 32, 48]
    second = whole["phases"][1]
    by_phase = shell.ask("summary", "--phase", 2)
    by_time = shell.ask("summary", "--from", f"{second['begin_ns']}ns", "--to", f"{second['end_ns']}ns")
    assert (by_phase["tasks"], by_phase["wall_ns"]) == (32, second["end_ns"] - second["begin_ns"])
    assert by_phase["time"] == by_time["time"] and by_phase["time"]["serial_ns"] == 0
    assert shell.ask("predict", "--phase", 2)["observed_ns"] == by_phase["wall_ns"]
    assert shell.ask("summary", "--phase", "2-3")["tasks"] == 80
    assert "has 3 phases" in shell.taskscope("summary", "--phase", 4).stderr
    assert "nothing of the run" in shell.taskscope("summary", "--from", "1000s").stderr


def test_a_region_is_a_window(shell):
    shell.record(BUILD / "tests/programs/annotated", "work", 0, 0)
    assert [(kernel["name"], kernel["count"]) for kernel in shell.ask("summary", "--region", "solve")["kernels"]] == [
        ("work", 3)
    ]
    assert "near matches: solve" in shell.taskscope("summary", "--region", "sovle").stderr


def test_counts_over_time_add_up_to_the_totals(shell):
    summary = shell.record(SUITE / "wavefront", 4, **on_workers(2)).summary
    series = shell.ask("summary", "--bins", 20)["over_time"]
    assert sum(series["executing"]) * series["duration_ns"] / 20 == pytest.approx(
        summary["time"]["executing_ns"], rel=0.01
    )
    assert sum(series["ready"]) == pytest.approx(
        sum(sum(worker["ready"]) for worker in series["ready_by_worker"]), abs=0.1
    )
    assert (
        all(ready <= submitted for ready, submitted in zip(series["ready"], series["submitted"]))
        and max(series["ready"]) > 1
    )


@pytest.mark.parametrize(
    "program, workers, task, reason",
    [
        (FLAWS / "slow_submission", 8, "solve#50", "submission"),
        (FLAWS / "critical_path", 8, "panel#20", "predecessor"),
        (SUITE / "phases", 2, "last", "busy worker"),
    ],
)
def test_why_names_the_longest_wait(shell, program, workers, task, reason):
    shell.record(program, **on_workers(workers))
    answer = shell.ask("why", task)
    waits = answer["waits"]
    assert max(waits, key=lambda wait: wait["duration_ns"])["for"] == reason
    assert waits[0]["begin_ns"] + sum(wait["duration_ns"] for wait in waits) == answer["begin_ns"]
    assert shell.ask("why", answer["task"]) == answer


def test_why_sees_a_transfer(shell):
    shell.record(FLAWS / "starpu_exposed_transfers", STARPU_OPENCL_ON_CPUS=1, STARPU_NCPU=1)
    assert "transfer" in [wait["for"] for wait in shell.ask("why", "on_device#5")["waits"]]


def test_unknown_names_list_near_matches(shell):
    shell.record(SUITE / "cholesky", 10, **on_workers(8))
    for words in (["why", "gemn#1"], ["predict", "--speedup", "gemn=2"]):
        done = shell.taskscope(*words)
        assert done.returncode == 1 and "near matches: gemm (" in done.stderr
    assert "84 calls" in shell.taskscope("why", "gemm#85").stderr


@pytest.mark.parametrize("suffix", ["", "-clang"])
@pytest.mark.parametrize("program", ["wavefront", "tree", "conjugate_gradient"])
def test_predictions_keep_to_their_bounds_and_scale(shell, program, suffix):
    summary = shell.record(SUITE / f"{program}{suffix}", **on_workers(1)).summary
    one, two, many = shell.ask("predict", "--workers", "1,2,1000")["scaling"]
    assert one["predicted_ns"] == pytest.approx(summary["wall_ns"])
    assert 0.5 * summary["wall_ns"] <= two["predicted_ns"] <= 0.6 * summary["wall_ns"]
    assert many["bound_ns"] <= many["low_ns"] <= many["predicted_ns"] < 0.2 * summary["wall_ns"]
    hidden = many["assumptions"][0]["id"] == "loop-division"
    assert hidden == (program + suffix == "conjugate_gradient")
    assert many["predicted_ns"] <= many["high_ns"] < (0.35 if hidden else 0.2) * summary["wall_ns"]


def test_diff_splits_the_change(shell):
    slow = shell.record(SUITE / "cholesky", 1, **on_workers(4)).trace
    fast = shell.record(SUITE / "cholesky", 3, **on_workers(4)).trace
    other = shell.record(SUITE / "lu", 3, **on_workers(8)).trace
    diff = shell.ask("diff", slow, fast)
    assert sum(cause["change_ns"] for cause in diff["causes"]) == diff["change_ns"] < 0
    assert diff["kernels"][0]["name"].startswith("gemm") and diff["kernels"][0]["change_ns"] < -50 * MS
    assert shell.taskscope("diff", "--same-graph", slow, fast).returncode == 0
    assert shell.taskscope("diff", "--same-graph", slow, other).returncode == 3
    workers, unmatched = shell.ask("diff", slow, other)["warnings"]
    assert workers == "the runs have 4 and 8 workers" and unmatched.startswith("3 kernels ran on one side only")


@pytest.mark.parametrize("a, b, status, verdict", [(2, 8, 0, "pass"), (8, 2, 3, "regression")])
def test_the_gate_answers_by_exit_code(shell, a, b, status, verdict):
    done = shell.taskscope(
        "gate", "--pairs", 5, "--json", f"{SUITE}/wavefront {a}", f"{SUITE}/wavefront {b}", **on_workers(8)
    )
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (status, verdict)
    assert list(shell.directory.iterdir()) == []


def test_the_gate_is_inconclusive_on_wildly_varying_traces(shell):
    traces = [shell.record("sleep", seconds).trace for seconds in (0.01, 0.02, 0.04, 0.08, 0.16)]
    assert shell.taskscope("gate", "--a-traces", *traces, "--b-traces", *traces).returncode == 4


@pytest.mark.parametrize(
    "b, objection", [("OMP_NUM_THREADS=4 {} 50", "2 and 4 workers"), ("{} 50; exit 9", "exited with 9")]
)
def test_the_gate_refuses_what_it_cannot_compare(shell, b, objection):
    program = SUITE / "wavefront"
    done = shell.taskscope("gate", f"{program} 50", b.format(program), **on_workers(2))
    assert done.returncode == 1 and objection in done.stderr
