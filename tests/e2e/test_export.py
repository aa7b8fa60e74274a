"""Other tools read our exports, and find what the summary says."""

import os
import re
import shutil
import signal
import time
from collections import defaultdict
from pathlib import Path

import pandas
import pytest
import samples
from conftest import Shell
from export_readers import READERS, ns, rec, starvz, tool
from harness import BUILD, ROOT, STARPU_EXAMPLES, TASKSCOPE, on_workers
from jobs import launch, traced
from test_starpu_mpi import CHOLESKY as MPI_CHOLESKY
from test_starpu_mpi import ONE_WORKER

EVERYTHING = BUILD / "tests/export/everything"
FORMATS = pytest.mark.parametrize("format", READERS)
SEQUENCES = BUILD / "tests/export/sequences"
RUNS = {
    "everything": [EVERYTHING, "näme"],
    "crashed": [EVERYTHING, "näme", "unfinished"],
    "cholesky": [STARPU_EXAMPLES / "cholesky_implicit", "-size", 960, "-nblocks", 10],
    "recursion": [BUILD / "tests/programs/openmp_constructs", "recursion"],
    "untied": [BUILD / "tests/programs/openmp_constructs-clang", "untied"],
    "two ranks": MPI_CHOLESKY,
    "quark": [SEQUENCES, "QUARK"],
    "two processes": ["sh", "-c", f"{EVERYTHING} one && {EVERYTHING} two"],
}

FOREIGN = [
    "starpu/cholesky_tag_10x10",
    "parsec/ptg_bw_2ranks",
    "otf2/pingpong_papi",
    "otf2/eztrace_ompt_cholesky",
    "paje/native_sample.trace",
    "chrome/pytorch_alexnet.json.gz",
]
RECURSIVE = {
    "OpenMP implicit task",
    *(f"[param|pytorch.model.alex_net|0|0|0|{stage}|forward]" for stage in ("warmup", "measure")),
}


@pytest.fixture(scope="module")
def trace_of(tmp_path_factory):
    recorder, traces = Shell(tmp_path_factory.mktemp("traces")), {}

    def record_once(name):
        if name not in RUNS:
            if "TASKSCOPE_CORPUS" not in os.environ:
                pytest.skip("TASKSCOPE_CORPUS names no directory of real traces")
            return Path(os.environ["TASKSCOPE_CORPUS"]) / name
        if name == "two ranks" and name not in traces:
            launch(recorder, "openmpi", (2, *traced(*RUNS[name])), **ONE_WORKER)
            traces[name] = recorder.directory / "T"
        if name not in traces:
            traces[name] = recorder.record(*RUNS[name], expect=None, **on_workers(2)).trace
        return traces[name]

    return record_once


def export(shell, trace, format, *options):
    out = shell.directory / f"out-{format}"
    done = shell.taskscope("export", trace, "--format", format, "-o", out, *options)
    assert done.returncode == 0, done.stderr
    return out


def by_name(pairs):
    totals = defaultdict(lambda: (0, 0))
    for name, duration in pairs:
        totals[name] = (totals[name][0] + 1, totals[name][1] + duration)
    return dict(totals)


def listed(entries):
    return {entry["name"]: (entry["count"], entry["total_ns"]) for entry in entries}


def assert_regions_agree(found, regions):
    """An export has each level of a region that calls itself, whose total counts that time once."""
    assert found.keys() == {region["name"] for region in regions}
    for region in regions:
        count, sum_ns = found[region["name"]]
        assert count == region["count"] and abs(sum_ns / count - region["mean_ns"]) <= 1
        assert region["total_ns"] < sum_ns if region["name"] in RECURSIVE else region["total_ns"] == sum_ns


def assert_agrees(found, summary):
    assert len(found.tasks) == summary["tasks"]
    assert by_name(found.tasks.values()) == listed(summary["kernels"])
    assert len(set(found.edges)) == len(found.edges)
    assert sum(a in found.tasks and b in found.tasks for a, b in found.edges) == (summary["edges"] or 0)
    if found.regions is not None:
        transfers = summary["transfers"] or {}
        assert_regions_agree(by_name(found.regions), summary["regions"])
        assert (len(found.transfers), sum(found.transfers)) == (
            transfers.get("count") or 0,
            transfers.get("bytes") or 0,
        )
        assert len(found.messages) == (summary["messages"] or 0)


