"""Analysis modules, built as docs/modules.md says."""

import os
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, STARPU_EXAMPLES, on_workers

EVERYTHING = BUILD / "tests/export/everything"
SUBMIT, BEGIN, SUSPEND, RESUME, END, REGION_BEGIN, REGION_END = range(7)
TRANSFER_BEGIN, SEND, RECEIVE, COUNTER = 9, 11, 12, 13


def build(shell, *options, source=ROOT / "tests/export/echo_module.c", name="echo.so"):
    done = shell.call("cc", "-shared", "-fPIC", f"-I{ROOT}/include", *options, source, "-o", name)
    assert done.returncode == 0, done.stderr
    return f"./{name}"


def events_of(shell, trace):
    summary = shell.ask("summary", trace, "--module", build(shell) + ":echo")
    events = [text.split("|") for text in summary["modules"][0]["texts"]]
    events = [(*map(int, cells[:5]), *cells[5:]) for cells in events]
    times = [event[1] for event in events]
    assert times == sorted(times)
    return summary, events


def test_a_module_gets_every_event_in_order(shell):
    summary, events = events_of(shell, shell.record("sh", "-c", f"{EVERYTHING} a & {EVERYTHING} b; wait").trace)
    kinds = Counter(event[0] for event in events)
    assert [kinds[kind] for kind in (SUBMIT, BEGIN, END, REGION_BEGIN, REGION_END, COUNTER)] == [20, 20, 20, 4, 4, 4]
    assert [event[0] for event in events if event[3] == 9] == [SUBMIT, BEGIN, SUSPEND, RESUME, END]
    assert sum(e[2] for e in events if e[0] in (BEGIN, RESUME)) == sum(k["total_ns"] for k in summary["kernels"])
    assert sum(event[4] for event in events if event[0] == TRANSFER_BEGIN) == summary["transfers"]["bytes"]
    (fields,) = [event[6] for event in events if event[0] == BEGIN and event[3] == 7]
    assert fields.split() == ["priority:0", "iteration:0", "flops:0", "row:0", "key:1", "norm:2", "note:3"]


@pytest.mark.skipif("TASKSCOPE_CORPUS" not in os.environ, reason="TASKSCOPE_CORPUS names no directory of real traces")
@pytest.mark.parametrize("name", ["starpu/cholesky_tag_10x10", "otf2/pingpong", "paje/native_sample.trace"])
def test_foreign_traces_are_fed_alike(shell, name):
    summary, events = events_of(shell, Path(os.environ["TASKSCOPE_CORPUS"]) / name)
    kinds = Counter(event[0] for event in events)
    regions = sum(region["count"] for region in summary["regions"])
    assert (kinds[BEGIN], kinds[REGION_BEGIN], kinds[SEND]) == (summary["tasks"], regions, summary["messages"] or 0)
    assert len(events) > 50 and kinds[SEND] == kinds[RECEIVE]


def test_names_and_colours_reach_the_summary_and_the_exports(shell):
    trace, choice = shell.record(EVERYTHING, "x").trace, build(shell) + ":#ff0080"
    summary = shell.ask("summary", trace, "--module", choice)
    counts = {entry["name"]: entry["count"] for entry in summary["kernels"]}
    assert counts == {"dgemm/0": 3, "update/3": 3, "x/0": 2, "parent/1": 1, "child/0": 1}
    assert sorted(region["name"] for region in summary["regions"]) == ["solve/0", "x/0"]
    assert (
        '"update/3" "1.000 0.000 0.502"'
        in shell.taskscope("export", trace, "--format", "paje", "--module", choice).stdout
    )
    assert "#ff0080" in shell.taskscope("export", trace, "--format", "svg", "--module", choice).stdout


def test_the_example_is_listed_and_adds_to_the_summary(shell):
    assert "concurrency" in shell.taskscope("modules").stdout
    run = shell.record(STARPU_EXAMPLES / "cholesky_implicit", "-size", 960, "-nblocks", 10, **on_workers(1))
    summary = shell.ask("summary", run.trace, "--module", "concurrency:mark")
    figures = {entry["name"]: entry["value"] for entry in summary["modules"][0]["statistics"]}
    assert (figures["most tasks at once"], figures["tasks that began alone"]) == (1, 220)
    assert figures["time with exactly one"] == sum(kernel["total_ns"] for kernel in run.summary["kernels"])
    assert all(kernel["name"].endswith(" (alone)") for kernel in summary["kernels"])
    text = shell.taskscope("summary", run.trace, "--module", "concurrency", "--module", build(shell)).stdout
    assert "module concurrency" in text and "2.50 kB" in text and "\x1b" not in text


def test_the_search_path(shell):
    build(shell)
    (shell.directory / "broken.so").write_text("no library")
    listing = shell.taskscope("modules", TASKSCOPE_MODULE_PATH=".").stdout
    assert listing.index("Repeats events") < listing.index("concurrency") < listing.index("broken.so")
    trace = shell.record(EVERYTHING, "x").trace
    assert "module echo" in shell.taskscope("summary", trace, "--module", "echo", TASKSCOPE_MODULE_PATH=".").stdout


@pytest.mark.parametrize("size, statistics", [("offsetof(taskscope_module,print_statistics)", 1), ("4096", 2)])
def test_older_and_newer_modules_load(shell, size, statistics):
    summary = shell.ask(
        "summary", shell.record(EVERYTHING, "x").trace, "--module", build(shell, f"-DMODULE_SIZE={size}")
    )
    assert len(summary["modules"][0]["statistics"]) == statistics


@pytest.mark.parametrize(
    "choice, message",
    [
        ("concurency", "there is no module 'concurency'; there are: concurrency"),
        ("./missing.so", "missing.so: cannot open shared object file"),
        (str(BUILD / "lib/libtaskscope.so.1"), "does not export taskscope_module_describe"),
        ("./sizeless.so", "set `size` to sizeof(taskscope_module)"),
        ("concurrency:loud", "the module concurrency failed: its only argument is 'mark'"),
        ("./echo.so:#red", "a colour is written #rrggbb, not '#red'"),
        ("./echo.so:early", "name_state outside an event"),
    ],
)
def test_refusals(shell, choice, message):
    build(shell)
    build(shell, "-DMODULE_SIZE=0", name="sizeless.so")
    done = shell.taskscope("summary", shell.record(EVERYTHING, "x").trace, "--module", choice)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr
