"""One bad value neither refuses a file nor stretches its run; and producers of Chrome's JSON keep their meaning."""

import gzip
import json
import subprocess

import pytest
from harness import TASKSCOPE
from test_import import chrome, figures, oddities, sample, saved, times

US = 1000
EPOCH_US = 1_700_000_000_000_000


def tasks_at(*begins, length=10):
    return [{"ph": "X", "cat": "task", "name": "work", "ts": begin, "dur": length} for begin in begins]


def test_tensorflows_inputs_are_edges(shell, shared):
    summary = shell.ask("summary", shared / "cases/files/tensorflow_timeline.json")
    assert (summary["edges"], summary["graph"]["span_ns"]) == (3, 3010 * US)


def test_an_input_is_the_latest_run_of_its_node_on_any_device(shell):
    def operation(name, begin, pid, *inputs):
        arguments = {"name": name, "op": "Add", **{f"input{i}": node for i, node in enumerate(inputs)}}
        return {"ph": "X", "cat": "Op", "name": "Add", "ts": begin, "dur": 10, "pid": pid, "args": arguments}

    steps = [operation("a", 0, 1), operation("b", 20, 2, "a:1"), operation("a", 40, 1, "^b")]
    trace = chrome(shell, *steps, operation("b", 60, 2, "a", "fed"))
    assert shell.ask("sql", trace, "select predecessor, successor from edges")["rows"] == [[3, 2], [1, 3], [2, 4]]


def test_rays_tasks(shell, shared):
    summary = shell.ask("summary", shared / "cases/files/ray_timeline.json")
    assert (summary["tasks"], len(summary["workers"]), summary["edges"]) == (3, 2, None)


def test_a_slice_without_an_end_lasts_as_long_as_the_one_around_it(shell, shared):
    assert times(shell.ask("summary", shared / "cases/files/inner_missing_end.json")["regions"])["lost"] == (1, 10 * US)
    around, lost = {"ph": "X", "name": "around", "ts": 0, "dur": 50}, {"ph": "B", "name": "lost", "ts": 20}
    assert times(shell.ask("summary", chrome(shell, around, lost, *tasks_at(900)))["regions"])["lost"] == (1, 30 * US)


@pytest.mark.parametrize(
    "start, stray",
    [
        (EPOCH_US, tasks_at(0)),
        (EPOCH_US, tasks_at(0, 0, 0)),
        (EPOCH_US, tasks_at(17)),
        (EPOCH_US, [{"ph": "C", "name": "memory", "ts": 0, "args": {"value": 1}}]),
        (EPOCH_US, [{"ph": "B", "name": "outer", "ts": 0}, {"ph": "E", "ts": EPOCH_US + 5}]),
        (EPOCH_US, [{"ph": "E", "ts": 0}]),
        (5, tasks_at(EPOCH_US)),
        (5, tasks_at(float("nan")) + tasks_at(7, length=float("inf"))),
    ],
)
def test_a_time_of_the_wrong_kind_is_set_aside(shell, start, stray):
    trace = chrome(shell, *tasks_at(start, start + 20), *stray)
    summary = shell.ask("summary", trace)
    assert (summary["tasks"], summary["wall_ns"]) == (2, 30 * US) and oddities(shell.ask("check", trace))


def test_length_alone_sets_nothing_aside(shell):
    year_us = 365 * 24 * 3600 * 10**6
    trace = chrome(shell, *tasks_at(0, 20), *tasks_at(40, length=12 * year_us))
    assert shell.ask("summary", trace)["tasks"] == 3 and not oddities(shell.ask("check", trace))


def test_unknown_phases_are_counted_in_the_summary(shell):
    trace = chrome(shell, *tasks_at(0), *[{"ph": phase, "ts": 1} for phase in "ZZP"])
    assert "events of phase Z (2), samples (1)" in " ".join(shell.ask("summary", trace)["warnings"])


def test_control_characters_are_named(shell, shared):
    done = shell.taskscope("summary", shared / "cases/files/control_characters.json")
    assert done.returncode == 1 and "control_characters.json:4" in done.stderr and "control characters" in done.stderr


@pytest.mark.parametrize(
    "opening", [b'{"traceEvents":[{"ph":"X","name":"', b'{"note":"', b'[{"worker":0,"level":0,"span":1,"name":"']
)
def test_an_endless_string_meets_the_limit_under_a_memory_cap(shell, opening):
    trace = saved(shell, gzip.compress(opening) + gzip.compress(b"a" * (64 << 20), 1) * 40)
    done = shell.call("sh", "-c", f"ulimit -v 1000000; exec {TASKSCOPE} summary {trace}")
    assert done.returncode == 1 and "the limit of 67,108,864 bytes" in done.stderr


@pytest.mark.parametrize("name", ["flows.json", "simgrid.paje"])
def test_zstds_long_windows(shell, name):
    packed = subprocess.run(["zstd", "--long=30", "-c"], input=sample(name), capture_output=True, check=True).stdout
    plain = shell.ask("summary", saved(shell, sample(name)))
    assert figures(shell.ask("summary", saved(shell, packed))) == figures(plain)
    done = shell.call("sh", "-c", f"ulimit -v 1000000; exec {TASKSCOPE} summary {saved(shell, packed)} --json")
    assert "window exceeds the limit" in done.stderr if done.returncode else json.loads(done.stdout)["complete"]