@FORMATS
@pytest.mark.parametrize("run", RUNS)
def test_other_tools_find_the_summarys_figures(shell, trace_of, run, format):
    summary = shell.ask("summary", trace_of(run))
    assert summary["tasks"] >= 10
    assert_agrees(READERS[format](export(shell, trace_of(run), format)), summary)


@FORMATS
@pytest.mark.parametrize("name", FOREIGN)
def test_foreign_traces_export_alike(shell, trace_of, name, format):
    assert_agrees(READERS[format](export(shell, trace_of(name), format)), shell.ask("summary", trace_of(name)))


def test_a_graph_without_times_exports_as_a_graph(shell):
    (shell.directory / "dag.dot").write_text(
        'digraph G { "task_1"->"task_2"\n"task_1" [label="a"]\n"task_2" [label="b"] }'
    )
    assert tool("gc", "-n", "-e", export(shell, "dag.dot", "dot")).split()[:2] == ["2", "1"]
    refused = shell.taskscope("export", "dag.dot", "--format", "csv")
    assert refused.returncode == 1 and "needs times" in refused.stderr


@FORMATS
def test_a_trace_of_definitions_alone(shell, trace_of, format):
    assert READERS[format](export(shell, trace_of("paje/starpu_starvz_stub.trace"), format)).tasks == {}


def test_messages_that_are_left_out_are_counted(shell, trace_of):
    done = shell.taskscope("export", trace_of("two ranks"), "--format", "csv", "--table", "messages", "--process", 0)
    sends = shell.ask("summary", trace_of("two ranks"), "--process", 0)["messages"]
    assert done.stdout.count("\n") == 1 and f"{sends} of {sends} messages have no receive" in done.stderr


def kept_by(format, summary):
    kept = {"tasks": summary["tasks"], "edges": summary["edges"] if summary["tasks"] else None}
    if format == "dot":
        return {**kept, "kernels": {kernel["name"]: kernel["count"] for kernel in summary["kernels"]}}
    kept["kernels"] = listed(summary["kernels"])
    kept["flops"] = {kernel["name"]: kernel["flops"] for kernel in summary["kernels"]}
    kept["workers"] = sorted((w["name"].strip(), w["kind"], w["tasks"]) for w in summary["workers"] if w["tasks"])
    if format != "rec":
        kept.update(regions=listed(summary["regions"]), messages=summary["messages"] or 0)
        kept.update(transfers=(summary["transfers"] or {}).get("bytes") or 0, processes=len(summary["processes"]))
    return kept


@pytest.mark.parametrize("format", ["paje", "otf2", "perfetto", "chrome", "rec", "dot"])
@pytest.mark.parametrize("run", [*RUNS, *FOREIGN])
def test_export_then_import(shell, trace_of, run, format):
    summary = shell.ask("summary", trace_of(run))
    exported = export(shell, trace_of(run), format)
    if not summary["tasks"] and format in ("rec", "dot"):
        assert "task_" not in exported.read_text() and "JobId" not in exported.read_text()
        return
    # A record has one worker, so of a task that moved it keeps no more than the graph does.
    held_as = "dot" if (run, format) == ("untied", "rec") else format
    assert kept_by(held_as, shell.ask("summary", exported)) == kept_by(held_as, summary)


@pytest.mark.parametrize("format", ["paje", "otf2", "perfetto", "chrome", "rec"])
def test_export_then_import_keeps_each_tasks_facts(shell, trace_of, format):
    def tables(trace):
        directory = export(shell, trace, "csv")
        tasks = pandas.read_csv(directory / "tasks.csv").drop(columns=["thread", "parent", "ready_ns"])
        for column in ("end_ns", "start_ns", "submit_ns"):
            tasks[column] -= tasks.submit_ns[0]
        return tasks.to_csv(), (directory / "edges.csv").read_text(), (directory / "fields.csv").read_text()

    assert tables(export(shell, trace_of("everything"), format)) == tables(trace_of("everything"))


