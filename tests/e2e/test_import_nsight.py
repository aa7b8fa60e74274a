"""Nsight Systems' SQLite export."""

import gzip
import sqlite3

import pytest
from nsight_exports import PID, pipeline

US = 1000


@pytest.fixture
def export(shell):
    return pipeline(shell.directory / "report.sqlite")


def change(path, statement):
    with sqlite3.connect(path) as database:
        database.execute(statement)
    database.close()


def test_operations_are_tasks_with_edges_and_causes(shell, export):
    summary = shell.ask("summary", export)
    assert (summary["tasks"], summary["edges"], summary["wall_ns"]) == (3, 2, 9100 * US)
    assert (summary["time"]["executing_ns"], summary["time"]["unknown_ns"]) == (7000 * US, 0)
    assert summary["time"]["transfer_ns"] >= 1990 * US
    assert {"step", "cudaMemcpy"} <= {region["name"] for region in summary["regions"]}
    assert summary["warnings"] == ["not understood, and in no answer: rows of SCHED_EVENTS (1)"]
    assert shell.ask("sql", export, "select count(*) from tasks")["rows"] == [[3]]


def test_it_reads_alike_packed_or_with_a_log_and_is_left_alone(shell, export):
    expected = shell.ask("summary", export)["time"]
    (shell.directory / "packed").write_bytes(gzip.compress(export.read_bytes()))
    change(export, "PRAGMA journal_mode = WAL")
    before = {path: path.read_bytes() for path in shell.directory.iterdir()}
    assert shell.ask("summary", "packed")["time"] == shell.ask("summary", export)["time"] == expected
    assert shell.taskscope("export", export, "-o", export).returncode == 1
    assert {path: path.read_bytes() for path in shell.directory.iterdir()} == before


@pytest.mark.parametrize("start, end", [("NULL", 5), ("'soon'", 5), (9, 5), (2**63 - 1, 2**63 - 1)])
def test_one_bad_row_is_set_aside(shell, export, start, end):
    change(export, f"INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({start}, {end}, 0, 1, 7, 99, {PID}, 1)")
    assert (shell.ask("summary", export)["tasks"], shell.ask("check", export)["oddities"]) == (3, 1)


def test_a_file_that_is_cut_off_keeps_its_first_tables(shell, export):
    export.write_bytes(export.read_bytes()[:-4096])
    summary = shell.ask("summary", export)
    assert (summary["tasks"], summary["complete"]) == (3, False)


def test_other_files_are_refused_with_advice(shell):
    change(shell.directory / "other.db", "CREATE VIEW StringIds AS SELECT 1 AS id")
    (shell.directory / "report.nsys-rep").write_bytes(b"\1\2\3")
    assert "none of Nsight Systems' tables" in shell.taskscope("summary", "other.db").stderr
    assert "nsys export --type sqlite" in shell.taskscope("summary", "report.nsys-rep").stderr
