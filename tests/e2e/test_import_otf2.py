"""OTF2 gives the causes, path and findings that a run of our own would."""

import re
from collections import defaultdict

import pytest
from export_readers import tool
from otf2.enums import CollectiveOp, MetricMode, Paradigm, RegionRole, RmaSyncLevel, Type
from otf2_programs import NO_ROOT, job

US = 1000
MS = 1000 * US


def answer(shell):
    return shell.ask("summary", shell.directory / "run")


def finding_ids(summary):
    return [finding["id"] for finding in summary["findings"]]


def test_regions_with_a_tasks_role_are_tasks(shell, shared):
    summary = shell.ask("summary", shared / "cases/files/otf2_taskrole")
    (kernel,) = summary["kernels"]
    assert (kernel["count"], kernel["total_ns"], len(summary["workers"])) == (11, 900_100 * US, 2)


@pytest.mark.parametrize("name, oddities", [("otf2_skew", 1), ("otf2_noskew", 0)])
def test_a_little_skew_hides_no_wait(shell, shared, name, oddities):
    first, second = shell.ask("summary", shared / "cases/files" / name)["communication"]["ranks"]
    assert abs(second["caused_wait_ns"] - 999 * MS) <= 50 * US
    assert second["critical_path_ns"] > 999 * MS > 100 * first["critical_path_ns"]
    assert shell.ask("check", shared / "cases/files" / name)["oddities"] == oddities


def test_a_parallel_region_alone_makes_a_team(shell, shared):
    summary = shell.ask("summary", shared / "cases/files/otf2_omp")
    assert len(summary["workers"]) == 2 and finding_ids(summary) == ["unbalanced-loop"]
    assert summary["time"]["executing_ns"] == (99_990 + 999_990 + 2 * 10) * US


def test_nested_teams(shell, shared):
    summary = shell.ask("summary", shared / "cases/files/public/scorep_nested_openmp")
    assert len(summary["workers"]) == 6 and summary["time"]["unknown_ns"] == 0
    assert sorted((region["executions"], region["count"]) for region in summary["parallel_regions"]) == [(1, 2), (2, 6)]


def test_pops_efficiencies_are_those_of_otf2_prints_events(shell, shared):
    anchor = shared / "cases/files/public/scorep_hybrid_4x4/traces.otf2"
    useful, works, last, times = defaultdict(int), defaultdict(lambda: [False]), {}, []
    for kind, thread, time, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) +(.*)", tool("otf2-print", anchor), re.M):
        useful[thread] += (int(time) - last.get(thread, int(time))) * works[thread][-1]
        last[thread] = int(time)
        times.append(int(time))
        if kind in ("ENTER", "THREAD_FORK", "PROGRAM_BEGIN"):
            works[thread].append(kind != "THREAD_FORK" and not re.search('"MPI_|barrier', rest))
        elif kind in ("LEAVE", "THREAD_JOIN", "PROGRAM_END"):
            works[thread].pop()
    summary = shell.ask("summary", anchor)
    assert len(summary["workers"]) == len(useful) == 16
    most = max(useful.values())
    assert summary["efficiency"]["load_balance"] == pytest.approx(sum(useful.values()) / 16 / most, abs=1e-5)
    assert summary["efficiency"]["communication"] == pytest.approx(most / (max(times) - min(times)), abs=1e-5)
    assert summary["loops"][0]["count"] == 4000 and summary["healthy"]


def test_loops_are_told_apart_and_predicted(shell):
    def member(number, thread):
        run.loop(thread, 3, 2, 10_000, 10_001)
        run.loop(thread, 5, 10_002, 100_000 if number else 20_000, 100_001)

    with job(shell.directory / "run", threads=2) as run:
        run.parallel(0, 100_004, member)
    summary = answer(shell)
    loops = {loop["name"]: loop["imbalance_ns"] for loop in summary["loops"]}
    assert loops == {"!$omp for @a.c:3": 0, "!$omp for @a.c:5": pytest.approx(40 * MS, rel=1e-3)}
    assert finding_ids(summary) == ["unbalanced-loop"]
    (on_one,) = shell.ask("predict", "run", "--workers", 1)["scaling"]
    assert on_one["predicted_ns"] == pytest.approx(120 * MS, rel=0.01)


@pytest.mark.parametrize("with_events", [True, False])
def test_a_critical_section_is_a_lock(shell, with_events):
    def member(number, thread):
        acquired = 3 + number * 50_000
        with run.region(thread, "!$omp critical @a.c:4", 2, acquired + 49_999, RegionRole.CRITICAL):
            if with_events:
                thread.thread_acquire_lock(acquired, Paradigm.OPENMP, 7, number)
            run.call(thread, "!$omp critical sblock", acquired, acquired + 49_999, RegionRole.CRITICAL_SBLOCK)
            if with_events:
                thread.thread_release_lock(acquired + 49_999, Paradigm.OPENMP, 7, number)
        return acquired + 50_000

    with job(shell.directory / "run", threads=3) as run:
        run.parallel(0, 150_010, member)
    summary = answer(shell)
    (lock,) = summary["locks"]
    assert (lock["name"], lock["wait_ns"]) == ("!$omp critical @a.c:4", (50_001 + 100_001) * US)
    assert lock["held_ns"] == pytest.approx(150 * MS, rel=1e-3) and finding_ids(summary)[0] == "lock-contention"