@FORMATS
def test_one_of_everything(shell, trace_of, format):
    found = READERS[format](export(shell, trace_of("everything"), format))
    number = {task: int(task.removeprefix("task_")) for edge in found.edges for task in edge}
    edges = {(number[a], number[b]) for a, b in found.edges}
    direct = {(a, b) for a in (1, 2, 3) for b in (4, 5, 6)} | {(10, 9)}
    relay = max(number.values())
    assert edges == direct | ({(7, relay), (relay, 8)} if format in ("rec", "dot") else set())
    assert sum("näme" in text for text in found.texts) == 1
    assert found.counters is None or found.counters["näme"] == [0.5, -2]


@pytest.mark.parametrize("format", ["paje", "otf2", "perfetto", "chrome"])
def test_the_queues_of_a_known_run(shell, trace_of, format):
    counters = READERS[format](export(shell, trace_of("everything"), format)).counters
    assert counters["submitted tasks"][:13] == [0, 1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1, 0]
    assert counters["globally ready tasks"][:11] == [0, 1, 2, 3, 2, 1, 0, 3, 2, 1, 0]
    (local,) = [values for name, values in counters.items() if name.startswith("locally ready tasks")]
    assert local == counters["globally ready tasks"]


@FORMATS
def test_a_window(shell, trace_of, format):
    trace = trace_of("everything")
    tasks = pandas.read_csv(export(shell, trace, "csv", "--table", "tasks"))
    (shell.directory / "out-csv").unlink()
    window = ["--from", f"{tasks.end_ns[1] - 1000}ns", "--to", f"{tasks.end_ns[5] - 1000}ns"]
    summary = shell.ask("summary", trace, *window)
    assert (summary["tasks"], summary["edges"]) == (3, 2)
    assert_agrees(READERS[format](export(shell, trace, format, *window)), summary)


@FORMATS
def test_a_choice_of_processes(shell, trace_of, format):
    found = READERS[format](export(shell, trace_of("two processes"), format, "--process", 1))
    assert_agrees(found, shell.ask("summary", trace_of("two processes"), "--process", 1))
    assert len(found.tasks) == 10


@FORMATS
def test_edges_can_be_left_out(shell, trace_of, format):
    found = READERS[format](export(shell, trace_of("everything"), format, "--no-edges"))
    assert (len(found.tasks), found.edges) == (10, [])


def test_the_tables(shell, trace_of):
    trace = trace_of("everything")
    directory = export(shell, trace, "csv")
    documented = (ROOT / "docs/export.md").read_text()
    for file in directory.iterdir():
        (row,) = [line for line in documented.splitlines() if line.startswith(f"| `{file.stem}` |")]
        assert [column for column in pandas.read_csv(file).columns if f"`{column}`" not in row] == []
    tasks = pandas.read_csv(directory / "tasks.csv", index_col="id")
    why = shell.ask("why", trace, 7)
    assert tuple(tasks.loc[7, ["priority", "iteration", "flops", "start_ns"]]) == (-2, 7, 1234567, why["begin_ns"])
    assert tasks.parent[10] == 9 and tasks.priority.count() == 1
    assert shell.taskscope("export", trace, "--format", "csv").stdout == (directory / "tasks.csv").read_text()
    database = export(shell, trace, "sqlite")
    query = "SELECT name, integer_value, real_value, text_value FROM fields WHERE task = 7"
    assert tool("sqlite3", database, query).split() == [
        "row|-3||",
        "key|||18446744073709551615",
        "norm||0.25|",
        "note|||näme",
    ]
    query = "SELECT count(*) FROM tasks WHERE duration_ns = (SELECT sum(end_ns - start_ns) FROM slices WHERE task = id)"
    assert tool("sqlite3", database, query) == "10\n"


def test_paje_colours(shell, trace_of):
    trace = trace_of("everything")
    assert '"dgemm" "0.949 0.812 0.200"' in export(shell, trace, "paje").read_text()
    states = [
        line.split(", ") for line in tool("pj_dump", export(shell, trace, "paje", "--colour", "sequence")).splitlines()
    ]
    values = [cells[7] for cells in states if cells[2] == "Task"]
    assert values == ["sequence 0"] * 3 + ["sequence 1"] * 3 + ["no sequence"] * 5
    refused = shell.taskscope("export", trace_of("recursion"), "--format", "paje", "--colour", "sequence")
    assert refused.returncode == 1 and "does not tell it" in refused.stderr


