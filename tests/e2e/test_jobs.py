"""What a job's ranks wait for, whose fault that is, and what a change would gain."""

import json
import os
import signal

import pytest
from harness import BUILD
from jobs import both, record, traced
from launchers import LAUNCHERS

MS = 1_000_000
STEP = 400 * MS


def waiting(family, mode):
    return BUILD / "tests/mpi" / f"waiting-{family}", mode


@both
@pytest.mark.parametrize(
    "mode",
    ["neighbours", "scan", "allgatherv", "scatterv", "alltoallv", "iexscan"]
    + ["napping-poll", "restless-poll", "get-status"],
)
def test_every_collective_and_message_orders_the_ranks(shell, family, mode):
    run = record(shell, family, 2, *waiting(family, mode))
    first, second = run.job["ranks"]
    assert 2 * STEP <= run.summary["graph"]["span_ns"] <= run.summary["wall_ns"]
    assert second["time"]["communication_ns"] > 0.7 * STEP < first["caused_wait_ns"]
    assert run.summary["replay_error"] < 0.05


@both
@pytest.mark.parametrize("mode", ["detach", "window-test"])
def test_waits_that_complete_no_request_are_communication(shell, family, mode):
    assert record(shell, family, 2, *waiting(family, mode)).job["ranks"][1]["time"]["communication_ns"] > 0.7 * STEP


@both
def test_a_local_flush_is_a_call(shell, family):
    regions = record(shell, family, 2, *waiting(family, "flush-local")).summary["regions"]
    assert {region["name"]: region["count"] for region in regions}["MPI_Win_flush_local"] == 2


@pytest.mark.parametrize("family, mode", [("mpich", "duplicate"), ("mpich", "truncated"), ("openmpi", "truncated")])
def test_messages_keep_their_partners(shell, family, mode):
    run = record(shell, family, 2, *waiting(family, mode))
    assert (run.summary["messages"], run.job["unmatched_sends"]) == (2, 0)
    assert run.job["ranks"][1]["late_sender_ns"] > 0.7 * STEP


@pytest.mark.parametrize("family, component", [("mpich", ""), ("openmpi", "romio321"), ("openmpi", "ompio")])
def test_the_traffic_inside_mpi_io_is_not_the_programs(shell, family, component):
    run = record(shell, family, 2, *waiting(family, "file"), OMPI_MCA_io=component)
    assert run.summary["messages"] == 0
    assert not {region["name"] for region in run.summary["regions"]} & {"MPI_Allreduce", "MPI_Bcast", "MPI_Allgather"}


def test_imbalance_is_the_cause_of_the_waits_in_a_halo_exchange(shell):
    run = record(shell, "openmpi", 2, *waiting("openmpi", "halo"), OMP_WAIT_POLICY="passive")
    first = run.summary["findings"][0]
    assert first["id"] == "rank-imbalance" and first["gain_ns"] == pytest.approx(20 * 20 * MS, rel=0.25)
    assert run.job["delays"][0]["rank"] == 0 and "halo" in run.job["delays"][0]["place"]
    assert run.job["ranks"][1]["time"]["communication_ns"] > 2 * 20 * 30 * MS

    def saved_ns(*change):
        answer = shell.ask("predict", "T", *change)
        assert answer["ranks"] == 2 and any("another number of ranks" in note for note in answer["notes"])
        return answer["observed_ns"] - answer["predicted_ns"]

    assert saved_ns("--balance") == first["gain_ns"]
    assert saved_ns("--speedup", "halo=2") == pytest.approx(20 * 25 * MS, rel=0.25)
    assert saved_ns("--workers", 4) == pytest.approx(20 * 25 * MS, rel=0.25)
    assert 0 < saved_ns("--network", "instant") < first["gain_ns"]


def test_ranks_that_share_a_core_are_told_so_and_not_of_their_waits(shell):
    core = min(os.sched_getaffinity(0))
    command = "taskset", "--cpu-list", core, *waiting("mpich", "compute")
    first = record(shell, "mpich", 2, *command).summary["findings"][0]
    assert first["id"] == "oversubscription" and "bound to 1 core" in first["evidence"]


def test_ranks_that_only_spin_for_each_other_have_too_few_cores(shell):
    command = "taskset", "--cpu-list", min(os.sched_getaffinity(0)), *waiting("mpich", "chatter")
    assert record(shell, "mpich", 2, *command).summary["findings"][0]["id"] == "oversubscription"


def test_the_launchers_binding_is_named(shell):
    launcher = [word if word != "none" else "hwthread" for word in LAUNCHERS["openmpi"]]
    assert shell.call(*launcher, "-np", 2, *traced(*waiting("openmpi", "compute"))).returncode == 0
    first = shell.ask("summary", "T")["findings"][0]
    assert first["id"] == "oversubscription" and "--bind-to none" in first["action"]


@both
def test_a_hung_job_shows_its_calls_and_their_cycle(shell, family):
    job = shell.start(*LAUNCHERS[family], "-np", 2, *traced(*waiting(family, "deadlock")))
    try:
        for _ in range(100):
            live = shell.taskscope("top", "T", "--count", 1, "--interval", "100ms", "--json")
            if live.returncode == 0 and json.loads(live.stdout)["deadlock"]:
                break
            assert job.poll() is None
            shell.call("sleep", 0.1)
        assert "MPI_Recv" in shell.taskscope("top", "T", "--count", 1).stdout
    finally:
        job.send_signal(signal.SIGINT)
        job.communicate(timeout=60)
    assert sorted(json.loads(live.stdout)["deadlock"]) == [0, 1]
    summary = shell.ask("summary", "T")
    blocked = [rank["blocked"] for rank in summary["communication"]["ranks"]]
    assert [(call["call"], call["peer"], call["tag"]) for call in blocked] == [("MPI_Recv", 1, 7), ("MPI_Recv", 0, 7)]
    assert summary["findings"][0]["id"] == "hang" and "deadlock" in summary["verdict"]
