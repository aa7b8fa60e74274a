"""Real jobs under both launchers, on loopback."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, TASKSCOPE
from jobs import both, launch, launch_team, record, traced
from launchers import LAUNCHERS
from test_starpu_mpi import ONE_WORKER, record_cholesky

PROGRAMS = BUILD / "tests" / "mpi"
GENERATE = BUILD / "bench" / "ranks" / "generate"
MS = 1_000_000


def messages(family, mode):
    return PROGRAMS / f"messages-{family}", mode


def waits(family, flaw):
    return BUILD / "examples" / "mpi" / f"waits-{family}", flaw


def traffic(job):
    return {(cell["from"], cell["to"]): cell["bytes"] for cell in job["traffic"]}


def calls(summary):
    return {region["name"]: region["count"] for region in summary["regions"]}


def assert_path_tiles_the_run(summary):
    parts = [time for name, time in summary["critical_path"].items() if name.endswith("_ns")]
    assert sum(parts) == summary["wall_ns"]
    assert sum(rank["critical_path_ns"] for rank in summary["communication"]["ranks"]) == summary["wall_ns"]


@both
@pytest.mark.parametrize(
    "mode, ranks", [("point-to-point", 3), ("communicators", 4), ("threads", 2), ("errors", 2), ("with-tasks", 2)]
)
def test_messages_and_bytes_equal_the_programs_own_count(shell, family, mode, ranks):
    run = record(shell, family, ranks, *messages(family, mode), OMP_WAIT_POLICY="passive")
    truth = sorted([int(word) for word in line.split()] for line in run.stdout.splitlines())
    assert [[rank["rank"], rank["sends"], rank["bytes_sent"]] for rank in run.job["ranks"]] == truth
    assert sum(rank["receives"] for rank in run.job["ranks"]) == run.summary["messages"] > 0
    assert (run.job["unmatched_sends"], run.job["unmatched_receives"], run.job["moved_receives"]) == (0, 0, 0)
    assert run.summary["complete"]
    assert run.summary["graph"]["span_ns"] <= run.summary["wall_ns"]
    assert_path_tiles_the_run(run.summary)


@both
def test_ranks_of_any_communicator_become_the_jobs(shell, family):
    expected = {}
    for rank in range(4):
        for peer, size in ((rank - 1) % 4, 4), ((rank + 2) % 4, 440), (rank ^ 1, 4000), ((rank + 1) % 4, 40016):
            expected[rank, peer] = expected.get((rank, peer), 0) + size
    assert traffic(record(shell, family, 4, *messages(family, "communicators")).job) == expected


@both
def test_collectives_are_counted_once_and_their_waits_blamed(shell, family):
    run = record(shell, family, 3, *messages(family, "collectives"))
    assert (run.summary["messages"], run.job["collectives"]) == (0, 12)
    assert calls(run.summary)["MPI_Bcast"] == 3
    assert [rank["collective_wait_ns"] > 200 * MS for rank in run.job["ranks"][1:]] == [True, True]


@both
def test_waits_in_probes_and_polls_and_across_communicators(shell, family):
    run = record(shell, family, 2, *messages(family, "hidden-waits"))
    receiver = run.job["ranks"][1]
    assert 350 * MS < receiver["late_sender_ns"] <= receiver["time"]["communication_ns"]
    [polls] = [region for region in run.summary["regions"] if region["name"] == "MPI_Test (in a row)"]
    assert polls["count"] < 1000 and polls["total_ns"] > 20 * MS


@both
@pytest.mark.parametrize("binding", ["MPIF_H", "MPI", "MPI_F08"])
def test_fortran(shell, family, binding):
    run = record(shell, family, 2, PROGRAMS / f"ring-{binding}-{family}")
    assert run.stdout.split() == ["3"]
    assert traffic(run.job) == {(0, 1): 120, (1, 0): 120}
    assert (run.summary["messages"], run.job["collectives"], run.summary["warnings"]) == (6, 1, [])


@both
def test_the_programs_own_pmpi_tool_still_runs(shell, family):
    run = record(shell, family, 2, PROGRAMS / f"own_tool-{family}")
    assert (run.stdout.split(), calls(run.summary)["MPI_Barrier"]) == (["3", "3"], 6)


def test_an_unknown_mpi_is_left_alone(shell):
    run = shell.record(PROGRAMS / "on_strange_mpi")
    assert run.stdout == f"1 2 3 4 5 6 7 8 9 10 11 {1 << 40}\n"
    assert run.summary["messages"] is None
    assert any(
        "no adapter for the program's MPI" in text and "libmpi.so.99" in text for text in run.summary["warnings"]
    )


def test_taskscope_itself_needs_no_mpi_library(shell):
    for binary in TASKSCOPE, BUILD / "lib" / "libtaskscope-mpi.so", BUILD / "lib" / "libtaskscope-mpi-openmpi.so":
        assert not re.search(r"libmpi", shell.call("ldd", binary).stdout)


@both
@pytest.mark.parametrize("flaw", ["late-sender", "late-receiver", "rank-imbalance", "collective-waits"])
def test_a_planted_flaw_is_the_top_finding(shell, family, flaw):
    assert record(shell, family, 2, *waits(family, flaw)).summary["findings"][0]["id"] == flaw


def test_the_path_follows_a_late_sender_and_the_mended_twin_is_clean(shell):
    run = record(shell, "mpich", 2, *waits("mpich", "late-sender"))
    assert run.summary["findings"][0]["title"] == "Rank 0 is a late sender"
    sender, receiver = run.job["ranks"]
    assert sender["critical_path_ns"] > 550 * MS < run.summary["graph"]["span_ns"]
    assert receiver["time"]["communication_ns"] >= receiver["late_sender_ns"] > 350 * MS
    shutil.rmtree(shell.directory / "T")
    mended = record(shell, "mpich", 2, *waits("mpich", "mended"))
    assert mended.job["late_sender_ns"] < run.job["late_sender_ns"] / 3


@both
def test_one_trace_and_one_summary_without_a_name(shell, family):
    for runs in (1, 2):
        done = launch(shell, family, (3, *traced(*messages(family, "ring"), options=())))
        assert (done.returncode, done.stderr.count("Trace: job-"), done.stderr.count("on 3 ranks")) == (0, 1, 1)
        assert len(list(shell.directory.iterdir())) == runs
    for trace in shell.directory.iterdir():
        assert [path.suffix for path in trace.iterdir()] == [".tks"] * 3


@both
def test_another_jobs_directory_is_refused(shell, family):
    record(shell, family, 2, *messages(family, "ring"))
    before = {path: path.read_bytes() for path in (shell.directory / "T").iterdir()}
    done = launch(shell, family, (2, *traced(*messages(family, "ring"))))
    assert done.returncode != 0 and "T already exists and is not this job's" in done.stderr
    assert {path: path.read_bytes() for path in (shell.directory / "T").iterdir()} == before


def test_srun_ranks_join_by_job_and_step(shell):
    def start(step, rank, *options):
        names = {"SLURM_JOB_ID": 42, "SLURM_STEP_ID": step, "SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": rank}
        return shell.start(*traced("cat", options=options), **names)

    first = start(0, 0)
    while not list(shell.directory.glob("*/.job-42.0/began/0")):
        assert first.poll() is None
    intruder = start(1, 1, "-o", "job-42.0.taskscope")
    assert "is not this job's" in intruder.communicate("")[1]
    errors = start(0, 1).communicate("")[1] + first.communicate("")[1]
    assert errors.count("Trace: job-42.0.taskscope") == 1
    assert [process["rank"] for process in shell.ask("summary")["processes"]] == [0, 1]


def ranks_in(shell, trace):
    return [process["rank"] for process in shell.ask("summary", trace)["processes"]]


def test_ranks_that_mpich_reaches_through_a_port(shell):
    done = shell.call(*LAUNCHERS["mpich"], "-pmi-port", "-np", 2, *traced(*messages("mpich", "ring")))
    assert done.returncode == 0 and ranks_in(shell, "T") == [0, 1] and shell.ask("summary", "T")["messages"] == 400


@pytest.mark.parametrize(
    "rank_variable, others",
    [
        ("PMI_RANK", {"PMI_SIZE": 2, "MPI_LOCALRANKID": 0, "I_MPI_HYDRA_UUID": "0a1b-2c3d"}),
        ("PALS_RANKID", {"PALS_APID": "0a1b-2c3d"}),
        ("NEW_LAUNCHER_RANK", {}),
    ],
    ids=["Intel MPI", "Cray PALS", "unknown"],
)
def test_ranks_join_by_the_variables_of_their_launcher(shell, rank_variable, others):
    for rank in (0, 1):
        assert shell.call(*traced("echo", "ran"), **others, **{rank_variable: rank}).stdout == "ran\n"
    assert ranks_in(shell, "T") == [0, 1]


@both
def test_messages_after_an_error_handler_has_thrown(shell, family):
    run = record(shell, family, 2, PROGRAMS / f"throwing_handler-{family}")
    assert run.stdout.count("caught") == 2 and (run.summary["messages"], run.job["unmatched_sends"]) == (10, 0)


@pytest.mark.parametrize("place", ["the same disk", "another disk"])
def test_spooled_files_move_to_the_trace(shell, place):
    spool = shell.directory / "spool" if place == "the same disk" else Path(f"/dev/shm/taskscope-test-{os.getpid()}")
    program = " ".join(str(word) for word in messages("mpich", "ring"))
    command = traced("sh", "-c", f"{program} && echo {spool}/*/*.tks", options=("-o", "T", "--spool", spool))
    done = launch(shell, "mpich", (2, *command))
    left = list(spool.iterdir())
    shutil.rmtree(spool)
    assert (done.returncode, left) == (0, []) and f"{spool}/taskscope-" in done.stdout
    assert shell.ask("summary", "T")["messages"] == 400


@both
def test_tracing_some_ranks_neither_hangs_nor_hides_it(shell, family):
    program = messages(family, "communicators")
    done = launch(shell, family, (1, *traced(*program)), (2, *program), (1, *traced(*program)))
    assert (done.returncode, len(done.stdout.splitlines()), done.stderr.count("Trace: T")) == (0, 4, 1)
    summary = shell.ask("summary", "T")
    assert not summary["complete"] and "no readable file of ranks 1-2 of 4" in summary["warnings"][0]
    assert (summary["messages"], summary["communication"]["unmatched_sends"]) == (14, 10)


@both
def test_a_rank_that_died_is_named_and_the_rest_analysed(shell, family):
    assert launch(shell, family, (3, *traced(*messages(family, "dies")))).returncode != 0
    summary = shell.ask("summary", "T")
    assert not summary["complete"] and summary["messages"] == 600
    assert any(re.search(r"rank 1: .*killed by signal 9", text) for text in summary["warnings"])


def test_unmatched_messages_are_counted(shell):
    run = record(shell, "openmpi", 2, *messages("openmpi", "never-received"))
    assert (run.summary["messages"], run.job["unmatched_sends"], run.job["unmatched_receives"]) == (3, 1, 0)
    assert "1 send and 0 receives found no match" in run.summary["warnings"][0]


def test_two_jobs_in_one_trace_are_not_matched_with_each_other(shell):
    job = " ".join(str(word) for word in (*LAUNCHERS["mpich"], "-np", 2, *messages("mpich", "ring")))
    summary = shell.record("sh", "-c", f"{job} && {job}").summary
    assert summary["messages"] == 800 and "more than one job" in summary["communication"]["unavailable"]
    assert summary["communication"]["late_sender_ns"] is None is summary["critical_path"]


@pytest.mark.parametrize("arguments", [[], ["blocking"]])
def test_starpus_path_crosses_ranks_to_a_late_sender(shell, arguments):
    run = record(shell, "openmpi", 2, PROGRAMS / "starpu_relay", *arguments, **ONE_WORKER)
    summary = run.summary
    assert (summary["tasks"], summary["messages"], summary["edges"], summary["graph"]["depth"]) == (20, 10, 19, 11)
    kernels = {kernel["name"]: kernel for kernel in summary["kernels"]}
    on_path_ns = {name: kernel["critical_path_share"] * summary["wall_ns"] for name, kernel in kernels.items()}
    assert on_path_ns["produce"] == pytest.approx(kernels["produce"]["total_ns"]) and on_path_ns["consume"] > 0
    assert summary["graph"]["task_span_ns"] > kernels["produce"]["total_ns"]
    assert run.job["ranks"][1]["late_sender_ns"] > 300 * MS
    assert "rank-imbalance" in [finding["id"] for finding in summary["findings"]]
    faster = shell.ask("predict", "T", "--speedup", "produce=2")
    saved_ns = faster["observed_ns"] - faster["predicted_ns"]
    assert saved_ns == pytest.approx(kernels["produce"]["total_ns"] / 2, rel=0.2)
    if not arguments:
        assert run.job["ranks"][1]["time"]["communication_ns"] > 300 * MS
        assert "for a message" in shell.ask("why", "T", "consume#1", "--process", 1)["verdict"]
    (message,) = shell.ask("why", "T", "consume#3", "--process", 1)["messages"]
    assert (message["rank"], message["tag"], message["bytes"]) == (0, 5, 4)
    assert message["producers"] == [{"task": 3, "name": "produce#3"}]


def test_a_time_namespace_is_recovered_within_the_stated_uncertainty(shell):
    program = traced(*messages("openmpi", "ring"))
    shifted = ["unshare", *([] if os.geteuid() == 0 else ["--map-current-user"]), "--time", "--fork", "--monotonic", 7]
    assert launch(shell, "openmpi", (1, *program), (1, *shifted, *program)).returncode == 0
    job = shell.ask("summary", "T")["communication"]
    [clock] = job["clocks"]
    assert abs(clock["offset_ns"] + 7000 * MS) <= clock["uncertainty_ns"] < 10 * MS
    assert job["moved_receives"] == 0


def generate(shell, ranks, events, hosts=1):
    return json.loads(shell.call(GENERATE, "T", ranks, events, hosts).stdout)


def test_a_generated_job_gives_its_generators_numbers(shell):
    truth = generate(shell, 200, 200_000)
    summary = shell.ask("summary", "T")
    found = {**summary, **summary["communication"]}
    assert {name: found.get(name, truth["events"]) for name in truth} == truth
    assert (found["ranks_per_row"], sum(cell["messages"] for cell in found["traffic"])) == (2, truth["messages"])
    assert summary["critical_path"]["rank_changes"] > truth["collectives"] / 2
    assert_path_tiles_the_run(summary)


def test_offset_and_drift_are_recovered_within_the_stated_uncertainty(shell):
    truth = generate(shell, 12, 500_000, hosts=4)
    summary = shell.ask("summary", "T")
    job = summary["communication"]
    assert (len(job["clocks"]), job["moved_receives"]) == (3, 0)
    for host, clock in enumerate(job["clocks"], 1):
        error_at_start = clock["offset_ns"] + host * 1000 * MS
        error_at_end = error_at_start + (clock["drift_ppm"] + 20 * host) * 1e-6 * truth["wall_ns"]
        assert max(abs(error_at_start), abs(error_at_end)) <= clock["uncertainty_ns"] < 10_000
    assert job["late_sender_ns"] == pytest.approx(truth["late_sender_ns"], rel=0.02)
    assert any("on 4 clocks" in text for text in summary["warnings"])


@both
@pytest.mark.parametrize(
    "hosts, selection", [(1, []), (3, []), (1, ["--from", "20ms", "--to", "50ms", "--process", "1-6"])]
)
def test_any_team_gives_the_same_summary(shell, family, hosts, selection):
    generate(shell, 9, 30_000, hosts)
    alone = shell.ask("summary", "T", "--rank-by-rank", *selection)
    for size in (1, 2, 4):
        done = launch_team(shell, family, size, "T", "--json", *selection)
        assert done.returncode == 0 and json.loads(done.stdout) == alone, done.stderr
    assert alone["graph"]["span_ns"] > 0 and shell.ask("summary", "T", *selection) == alone


def test_rank_by_rank_agrees_on_a_real_run(shell):
    whole = record_cholesky(shell).summary
    assert shell.ask("summary", "T", "--rank-by-rank") == whole


def test_a_team_reports_bad_input_once_and_ends(shell):
    done = launch_team(shell, "openmpi", 2, "absent")
    assert done.returncode == 1 and done.stderr.count("cannot read absent") == 1


def test_a_choice_of_ranks_and_a_missing_file(shell):
    truth = generate(shell, 6, 6_000)
    chosen = shell.ask("summary", "T", "--process", "0,2-3")
    assert [process["rank"] for process in chosen["processes"]] == [0, 2, 3]
    assert (chosen["messages"], chosen["communication"]["unmatched_sends"]) == (truth["messages"] // 2, 0)
    assert shell.taskscope("summary", "T", "--process", "3-1").returncode == 2
    next((shell.directory / "T").glob("*-3.tks")).unlink()
    summary = shell.ask("summary", "T")
    assert "no readable file of rank 2 of 6" in summary["warnings"][0]
    assert summary["communication"]["unmatched_receives"] == truth["collectives"]
    assert summary["tasks"] == truth["tasks"] * 5 // 6