def paje_states(path, kind):
    """Each as its thread, begin, end and value."""
    rows = [line.split(", ") for line in tool("pj_dump", path).splitlines()]
    return [(row[1], ns(row[3]), ns(row[4]), row[7]) for row in rows if row[0] == "State" and row[2] == kind]


def test_twenty_sequences_have_twenty_colours_whatever_their_numbers(shell, trace_of):
    paje = export(shell, trace_of("quark"), "paje", "--colour", "sequence").read_text()
    colours = re.findall(r'_task "sequence \d+" "(.*)"', paje)
    assert len(set(colours)) == 20 and colours[20:] == colours[:2]
    figure = export(shell, trace_of("quark"), "svg", "--colour", "sequence").read_text()
    legend = re.findall(r'fill="(#\w+)"[^<]*/>\s*<text[^>]*>(sequence [^<]*)', figure)
    assert [name for _, name in legend[:3]] == ["sequence 0, 800", "sequence 40, 840", "sequence 80"]
    assert len({colour for colour, _ in legend}) == 20
    assert all(figure.count(f'fill="{colour}"') >= 2 for colour, _ in legend)


def test_plasmas_workers_wait_whenever_they_do_nothing_else(shell, trace_of):
    paje = export(shell, trace_of("quark"), "paje")
    states = sorted(state for kind in ("Task", "Activity") for state in paje_states(paje, kind) if state[0] == "thief")
    assert [state[3] for state in states[-44:]] == ["dgemm", "wait"] * 22
    assert all(before[2] == after[1] for before, after in zip(states, states[1:]))
    (worker,) = [worker for worker in shell.ask("summary", trace_of("quark"))["workers"] if worker["name"] == "thief"]
    waited_ns = sum(end - begin for _, begin, end, value in states if value == "wait")
    assert waited_ns == worker["total_ns"] - worker["executing_ns"]
    assert '"wait"' not in export(shell, shell.record(SEQUENCES, "other").trace, "paje").read_text()


@pytest.mark.parametrize("format", ["otf2", "perfetto", "chrome", "paje"])
def test_each_workers_queue(shell, trace_of, format):
    counters = READERS[format](export(shell, trace_of("quark"), format)).counters
    queues = [values for name, values in counters.items() if name.startswith("locally queued tasks")]
    # Paje's are one type, in two containers.
    lengths = sorted(length for queue in queues for length in queue if length)
    assert lengths == sorted([*range(1, 5), *range(1, 6), *range(1, 17), *range(1, 18)])


def test_cancelled_tasks_callbacks_and_bytes_reach_the_tables(shell, trace_of):
    directory = export(shell, trace_of("quark"), "csv")
    tasks = pandas.read_csv(directory / "tasks.csv", index_col="kernel")
    assert len(tasks) == 24 and list(pandas.read_csv(directory / "cancelled_tasks.csv").kernel) == ["dropped"]
    assert list(tasks.loc["fill", ["bytes_read", "bytes_written", "bytes_moved"]]) == [0, 200, 0]
    assert list(tasks.queue["dgemm"]) == [0] * 5 + [1] * 17
    assert tasks.ready_ns["sum"] == tasks.end_ns["fill"]
    accesses = pandas.read_csv(directory / "accesses.csv", index_col="task")
    assert list(accesses.loc[tasks.id["fill"], ["mode", "reads", "writes"]]) == ["write", 0, 1]
    slices = pandas.read_csv(directory / "slices.csv")
    assert list(slices.name).count("report (callback)") == 1 and "unknown" not in set(slices.name)


@pytest.mark.parametrize("format", ["rec", "dot"])
def test_a_cancelled_task_still_orders_others(shell, trace_of, format):
    exported = export(shell, trace_of("quark"), format)
    edges = {tuple(int(task.removeprefix("task_")) for task in edge) for edge in READERS[format](exported).edges}
    (dropped,) = [after for before, after in edges if before == 23]
    assert dropped > 24 and (dropped, 24) in edges
    assert shell.ask("summary", exported)["cancelled_tasks"] == 1