def write_two_tasks(directory, second_begins):
    """The first thread creates both, and each thread runs one in the last barrier."""

    def member(number, thread):
        team, begin = run.teams[0], [10, second_begins][number]
        for task in (1, 2) if number == 0 else ():
            with run.region(thread, "!$omp create task", 2 * task, 2 * task + 1, RegionRole.TASK_CREATE):
                thread.thread_task_create(2 * task, team, 0, task)
        with run.region(thread, "!$omp implicit barrier", 6, second_begins + 1002, RegionRole.IMPLICIT_BARRIER):
            thread.thread_task_switch(begin, team, 0, number + 1)
            thread.metric(begin, operations, 500)
            with run.region(thread, "!$omp task @a.c:4", begin, begin + 1000, RegionRole.TASK):
                thread.metric(begin + 1000, operations, 500 + 3000 * (number + 1))
            thread.thread_task_complete(begin + 1000, team, 0, number + 1)
            thread.thread_task_switch(begin + 1000, team, number, 0)

    with job(directory, threads=2) as run:
        operations = run.define.metric("PAPI_DP_OPS", metric_mode=MetricMode.ACCUMULATED_START, value_type=Type.UINT64)
        run.parallel(0, second_begins + 1005, member)


def test_tasks_that_nothing_held_up_have_a_graph_and_their_counts(shell):
    write_two_tasks(shell.directory / "run", 11)
    summary = answer(shell)
    assert (summary["tasks"], summary["edges"], summary["kernels"][0]["flops"]) == (2, None, 9000)
    assert 1000 * US < summary["graph"]["span_ns"] < 1015 * US
    assert "ordered by their waits alone" in " ".join(summary["warnings"])


def test_a_task_that_waited_beside_an_idle_thread_shows_that_edges_are_missing(shell):
    write_two_tasks(shell.directory / "run", 1011)
    assert answer(shell)["graph"]["span_ns"] is None and "edges" in shell.ask("check", "run")["unobserved"]


def test_pthreads_are_workers(shell):
    with job(shell.directory / "run", threads=2) as run:
        (main, child), pthreads = run.threads, run.teams[0]
        with run.region(main, "main", 0, 9000):
            main.thread_create(1000, pthreads, 1)
            run.call(main, "pthread_cond_signal", 3000, 3001)
            with run.region(main, "pthread_join", 4000, 8010, RegionRole.THREAD_WAIT):
                main.thread_wait(8010, pthreads, 1)
        child.thread_begin(1010, pthreads, 1)
        run.call(child, "pthread_cond_wait", 1100, 3010)
        child.thread_end(8000, pthreads, 1)
    summary = answer(shell)
    assert len(summary["workers"]) == 2
    assert summary["graph"]["work_ns"] == (4000 + 990 + 90 + 4990) * US
    assert summary["graph"]["span_ns"] == (3000 + 4990 + 990) * US


@pytest.mark.parametrize("kind", ["scan", "alltoallv", "non-blocking", "fence"])
def test_each_kind_of_collective_blames_the_late_rank(shell, kind):
    with job(shell.directory / "run", ranks=2) as run:
        window = run.define.rma_win("window", run.world)
        for rank, begin in enumerate((90_000, 100)):
            (thread,) = run.writers[rank]
            with run.region(thread, "main", 0, 90_020 + rank * 10_000):
                if kind == "fence":
                    thread.rma_put(50, window, 1 - rank, 4096, 1)
                    with run.region(thread, "MPI_Win_fence", begin, 90_010):
                        thread.rma_collective_begin(begin)
                        thread.rma_op_complete_non_blocking(90_010, window, 1)
                        level = RmaSyncLevel.PROCESS
                        thread.rma_collective_end(90_010, CollectiveOp.BARRIER, level, window, NO_ROOT, 0, 0)
                elif kind == "non-blocking":
                    with run.region(thread, "MPI_Ibarrier", begin - 1, begin):
                        thread.non_blocking_collective_request(begin, 3)
                    with run.region(thread, "MPI_Wait", begin, 90_010):
                        thread.non_blocking_collective_complete(90_010, CollectiveOp.BARRIER, run.world, 0, 0, 0, 3)
                else:
                    run.collective(rank, f"MPI_{kind.title()}", getattr(CollectiveOp, kind.upper()), begin, 90_010)
    assert answer(shell)["communication"]["ranks"][0]["caused_wait_ns"] == pytest.approx(89_900 * US, abs=2 * US)
    arrows = shell.ask("sql", "run", "select sender, receiver, bytes, receive_ns from messages order by 1")["rows"]
    assert arrows == ([[0, 1, 4096, 90_010 * US], [1, 0, 4096, 90_010 * US]] if kind == "fence" else [])


def test_a_message_that_arrives_before_it_is_sent_moves_its_receiver(shell):
    with job(shell.directory / "run", ranks=2) as run:
        for (thread,) in run.writers:
            run.call(thread, "MPI_Init", 0, 10)
        run.message(0, 1, 500_000, 20, 499_900)
    assert answer(shell)["communication"]["ranks"][0]["caused_wait_ns"] == pytest.approx(499_880 * US, abs=2 * US)


def test_what_is_not_understood_is_counted_by_kind(shell):
    with job(shell.directory / "run") as run:
        size = run.define.parameter("size")
        for time in range(3):
            run.threads[0].parameter_string(time, size, "large")
    warnings = " ".join(answer(shell)["warnings"])
    assert "parameters of regions (3)" in warnings and "nothing in the trace is a task" in warnings
    assert "Nothing is lost or odd" not in shell.taskscope("check", "run").stdout
