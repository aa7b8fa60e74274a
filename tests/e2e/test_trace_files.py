"""Reading traces: stored ones, damaged ones, and things that are none."""

import json
import os
import pty
import random
import re
import shutil
import signal
import struct

import pytest
from harness import BUILD, ROOT, TASKSCOPE, record

ANNOTATED = BUILD / "tests/programs/annotated"
STORED = ROOT / "tests/traces"


def frames_of(data):
    """(offset, stream, size), following docs/format.md."""
    offset = 16
    while offset < len(data):
        magic, stream, _, stored = struct.unpack_from("<4sIII", data, offset)
        assert magic == b"FRAM"
        yield offset, stream, 64 + stored
        offset += 64 + stored


@pytest.fixture
def file(shell):
    return next(shell.record(ANNOTATED, "pair", 3, 100).trace.iterdir())


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.json")))
def test_traces_of_released_formats_open_whole(shell, name):
    expected = json.loads((STORED / f"{name}.json").read_text())
    summary = shell.ask("summary", STORED / f"{name}.tks")
    for part in ("kernels", "regions", "monitors"):
        summary[part] = {entry["name"]: [entry["count"], entry["total_ns"]] for entry in summary[part]}
    assert {key: summary[key] for key in expected} == expected


def within(expected, found):
    """`found`, without the fields that later releases have added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: within(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return [within(*pair) for pair in zip(expected, found)]
    return pytest.approx(found) if isinstance(found, float) else found


@pytest.mark.parametrize("answers", sorted(STORED.glob("*/*.json")), ids=lambda path: path.stem)
def test_a_trace_of_a_release_gives_the_answers_that_it_gave_then(shell, answers):
    expected = json.loads(answers.read_text())
    assert within(expected, shell.ask("summary", answers.with_suffix(""))) == expected


def test_a_damaged_frame_costs_only_its_own_records(shell, file):
    data = bytearray(file.read_bytes())
    offset, _, size = next(frame for frame in frames_of(data) if frame[1] == 2)
    data[offset + size - 1] ^= 1
    file.write_bytes(data)
    summary = shell.ask("summary", file.parent)
    assert not summary["complete"] and summary["tasks"] == 4
    assert {region["name"]: region["count"] for region in summary["regions"]}["pair"] == 200
    assert f"{file} fails its checksum in the frame at byte {offset}" in summary["warnings"][0]
    assert summary["time"]["dependencies_ns"] is None and summary["findings"] == []
    assert "unavailable, because" in shell.taskscope("summary", file.parent).stdout
    assert "unavailable, because" in shell.taskscope("why", file.parent, 1).stderr


def test_no_damage_crashes_the_reader_or_passes_unnoticed(shell, file):
    data = file.read_bytes()
    dice = random.Random(1)
    for trial in range(120):
        at = dice.randrange(16, len(data))
        file.write_bytes(data[:at] if trial % 2 else data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        done = shell.taskscope("summary", file.parent, "--json")
        if done.returncode == 0:
            assert not json.loads(done.stdout)["complete"] or at in [offset for offset, _, _ in frames_of(data)]
        else:
            assert done.returncode == 1 and str(file) in done.stderr


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "is empty"),
        (b"hello, world, at length", "not a taskscope trace"),
        (b"\x89TKSCOP\n" + struct.pack("<II", 99, 0), "format version 99"),
    ],
)
def test_what_is_no_trace_is_named(shell, content, cause):
    (shell.directory / "x.tks").write_bytes(content)
    done = shell.taskscope("summary", "x.tks")
    assert done.returncode == 1 and "x.tks" in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        (["absent"], "absent: No such file"),
        (["."], "holds no file of a known format"),
        ([], "no trace in the current directory"),
    ],
)
def test_a_missing_trace_is_named(shell, words, cause):
    done = shell.taskscope("summary", *words)
    assert done.returncode == 1 and cause in done.stderr


def test_stray_files_are_ignored_and_nothing_is_written(shell, file):
    for stray in (".DS_Store", f"._{file.name}", "notes.txt"):
        (file.parent / stray).write_text("x")
    before = {path: path.stat().st_mtime_ns for path in file.parent.iterdir()}
    assert shell.ask("summary", file.parent)["complete"]
    assert before == {path: path.stat().st_mtime_ns for path in file.parent.iterdir()}


def test_names_stay_text(shell):
    run = shell.record(ANNOTATED, 'a"\\\n\033[31m\udcffé', 0, 0)
    assert run.summary["kernels"][0]["name"] == 'a"\\\n\033[31m\ufffdé'
    assert "\033" not in run.stderr and "\\x1b[31m" in run.stderr


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its summary takes long enough to be cached."""
    trace = tmp_path_factory.mktemp("large") / "t"
    record(trace, [BUILD / "bench/scale/shapes", "flat", 3_000_000], {"OMP_NUM_THREADS": 1})
    return trace


