"""What starpu_fxt_tool writes for several ranks, and for dependencies of a task's end."""

import os
from pathlib import Path

import pytest
import samples

MS = 1_000_000
PRE, RELEASE = "_starpu_data_acquire_cb_pre", "_starpu_data_acquire_cb_release"
# Rank 0 makes a datum. Rank 1 uses it, and passes it on unchanged to rank 2. Job: name, predecessors, times.
RELAY = {
    "0_1": ("make", "", 0, 1, 101),
    "0_2": (PRE, "0_1", 0),
    "0_3": (RELEASE, "0_2", 105),
    "1_1": (PRE, "", 0),
    "1_2": (RELEASE, "1_1", 110),
    "1_3": ("use", "1_2", 0, 111, 131),
    "1_4": (PRE, "1_2", 0),
    "1_5": (RELEASE, "1_4", 115),
    "2_1": (PRE, "", 0),
    "2_2": (RELEASE, "2_1", 120),
    "2_3": ("finish", "2_2", 0, 121, 171),
}
# As StarPU 1.4 has them; later versions add the receiver's request and the sender's release.
MESSAGES = ["task_0_2 mpi_7_0", "mpi_7_0 task_1_2", "task_1_4 mpi_7_1", "mpi_7_1 task_2_2"]
ALL_ENDS = [*MESSAGES, "mpi_7_0 task_0_3", "task_1_1 mpi_7_0", "mpi_7_1 task_1_5", "task_2_1 mpi_7_1"]


def record(job, name, predecessors, submit, start=None, end=None):
    rank = job.partition("_")[0] if "_" in job else -1
    body = f"WorkerId: 0\nStartTime: {start}\nEndTime: {end}\n" if start else ""
    return f"Name: {name}\nJobId: {job}\nDependsOn: {predecessors}\nSubmitTime: {submit}\n{body}MPIRank: {rank}\n"


def directory(shell, jobs, messages=()):
    (shell.directory / "tasks.rec").write_text("".join(record(job, *facts) + "\n" for job, facts in jobs.items()))
    edges = [f"task_{before} task_{job}" for job, facts in jobs.items() for before in facts[1].split()]
    lines = ['"{}"->"{}"'.format(*edge.split()) for edge in [*edges, *messages]]
    lines += [f'"task_{job}" [label="{facts[0]}"]' for job, facts in jobs.items()]
    (shell.directory / "dag.dot").write_text("digraph G {\n" + "\n".join(lines) + "\n}\n")
    return shell.directory


@pytest.mark.parametrize("messages", [MESSAGES, ALL_ENDS], ids=["1.4", "later"])
def test_the_path_follows_messages_across_ranks(shell, messages):
    summary = shell.ask("summary", directory(shell, RELAY, messages))
    assert (summary["edges"], summary["graph"]["span_ns"], summary["graph"]["depth"]) == (2, 150 * MS, 2)
    path = summary["critical_path"]
    assert (path["tasks_ns"], path["communication_ns"], path["rank_changes"]) == (150 * MS, 19 * MS, 1)
    assert summary["time"]["communication_ns"] == (110 + 120) * MS
    assert shell.ask("summary", "dag.dot")["edges"] == 2


def test_tasks_rec_alone_does_not_know_what_a_rank_waits_for(shell):
    summary = shell.ask("summary", directory(shell, RELAY) / "tasks.rec")
    assert (summary["tasks"], summary["edges"]) == (3, None)
    assert "between ranks are only in dag.dot" in summary["graph"]["unavailable"]


def test_messages_that_join_no_tasks_are_told(shell):
    some = shell.ask("summary", directory(shell, RELAY, MESSAGES[:3]))
    assert some["edges"] == 1 and any("1 of 2 messages join no tasks" in warning for warning in some["warnings"])
    assert shell.ask("summary", directory(shell, RELAY, MESSAGES[:1]))["edges"] is None


def test_a_ranks_sync_task_stands_for_an_edge_between_each_pair(shell):
    jobs = {
        "0_1": ("read", "", 0, 1, 2),
        "0_2": ("read", "", 0, 2, 3),
        "0_3": ("_starpu_sync_task", "0_1 0_2", 0),
        "0_4": ("add", "0_3", 0, 3, 4),
        "0_5": ("add", "0_3", 0, 4, 5),
    }
    summary = shell.ask("summary", directory(shell, jobs))
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (4, 4, 2)
    assert shell.ask("summary", "dag.dot")["edges"] == 4


def test_starpus_paje_is_not_odd_for_being_unsorted(shell):
    lines = (samples.DIRECTORY / "starpu.paje").read_text().splitlines(keepends=True)
    (shell.directory / "paje.trace").write_text("".join(lines[:-6] + lines[-3:] + lines[-6:-3]))
    assert "backward_step" not in {anomaly["kind"] for anomaly in shell.ask("check", "paje.trace")["anomalies"]}


@pytest.mark.parametrize("rank", ["", "1_"], ids=["alone", "under MPI"])
@pytest.mark.parametrize(
    "follower",
    [
        "",
        "Name: d\nJobId: {}4\nWorkerId: 0\nStartTime: 5\nEndTime: 6\nMPIRank: {}\n\n",
        "Model: d\nJobId: {}4\nWorkerId: 0\nStartTime: 5\nEndTime: 6\nMPIRank: {}\n\n",
        "JobId: {}4\nMPIRank: {}\n\n",
        "Control: WontUse\nJobId: {}4\nMPIRank: {}\n\n",
        "\nJobId: {}4\nMPIRank: {}\n\n",
    ],
    ids=["nothing", "a task", "a nameless task", "a control task", "a hint", "a blank line"],
)
def test_end_dependencies_have_commas_and_no_blank_line_after_them(shell, rank, follower):
    a, b, c = (record(f"{rank}{job}", "task", "", 0, job, job + 1) for job in (1, 2, 3))
    rest = follower.format(rank, rank[:1] or -1)
    (shell.directory / "tasks.rec").write_text(f"{a}\n{b}\n{c}EndDependencies: 1, 2 \n{rest}")
    summary = shell.ask("summary", "tasks.rec")
    assert (summary["tasks"], summary["edges"], summary["complete"]) == (3 + ("StartTime" in rest), 2, True)
    assert shell.ask("check", "tasks.rec")["oddities"] == 0


def test_end_dependencies_in_the_graph_alone(shell):
    (shell.directory / "dag.dot").write_text(
        'digraph G { "task_1_1" [label="a"]\n"task_1_2" [label="b"]\n"task_1_2" [ end_dep="1"] }'
    )
    edges = shell.taskscope("export", "dag.dot", "--format", "dot").stdout
    assert '"task_1" -> "task_2" [style=dashed]' in edges


def test_a_real_cholesky_on_two_ranks(shell):
    if "TASKSCOPE_CORPUS" not in os.environ:
        pytest.skip("TASKSCOPE_CORPUS names no directory of real traces")
    run = Path(os.environ["TASKSCOPE_CORPUS"]).parent / "cases/files/starpu_mpi_dir"
    summary = shell.ask("summary", run)
    # Of 6 by 6 tiles.
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (56, 105, 16)
    assert summary["graph"]["span_ns"] == pytest.approx(958 * MS, abs=MS / 2)
    assert summary["critical_path"]["tasks_ns"] > summary["wall_ns"] / 2
    # One message arrives before it leaves, by the ranks' clocks.
    assert shell.ask("check", run)["oddities"] == 1