def test_edges_between_ranks_have_their_bytes(shell, trace_of):
    directory = export(shell, trace_of("two ranks"), "csv")
    rank = pandas.read_csv(directory / "tasks.csv", index_col="id").process
    edges = pandas.read_csv(directory / "edges.csv")
    crosses = rank[edges.predecessor].values != rank[edges.successor].values
    assert set(edges.bytes[crosses]) == {32 * 32 * 4} and edges.bytes[~crosses].isna().all()
    assert export(shell, trace_of("two ranks"), "dot").read_text().count("[bytes=4096]") == crosses.sum()


def records_of(path):
    return [dict(line.split(": ", 1) for line in text.splitlines()) for text in path.read_text().split("\n\n") if text]


@pytest.mark.parametrize("run", ["cholesky", "quark", "two ranks"])
def test_starpu_tasks_rec_complete_takes_our_tasks(shell, trace_of, run):
    exported = export(shell, trace_of(run), "rec")
    done = shell.call("starpu_tasks_rec_complete", exported, "completed", **ONE_WORKER)
    assert done.returncode == 0, done.stderr
    assert (shell.directory / "completed").read_text() == exported.read_text()


@pytest.mark.parametrize("run", ["cholesky", "quark", "everything"])
def test_rec_has_what_starpu_replay_relies_on(shell, trace_of, run):
    """It submits at each blank line, takes numbers for ids, and keeps a priority until it reads another."""
    exported = export(shell, trace_of(run), "rec")
    assert exported.read_text().endswith("\n\n") and "\n\n\n" not in exported.read_text()
    records = records_of(exported)
    ids = {int(record["JobId"]) for record in records}
    assert len(ids) == len(records)
    assert {int(job) for record in records for job in record.get("DependsOn", "").split()} <= ids
    bodies = [record for record in records if "WorkerId" in record]
    assert [int(body["SubmitOrder"]) for body in bodies] == list(range(1, len(bodies) + 1))
    for body in bodies:
        assert re.fullmatch(r"taskscope_\w+", body["Model"], re.ASCII) and "Priority" in body
        assert len(body["Handles"].split()) == len(body["Modes"].split()) == len(body["Sizes"].split())
        assert all(mode[0] in "RW" for mode in body["Modes"].split())


def test_rec_tells_a_write_from_an_update(shell, trace_of):
    exported = export(shell, trace_of("quark"), "rec")
    bodies = {record["Name"]: record for record in records_of(exported) if "Name" in record}
    assert {name: body["Modes"] for name, body in bodies.items()} == {"dgemm": "R", "fill": "W", "sum": "RW RWX"}
    mean_ns = shell.ask("summary", trace_of("quark"))["kernels"][0]["mean_ns"]
    estimates = [float(word) for word in bodies["dgemm"]["EstimatedTime"].split()]
    assert estimates == pytest.approx([mean_ns / 1000] * 2, rel=1e-3)


@pytest.mark.parametrize("run", [*RUNS, "starpu/cholesky_tag_10x10", "parsec/ptg_bw_2ranks"])
def test_starvz_finds_the_summarys_figures(shell, trace_of, run):
    summary = shell.ask("summary", trace_of(run))
    exported = export(shell, trace_of(run), "starvz")
    found = starvz(exported)
    assert "CPU" in min(found.counters) or "CUDA" in min(found.counters)
    assert by_name(found.tasks.values()) == {
        name.replace(",", ";"): figures for name, figures in listed(summary["kernels"]).items()
    }
    assert set(found.edges) <= set(rec(exported / "tasks.rec").edges)
    assert len(found.messages) == (summary["messages"] or 0)
    assert sum(found.transfers) == ((summary["transfers"] or {}).get("bytes") or 0)
    again = shell.ask("summary", export(shell, trace_of(run), "starvz"))
    assert (again["tasks"], again["edges"]) == (summary["tasks"], summary["edges"])


@pytest.mark.parametrize("name", ['f<a, "b">->c', "Idle", "x" * 600], ids=["punctuation", "a state", "long"])
def test_no_name_shifts_starvzs_columns(shell, name):
    found = starvz(export(shell, shell.record(EVERYTHING, name).trace, "starvz"))
    assert sorted(count for count, _ in by_name(found.tasks.values()).values()) == [1, 1, 2, 3, 3]


def test_starpus_own_files_are_not_replaced(shell, trace_of):
    theirs = samples.starpu_directory(shell.directory / "theirs")
    before = contents_of(theirs)
    assert shell.taskscope("export", trace_of("quark"), "--format", "starvz", "-o", theirs).returncode == 1
    assert contents_of(theirs) == before