def test_a_slow_answer_is_cached_by_content(shell, large):
    shutil.copytree(large, shell.directory / "t")
    cache = {"XDG_CACHE_HOME": shell.directory / "cache"}
    first = shell.taskscope("summary", "t", **cache).stdout
    (entry,) = shell.directory.glob("cache/taskscope/*")
    written_ns = entry.stat().st_mtime_ns
    assert shell.taskscope("summary", "t", **cache).stdout == first and entry.stat().st_mtime_ns == written_ns
    entry.write_bytes(entry.read_bytes()[:-9])
    assert shell.taskscope("summary", "t", **cache).stdout == first
    (file,) = shell.directory.glob("t/*")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    assert "(incomplete)" in shell.taskscope("summary", "t", **cache).stdout


def entries_of(shell):
    return {entry.name: entry.stat().st_mtime_ns for entry in shell.directory.glob("cache/taskscope/*")}


def test_every_answer_comes_again_from_the_cache_with_its_warnings_and_status(shell, large):
    shutil.copytree(large, shell.directory / "cut")
    (file,) = shell.directory.glob("cut/*")
    os.truncate(file, file.stat().st_size - 10)
    cache = {"XDG_CACHE_HOME": shell.directory / "cache"}
    questions = [
        (["why", large, "last"], 0),
        (["why", large, "7"], 0),
        (["predict", large, "--workers", "2", "--json"], 0),
        (["diff", large, "cut"], 0),
        (["diff", "--same-graph", large, STORED / "v1-openmp.tks"], 3),
    ]
    warned = False
    for count, (question, status) in enumerate(questions, 1):
        first = shell.call(TASKSCOPE, *question, **cache)
        entries = entries_of(shell)
        again = shell.call(TASKSCOPE, *question, **cache)
        assert first.returncode == status and len(entries) == count and entries_of(shell) == entries
        assert (again.returncode, again.stdout, again.stderr) == (status, first.stdout, first.stderr)
        warned |= "records are missing" in again.stderr
    assert warned


def test_the_summary_that_run_printed_is_not_worked_out_again(shell):
    cache = {"XDG_CACHE_HOME": shell.directory / "cache"}
    run = shell.taskscope("run", "-o", "t", "--", BUILD / "bench/scale/shapes", "flat", 3_000_000, **cache)
    entries = entries_of(shell)
    answers = {shell.taskscope("summary", *trace, **cache).stdout for trace in ([], ["t"])}
    assert len(entries) == 1 and entries_of(shell) == entries
    assert answers == {shell.taskscope("summary", "t", XDG_CACHE_HOME=shell.directory / "empty").stdout}
    assert answers.pop() in run.stderr


def test_packed_tables_give_the_figures_that_streaming_gives(shell, large):
    """Only large tables are packed, and --statistics-only builds none."""
    whole = json.loads(shell.taskscope("summary", large, "--json").stdout)
    streamed = json.loads(shell.taskscope("summary", large, "--json", "--statistics-only").stdout)
    assert whole["tasks"] == 3_000_000 and whole["model_bytes"] < 50 * whole["tasks"]
    assert whole["kernels"][0]["total_ns"] == pytest.approx(streamed["kernels"][0]["total_ns"], abs=whole["tasks"])
    middle = whole["wall_ns"] // 2
    halves = [
        json.loads(shell.taskscope("summary", large, "--json", option, f"{middle}ns").stdout)
        for option in ("--to", "--from")
    ]
    assert whole["tasks"] - sum(half["tasks"] for half in halves) in (0, 1)
    assert sum(half["graph"]["work_ns"] for half in halves) == whole["graph"]["work_ns"]


@pytest.mark.address_space
def test_a_trace_too_large_for_memory_is_refused_with_what_fits(shell, large):
    limited = ["bash", "-c", 'ulimit -v 300000; exec "$@"', "-", TASKSCOPE, "summary", large]
    refused = shell.call(*limited)
    assert refused.returncode == 1 and "needs about" in refused.stderr and "--statistics-only" in refused.stderr
    summary = json.loads(shell.call(*limited, "--statistics-only", "--json").stdout)
    assert summary["complete"] and summary["tasks"] == 3_000_000


def test_long_work_shows_progress_and_ends_at_ctrl_c(shell, large):
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(TASKSCOPE, [TASKSCOPE, "summary", "--thorough", large], {"TERM": "xterm"})
    screen = os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    assert re.search(rb"\d s (reading|analysing) ", screen)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
