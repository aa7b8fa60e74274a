"""What follows one another is ordered, and counted once."""

from harness import BUILD

PROGRAM = BUILD / "tests/programs/succession"
MS = 1_000_000


def test_the_programs_of_a_script_are_not_added_up(shell):
    run = shell.record("sh", "-c", f"{PROGRAM} team; " * 3, OMP_WAIT_POLICY="passive")
    assert "on 2 workers" in run.stderr
    assert 300 * MS <= run.summary["graph"]["span_ns"] <= run.summary["graph"]["bound_ns"] <= run.summary["wall_ns"]
    assert shell.ask("predict", "--workers", 4)["predicted_ns"] < run.summary["wall_ns"] - 100 * MS


def test_programs_that_run_side_by_side_are(shell):
    run = shell.record("sh", "-c", f"{PROGRAM} team & {PROGRAM} team; wait", OMP_WAIT_POLICY="passive")
    assert "on 4 workers" in run.stderr


def test_teams_of_successive_threads_are_one_path(shell):
    run = shell.record(PROGRAM, "threads", OMP_WAIT_POLICY="passive")
    assert run.summary["graph"]["task_span_ns"] >= 400 * MS and "on 2 workers" in run.stderr


def test_teams_of_changing_size_reuse_their_workers(shell):
    assert len(shell.record(PROGRAM, "sizes", OMP_WAIT_POLICY="passive").summary["workers"]) == 4


def test_a_recursive_region_counts_once_and_has_self_time(shell):
    summary = shell.record(PROGRAM, "recursion").summary
    descend, leaf = summary["regions"]
    assert descend["count"] == 3 and 80 * MS <= descend["total_ns"] == descend["max_ns"] <= summary["wall_ns"]
    assert descend["min_ns"] < descend["mean_ns"] < descend["max_ns"]
    assert descend["self_ns"] == descend["total_ns"] - leaf["total_ns"]


def test_so_it_does_in_totals(shell):
    shell.taskscope("run", "--statistics-only", "--", PROGRAM, "recursion")
    descend = shell.ask("summary")["regions"][0]
    assert descend["min_ns"] < descend["mean_ns"] < descend["max_ns"] == descend["total_ns"]


def test_iterations_need_no_tasks(shell):
    iterations = shell.record(PROGRAM, "iterations").summary["iterations"]
    assert [span["iteration"] for span in iterations] == [0, 1, 2]
    assert all(span["end_ns"] - span["begin_ns"] >= 20 * MS for span in iterations)
