"""Live PaRSEC against its own traces of the same run. PaRSEC is in no registry, so CI does not run this file.

TASKSCOPE_PARSEC_BUILD names a build of it with PARSEC_PROF_TRACE, PARSEC_PROF_GRAPHER and its test programs.
"""

import os
import re
from pathlib import Path

import pandas
import pytest
from harness import TASKSCOPE

TESTS = Path(os.environ["TASKSCOPE_PARSEC_BUILD"]) / "tests"
OWN_TRACING = {
    "PARSEC_MCA_profile_filename": "own/t",
    "PARSEC_MCA_profile_dot": "own/t",
    "PARSEC_MCA_mca_pins": "task_profiler",
    "PARSEC_MCA_runtime_num_cores": 2,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": 1,
}


def program(name):
    (path,) = [path for path in TESTS.rglob(name) if path.is_file()]
    return path


def counts(summary):
    return {kernel["name"].split("::")[-1]: kernel["count"] for kernel in summary["kernels"]}


def record(shell, name, *arguments):
    (shell.directory / "own").mkdir()
    run = shell.record(program(name), *arguments, **OWN_TRACING)
    assert counts(run.summary) == counts(shell.ask("summary", "own"))
    assert run.summary["tasks"] > 0 and run.summary["complete"] and run.summary["graph"]["span_ns"] > 0
    assert not [warning for warning in run.summary["warnings"] if not warning.startswith("gains are unavailable")]
    return run


@pytest.mark.parametrize("command", [["branching", 50], ["choice"], ["merge_sort"], ["BT_reduction"]], ids=str)
def test_ptg(shell, command):
    run = record(shell, *command)
    (graph,) = (shell.directory / "own").glob("*.dot")
    nodes = set(re.findall(r"^(\w+) \[.*tooltip=", graph.read_text(), re.MULTILINE))
    edges = {edge for edge in re.findall(r"^(\w+) -> (\w+)", graph.read_text(), re.MULTILINE) if set(edge) <= nodes}
    assert run.summary["edges"] == len(edges) > 0


def test_parameters_have_their_names(shell):
    run = record(shell, "branching", 50)
    assert shell.taskscope("export", run.trace, "--format", "csv", "-o", "tables").returncode == 0
    tasks, fields = (pandas.read_csv(shell.directory / f"tables/{name}.csv") for name in ("tasks", "fields"))
    first = fields[fields.task.isin(tasks.id[tasks.kernel == "TA"])]
    assert set(first.name) == {"k"} and sorted(first.integer_value) == list(range(50))


@pytest.mark.parametrize("name", ["dtd_test_war", "dtd_test_task_inserting_task", "dtd_test_task_insertion"])
def test_dtd(shell, name):
    run = record(shell, name)
    if name == "dtd_test_war":
        # A writer, five readers, a writer, and the flush.
        assert (run.summary["edges"], run.summary["graph"]["depth"]) == (5 + 5 + 1, 4)


@pytest.mark.parametrize("command", [["bw_test", "-n", 3, "-f", 2, "-l", 100], ["dtd_test_pingpong"]], ids=str)
def test_two_ranks(shell, command):
    (shell.directory / "own").mkdir()
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", 2]
    done = shell.call(*mpirun, TASKSCOPE, "run", "-o", "trace", "--", program(command[0]), *command[1:], **OWN_TRACING)
    assert done.returncode == 0, done.stderr
    summary = shell.ask("summary", "trace")
    assert counts(summary) == counts(shell.ask("summary", "own")) != {}
    assert any("dependencies between ranks are not edges" in warning for warning in summary["warnings"])
