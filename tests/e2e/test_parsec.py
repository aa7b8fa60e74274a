"""The PaRSEC adapter against a stand-in. parsec_cases.py runs it against the real one."""

import pytest
from harness import ROOT


def record(shell, interface, major=4):
    source = ROOT / "tests/parsec/stand_in.c"
    assert shell.call("gcc", "-shared", "-fPIC", f"-DMAJOR={major}", source, "-o", "libparsec.so").returncode == 0
    assert shell.call("gcc", "-L.", "-lparsec", "-Wl,-rpath,$ORIGIN", "-o", "app").returncode == 0
    run = shell.record("./app", interface)
    assert run.stdout == "done\n"
    return run


@pytest.mark.parametrize(
    "interface, kernel, edges, fields", [("ptg", "step", 5, {"k": 3}), ("dtd", "insert (1)", 4, {"arg1": 30})]
)
def test_tasks_edges_and_parameters(shell, interface, kernel, edges, fields):
    run = record(shell, interface)
    assert [(entry["name"], entry["count"]) for entry in run.summary["kernels"]] == [(kernel, 4)]
    assert run.summary["edges"] == edges
    assert not [warning for warning in run.summary["warnings"] if not warning.startswith("gains are unavailable")]
    assert shell.ask("why", run.trace, 4)["fields"] == fields
    assert "uses PaRSEC 4" in shell.taskscope("doctor", "./app").stdout


def test_another_version_is_left_alone_and_explained(shell):
    summary = record(shell, "ptg", major=3).summary
    assert summary["tasks"] == 0 and "PaRSEC (3.0.0) is not version 4" in summary["warnings"][0]
