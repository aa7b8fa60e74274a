"""The range of a prediction, loops on other counts, and what is learnt from several runs."""

import pytest
from harness import BUILD, ROOT, on_workers

SCALING = BUILD / "tests/series/scaling"
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
MS = 1_000_000


def fastest(shell, *command, **settings):
    return min((shell.record(*command, **settings) for _ in range(2)), key=lambda run: run.summary["wall_ns"])


@pytest.mark.parametrize(
    "case, size, workers, ms", [("iterations", 5, 4, 80), ("iterations", 4, 16, 40), ("master", 16, 16, 210)]
)
def test_a_loop_divides_by_its_iterations(shell, case, size, workers, ms):
    run = fastest(shell, f"{SCALING}-clang", case, size, **on_workers(1))
    assert shell.ask("predict", run.trace, "--workers", workers)["predicted_ns"] == pytest.approx(ms * MS, abs=15 * MS)


@pytest.mark.parametrize("case, size, ms", [("iterations", 4, 40), ("master", 16, 210)])
def test_where_gcc_hides_the_iterations_the_range_holds_the_time_and_says_why(shell, case, size, ms):
    answer = shell.ask("predict", shell.record(SCALING, case, size, **on_workers(1)).trace, "--workers", 16)
    assert answer["low_ns"] < ms * MS < answer["high_ns"]
    assert answer["assumptions"][0]["id"] == "loop-division" and "inlined" in answer["limited_by"]


@pytest.mark.parametrize("schedule, ms", [("static", 72), ("dynamic", 48)])
def test_a_static_loop_keeps_its_imbalance(shell, schedule, ms):
    run = fastest(shell, SCALING, "skewed", 32, OMP_SCHEDULE=schedule, **on_workers(2))
    assert shell.ask("predict", run.trace, "--workers", 4)["predicted_ns"] == pytest.approx(ms * MS, abs=10 * MS)


def test_the_range_of_a_program_that_computes_widens_with_distance(shell):
    trace = shell.record(SCALING, "computing", 64, **on_workers(1)).trace
    rows = shell.ask("predict", trace, "--workers", "1,2,16")["scaling"]
    widths = [row["high_ns"] / row["predicted_ns"] for row in rows]
    assert 1 < widths[0] < widths[1] < widths[2]
    text = shell.taskscope("predict", trace, "--workers", 16).stdout
    assert "If all work keeps its speed" in text and "The main unknown is" in text


def test_a_probe_is_kept_with_the_trace_and_costs_the_run_no_time(shell):
    assert shell.taskscope("run", "-q", "--probe", "-o", "t", "--", SCALING, "even", 1, **on_workers(2)).returncode == 0
    assert any("probe" in note for note in shell.ask("predict", "t", "--workers", 4)["notes"])
    assert shell.ask("summary", "t")["wall_ns"] < 150 * MS


def test_the_slowdown_of_a_tiny_region_is_not_taken_for_that_of_the_serial_code(shell):
    """BOTS strassen on 16 cores. Its region takes 4 us on one thread and 2 ms on all, and its set-up is long."""
    stored = ROOT / "tests/traces/strassen"
    answer = shell.ask("predict", stored / "1.tks", stored / "smaller", "--workers", 16)
    assert answer["fit"]["runs"] == 2
    assert answer["predicted_ns"] == pytest.approx(shell.ask("summary", stored / "16.tks")["wall_ns"], rel=0.2)


def test_slowdowns_are_carried_over_from_a_smaller_input(shell):
    done = shell.taskscope("sweep", "--workers", "1,2,4", "-o", "small", "--", SCALING, "inflating", 12, **PASSIVE)
    assert done.returncode == 0
    large = fastest(shell, SCALING, "inflating", 48, **on_workers(1)).trace
    assert shell.ask("predict", large, "--workers", 4)["predicted_ns"] < 95 * MS
    answer = shell.ask("predict", large, "small", "--workers", "4,8")
    measured, beyond = answer["scaling"]
    assert measured["predicted_ns"] == pytest.approx(148 * MS, rel=0.15)
    assert beyond["low_ns"] < 130 * MS < beyond["high_ns"]
    assert answer["fit"]["workers"] == [1, 2, 4] and not answer["fit"]["same_input"]


def test_measured_counts_are_predicted_as_they_were_measured(shell):
    runs = [shell.record(SCALING, "inflating", **on_workers(count)) for count in (1, 2, 4)]
    answer = shell.ask("predict", *(run.trace for run in runs), "--workers", "1,2,4")
    walls = [run.summary["wall_ns"] for run in runs]
    assert [row["predicted_ns"] for row in answer["scaling"]] == pytest.approx(walls, rel=0.01)


def test_runs_that_tell_nothing_are_said_to(shell):
    traces = [shell.record(SCALING, "even", size, **on_workers(size)).trace for size in (1, 2)]
    other = shell.record(SCALING, "inflating", 4, **on_workers(2)).trace
    answer = shell.ask("predict", other, *traces, "--workers", 4)
    assert answer["fit"] is None and "nothing was learnt" in answer["notes"][1]
