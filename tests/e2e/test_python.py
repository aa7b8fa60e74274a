"""The Python package: regions in a program, and traces as frames."""

import importlib
import re
import shutil
import sys

import pytest
from harness import BUILD, ROOT, on_workers
from jobs import launch, record

PACKAGES = BUILD / "lib/python3/dist-packages"
WAITS = BUILD / "examples/flaws/needless_waits"
MARKED = '''
import threading, taskscope

@taskscope.region
def solve(depth, *, scale=1):
    """Recurs."""
    return scale if depth == 0 else solve(depth - 1, scale=scale * 2)

@taskscope.region("fail \\u00e9")
def fail():
    raise KeyError("expected")

with taskscope.region("all"):
    try:
        fail()
    except KeyError:
        print(solve(2), solve.__name__, solve.__doc__)
    thread = threading.Thread(target=solve, args=[0])
    thread.start()
    thread.join()
    taskscope.counter("residual", 0.25)
'''


@pytest.fixture
def taskscope(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGES)
    return importlib.import_module("taskscope")


def test_regions_nest_on_each_thread_and_end_with_an_exception(shell, taskscope):
    run = shell.record_unchanged(sys.executable, "-c", MARKED, PYTHONPATH=PACKAGES)
    assert run.stdout == "4 solve Recurs.\n"
    trace = taskscope.open(run.trace)
    regions = trace.tables["regions"].sort_values("start_ns")
    assert regions.name.tolist() == ["all", "fail é", "solve", "solve", "solve", "solve"]
    assert (regions.depth - regions.depth.iloc[0]).tolist() == [0, 1, 1, 2, 3, 0] and regions.thread.nunique() == 2
    assert trace.tables["counters"][["name", "value"]].values.tolist() == [["residual", 0.25]]
    assert taskscope.open(run.trace, region="fail é").summary["wall_ns"] < trace.summary["wall_ns"]


def test_a_program_can_write_its_own_trace_and_needs_no_pandas(shell):
    script = MARKED + "import sys; assert 'pandas' not in sys.modules"
    assert shell.call(sys.executable, "-c", script, PYTHONPATH=PACKAGES, TASKSCOPE_OUTPUT="T").returncode == 0
    assert {region["name"]: region["count"] for region in shell.ask("summary", "T")["regions"]}["solve"] == 4


def test_a_copy_elsewhere_uses_the_recorder_of_the_run(shell):
    shutil.copytree(PACKAGES / "taskscope", shell.directory / "taskscope")
    assert len(shell.record(sys.executable, "-c", MARKED, PATH="").summary["regions"]) == 3
    assert "no taskscope on the PATH" in shell.call(sys.executable, "-c", MARKED, PATH="").stderr
    assert shell.call(sys.executable, "-c", MARKED, PATH=BUILD / "bin").returncode == 0


def test_what_cannot_be_a_region_is_refused(taskscope):
    def generator():
        yield

    async def coroutine():
        pass

    for subject in (generator, coroutine, b"bytes"):
        with pytest.raises(TypeError):
            taskscope.region(subject)


def test_the_frames_hold_what_the_commands_say(shell, taskscope):
    run = shell.record(WAITS, **on_workers(2))
    trace = taskscope.open(run.trace)
    assert trace.summary == run.summary and run.summary["verdict"] in repr(trace)
    tasks = trace.tables["tasks"]
    assert tasks.kernel.str.split().str[0].value_counts().to_dict() == {"relax": 168, "refine": 24}
    kernels = trace.frame("kernels").set_index("name")
    assert tasks.groupby("kernel").duration_ns.sum().to_dict() == kernels.self_ns.to_dict()
    assert trace.frame("workers")["time.executing_ns"].sum() == trace.frame("time").executing_ns[0]
    assert {"tasks", "edges", "messages"} <= set(trace.tables) and all(len(t.columns) for t in trace.tables.values())
    assert trace.tables["messages"].empty and trace.frame("locks").empty
    part = taskscope.open(run.trace, end=f"{tasks.end_ns.median():.0f}ns")
    assert 90 < len(part.tables["tasks"]) == part.summary["tasks"] < 100


def test_a_query_keeps_whole_numbers_and_repeated_names(shell, taskscope):
    trace = taskscope.open(shell.record(WAITS, "mended").trace)
    frame = trace.sql("-- a comment\nSELECT 9007199254740993 AS n, 'a' AS n UNION ALL SELECT NULL, NULL")
    assert list(frame.columns) == ["n", "n"] and frame.iloc[0, 0] == 2**53 + 1 and frame.iloc[1].isna().all()


def test_errors_have_the_programs_words(shell, taskscope):
    with pytest.raises(taskscope.Error, match="nowhere"):
        taskscope.open(shell.directory / "nowhere")
    trace = taskscope.open(shell.record(WAITS, "mended").trace)
    with pytest.raises(taskscope.Error, match="absent"):
        trace.sql("SELECT * FROM absent")
    with pytest.raises(taskscope.Error, match="cannot tell"):
        trace.frame("communication.ranks")
    with pytest.raises(KeyError, match="only .*tasks"):
        trace.tables["nothing"]
    with pytest.raises(KeyError):
        trace.frame("kernels.nothing")


def test_one_rank_of_a_job_can_open_a_trace_alone(shell):
    record(shell, "mpich", 2, BUILD / "examples/mpi/waits-mpich", "mended")
    script = "import taskscope; print(taskscope.open('T').frame('communication.ranks').sends.tolist())"
    done = launch(shell, "mpich", (1, sys.executable, "-c", script), (1, "true"), PYTHONPATH=PACKAGES)
    assert done.stdout == "[20, 0]\n", done.stderr


def test_the_code_of_the_manual(shell):
    marking, reading = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    regions = shell.record(sys.executable, "-c", marking, PYTHONPATH=PACKAGES).summary["regions"]
    assert {region["name"] for region in regions} == {"assemble", "solve", "step"}
    shell.record(WAITS, **on_workers(2)).trace.rename(shell.directory / "before")
    done = shell.call(sys.executable, "-c", reading, PYTHONPATH=PACKAGES)
    assert done.returncode == 0 and "refine" in done.stdout, done.stderr
