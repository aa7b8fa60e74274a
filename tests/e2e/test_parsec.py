"""The PaRSEC adapter against a stand-in, and traces of the real one. parsec_cases.py runs it against the real one."""

import subprocess

import jobs
import pytest
from harness import ROOT
from task_graphs import edges_between_ranks, table, time_on_path_ns

STORED = ROOT / "tests/parsec/traces"
CONVERTOR = "calls{int32_t};result{double};text{char[8]}"
MS = 1_000_000


def build(directory, major):
    library = ["-shared", "-fPIC", f"-DMAJOR={major}", ROOT / "tests/parsec/stand_in.c", "-o", "libparsec.so"]
    subprocess.run(["mpicc.openmpi", *library], cwd=directory, check=True)
    subprocess.run(["gcc", "-L.", "-lparsec", "-Wl,-rpath,$ORIGIN", "-o", "app"], cwd=directory, check=True)
    return directory / "app"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("parsec"), 4)


def warnings_of(summary):
    return [text for text in summary["warnings"] if not text.startswith(("gains are unavailable", "phases and task"))]


@pytest.mark.parametrize(
    "interface, kernel, edges, fields", [("ptg", "step", 5, {"k": 3}), ("dtd", "insert (1)", 4, {"arg1": 30})]
)
def test_tasks_edges_and_parameters(shell, app, interface, kernel, edges, fields):
    run = shell.record_unchanged(app, interface)
    assert [(entry["name"], entry["count"]) for entry in run.summary["kernels"]] == [(kernel, 4)]
    assert run.summary["edges"] == edges
    assert not warnings_of(run.summary)
    assert shell.ask("why", run.trace, 4)["fields"] == fields
    assert "uses PaRSEC 4" in shell.taskscope("doctor", app).stdout


def test_another_version_is_left_alone_and_explained(shell):
    summary = shell.record_unchanged(build(shell.directory, 3), "ptg").summary
    assert summary["tasks"] == 0 and "PaRSEC (3.0.0) is not version 4" in summary["warnings"][0]


def test_a_writer_is_called_once_after_each_task(shell, app):
    run = shell.record(app, "ptg", "writer", CONVERTOR)
    assert not warnings_of(run.summary)
    assert [shell.ask("why", run.trace, k + 1)["fields"] for k in range(4)] == [
        {"calls": k + 1, "result": k + 0.5, "text": "done", "k": k} for k in range(4)
    ]
    results = [row["real_value"] for row in table(shell, run.trace, "fields") if row["name"] == "result"]
    assert list(map(float, results)) == [0.5, 1.5, 2.5, 3.5]
    assert "3.5" in shell.taskscope("summary", run.trace, "--by", "result").stdout


@pytest.mark.parametrize(
    "convertor, fields, warning",
    [
        ([], {}, "no keyword in PaRSEC's dictionary"),
        (["calls{int32_t};result{quaternion};text{char[8]}"], {"calls": 4}, "not all the information"),
        (["pair{int32_t[2]};result{double};text{char[800]}"], {"result": 3.5}, "not all the information"),
        (["{};;}{"], {}, "not all the information"),
    ],
)
def test_information_that_cannot_be_read_is_said_and_not_guessed(shell, app, convertor, fields, warning):
    run = shell.record(app, "ptg", "writer", *convertor)
    assert shell.ask("why", run.trace, 4)["fields"] == {**fields, "k": 3}
    (said,) = warnings_of(run.summary)
    assert warning in said and "step" in said


def test_a_recursive_task_is_the_parent_of_its_taskpool_and_is_done_after_it(shell, app):
    run = shell.record(app, "recursive", "writer", CONVERTOR)
    parent, child = shell.ask("why", run.trace, 1), shell.ask("why", run.trace, 2)
    assert (child["fields"]["k"], child["parent"], parent["fields"]["result"]) == (7, 1, 99)
    assert run.summary["graph"]["span_ns"] > 40 * MS and not warnings_of(run.summary)


def in_order_of_time(shell, trace, kernel):
    tasks = [task for task in table(shell, trace, "tasks") if task["kernel"] == kernel]
    return [(int(task["process"]), int(task["number"])) for task in sorted(tasks, key=lambda t: int(t["start_ns"]))]


def assert_is_a_relay(shell, trace, kernel, steps):
    """Each step follows the one before, on the other rank, and gets 128 bytes from it."""
    summary = shell.ask("summary", trace)
    job = summary["communication"]
    assert (job["unmatched_sends"], job["unmatched_receives"]) == (0, 0) and not warnings_of(summary)
    assert {row["bytes"] for row in table(shell, trace, "messages")} == {"128"}
    on_path_ns, total_ns = time_on_path_ns(summary, kernel)
    assert on_path_ns == pytest.approx(total_ns) and summary["graph"]["span_ns"] >= total_ns > steps * 20 * MS
    assert min(rank["late_sender_ns"] for rank in job["ranks"]) > (steps // 2 - 1) * 20 * MS
    faster = shell.ask("predict", trace, "--speedup", f"{kernel}=2")
    assert faster["observed_ns"] - faster["predicted_ns"] == pytest.approx(total_ns / 2, rel=0.3)
    (message,) = shell.ask("why", trace, f"{kernel}#2", "--process", 1)["messages"]
    (producer,) = message["producers"]
    assert (message["rank"], message["bytes"]) == (0, 128) and message["transfer_ns"] > 0
    assert shell.ask("why", trace, producer["task"], "--process", 0)["name"] == producer["name"]
    assert in_order_of_time(shell, trace, kernel)[2] == (0, producer["task"])
    return summary


@pytest.mark.parametrize("interface, kernel", [("ptg", "step"), ("dtd", "insert (1)")])
def test_dependencies_between_ranks_are_edges_with_their_bytes(shell, app, interface, kernel):
    jobs.record(shell, "openmpi", 2, app, interface, "ranks")
    summary = assert_is_a_relay(shell, "T", kernel, 6)
    assert (summary["tasks"], summary["edges"], summary["messages"], summary["graph"]["depth"]) == (6, 5, 5, 6)
    chain = in_order_of_time(shell, "T", kernel)
    assert edges_between_ranks(shell, "T") == set(zip(chain, chain[1:]))
    assert shell.ask("summary", "T", "--rank-by-rank")["critical_path"] == summary["critical_path"]
    assert "128 B from rank 0, tag 3, written by" in shell.taskscope("why", "T", 2, "--process", 1).stdout


@pytest.mark.parametrize("name, kernel, between_ranks", [("relay", "STEP", 9), ("dtd", "add", 30)])
def test_stored_runs_of_parsec_itself(shell, name, kernel, between_ranks):
    """Of tests/parsec/trial.jdf. parsec_cases.py holds such runs to PaRSEC's own .dot files."""
    assert_is_a_relay(shell, STORED / name, kernel, 10)
    assert len(edges_between_ranks(shell, STORED / name)) == between_ranks