NAMES = [
    '=cmd|"/C x"!A0',
    "x'); DROP TABLE tasks;--",
    'a" -> "b\\N &lt; #c\\',
    "two\nlines\x1b[2J\udcff",
    "Task",
    "_s0",
]


@FORMATS
@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_names_stay_text(shell, name, format):
    run = shell.record(EVERYTHING, name)
    found = READERS[format](export(shell, run.trace, format))
    expected = name.replace("\udcff", "\ufffd")
    if format not in ("chrome", "perfetto", "sqlite"):
        expected = expected.replace("\n", "\\x0a").replace("\x1b", "\\x1b")
    expected = {
        "paje": expected.replace('"', "'"),
        "csv": "'" + expected if name.startswith("=") else expected,
        "rec": expected + " " if name.endswith("\\") else expected,
    }.get(format, expected)
    counts = {kernel: count for kernel, (count, _) in by_name(found.tasks.values()).items()}
    assert counts == {"dgemm": 3, "update": 3, "parent": 1, "child": 1, expected: 2}


def contents_of(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@FORMATS
def test_a_failed_export_changes_nothing(shell, trace_of, format):
    command = [TASKSCOPE, "export", trace_of("cholesky"), "--format", format, "-o", f"out-{format}"]
    for _ in ("no earlier export", "an earlier export"):
        before = contents_of(shell.directory)
        done = shell.call("prlimit", "--fsize=4096", *command)
        assert done.returncode == 1 and done.stderr.lower().count("\n") == 1, done.stderr
        assert f"cannot write out-{format}: " in done.stderr
        assert contents_of(shell.directory) == before
        export(shell, trace_of("everything"), format)
    assert len(READERS[format](export(shell, trace_of("cholesky"), format)).tasks) == 220


def test_an_interrupted_export_leaves_nothing(shell):
    trace = shell.record(BUILD / "tests/programs/annotated", "pair", 1, 3_000_000).trace
    process = shell.start(TASKSCOPE, "export", trace, "--format", "sqlite", "-o", "out")
    while not list(shell.directory.glob(".*/new")) and process.poll() is None:
        time.sleep(0.001)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert list(shell.directory.iterdir()) == [trace]


@FORMATS
def test_no_trace_is_overwritten(shell, trace_of, format):
    trace = shutil.copytree(trace_of("everything"), shell.directory / "trace")
    (file,) = trace.iterdir()
    (shell.directory / "link").symlink_to(file)
    shutil.copy(file, shell.directory / "renamed")
    (shell.directory / "theirs.json").write_text('[{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":1}]')
    (shell.directory / "theirs.pftrace").write_bytes(b"\n\x02\x40\x01")
    before = contents_of(shell.directory)
    for target in ("trace", "trace/", file, "link", "new.tks", "renamed", "theirs.json", "theirs.pftrace", "."):
        done = shell.taskscope("export", trace, "--format", format, "-o", target)
        assert done.returncode == 1 and done.stderr.count("\n") == 1, target
    assert contents_of(shell.directory) == before


@pytest.mark.parametrize(
    "options, code, message",
    [
        ([], 2, "export needs --format: paje, otf2"),
        (["--format", "xml"], 2, "not 'xml'"),
        (["--format", "otf2"], 2, "writes a directory; name it with -o"),
        (["--format", "sqlite", "-o", "-"], 2, "writes a file; name it with -o"),
        (["--format", "csv", "--table", "jobs"], 2, "there is no table 'jobs'; there are: about, processes"),
        (["--format", "dot", "--table", "tasks"], 2, "--table needs --format csv"),
        (["--format", "paje", "--colour", "slack"], 2, "--colour slack needs --format svg"),
        (["--format", "dot", "-o", "missing/out"], 1, "cannot write missing/out: No such file or directory"),
        (["--format", "dot", "-o", "/dev/full"], 1, "cannot write /dev/full: No space left on device"),
    ],
)
def test_refusals(shell, trace_of, options, code, message):
    done = shell.taskscope("export", trace_of("everything"), *options)
    assert (done.returncode, done.stdout) == (code, "") and message in done.stderr
