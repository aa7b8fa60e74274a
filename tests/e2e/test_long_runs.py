"""A run that does not fit in memory gives, piece by piece, the answers that it gives whole."""

import json

import pytest
from conftest import Shell
from harness import BUILD, TASKSCOPE

TASKS = 3_000_000
MEMORY_KIB = 400_000


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    recorder = Shell(tmp_path_factory.mktemp("long"))
    return recorder.record(BUILD / "bench/scale/shapes", "phases", TASKS, OMP_NUM_THREADS=2)


def ask_in_little_memory(shell, *words):
    script = f'ulimit -v {MEMORY_KIB}; exec "$@"'
    done = shell.call("sh", "-c", script, "-", TASKSCOPE, *words, "--json", XDG_CACHE_HOME=shell.directory)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_pieces_add_up_to_the_whole(shell, long_run):
    whole, pieces = long_run.summary, ask_in_little_memory(shell, "summary", long_run.trace)
    assert pieces["model_bytes"] < whole["model_bytes"] / 4
    for field in ("tasks", "wall_ns", "phase_count", "phases"):
        assert pieces[field] == whole[field], field
    assert pieces["tasks"] == TASKS and pieces["kernels"][0]["total_ns"] == whole["kernels"][0]["total_ns"]
    assert pieces["time"] == pytest.approx(whole["time"], abs=whole["wall_ns"] / 1000)
    for field in ("work_ns", "span_ns"):
        assert pieces["graph"][field] == pytest.approx(whole["graph"][field], rel=0.001)
    assert pieces["findings"][0]["id"] == whole["findings"][0]["id"]


def test_phases_keep_their_numbers_and_their_tasks(shell, long_run):
    first, last = (long_run.summary["phases"][number - 1] for number in (200, 204))
    window = ask_in_little_memory(shell, "summary", long_run.trace, "--phase", "200-204")
    assert window["tasks"] == 50_000 and window["wall_ns"] <= last["end_ns"] - first["begin_ns"]
    assert window["time"]["unknown_ns"] == 0
    prediction = ask_in_little_memory(shell, "predict", long_run.trace, "--phase", "200-204")
    assert prediction["observed_ns"] == window["wall_ns"]
