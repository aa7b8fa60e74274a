"""Short calls and regions are folded by default, and keep their counts and totals."""

import pytest
from harness import BUILD, ROOT

PROGRAM = BUILD / "tests/host/fine_grained"
STEPS = 40_000
SETTINGS = {"OMP_NUM_THREADS": 2, "OPENBLAS_NUM_THREADS": 1}


def record(shell, name, *words):
    done = shell.taskscope("run", "-o", name, *words, **SETTINGS)
    assert done.returncode == 0, done.stderr
    done.summary = shell.ask("summary", name)
    done.bytes = sum(file.stat().st_size for file in (shell.directory / name).iterdir())
    return done


def exact_figures(summary):
    named = {
        entry["name"]: (entry["count"], entry["flops"], entry["bytes"])
        for part in ("kernels", "regions", "parallel_regions")
        for entry in summary[part]
    }
    return named, summary["tasks"], summary["complete"]


@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
@pytest.mark.parametrize("shape", ["regions", "barriers", "tasks"])
def test_folding_keeps_every_count(shell, runtime, shape):
    program = PROGRAM
    if runtime == "libomp":
        shell.build("clang", "-O2", "-g", "-fopenmp", ROOT / "tests/host/fine_grained.c", "-lopenblas")
        program = "./a.out"
    folded = record(shell, "folded", program, shape, STEPS)
    logged = record(shell, "logged", "--every-call", program, shape, STEPS)
    assert folded.stdout == logged.stdout and exact_figures(folded.summary) == exact_figures(logged.summary)
    assert folded.bytes < logged.bytes / 2
    daxpy, each = (next(r for r in run.summary["regions"] if r["name"] == "daxpy") for run in (folded, logged))
    assert (daxpy["count"], daxpy["flops"], daxpy["folded"]) == (8 * STEPS, 2 * 288 * STEPS, 8 * STEPS - 2000)
    assert daxpy["p50_ns"] is None and each["p50_ns"] > 0 and each["folded"] == 0
    assert sum(folded.summary["time"].values()) == sum(worker["total_ns"] for worker in folded.summary["workers"])
    assert "--every-call" in " ".join(folded.summary["warnings"]) and "--every-call" not in " ".join(
        logged.summary["warnings"]
    )


def test_a_small_run_is_not_folded(shell):
    summary = record(shell, "t", PROGRAM, "regions", 200).summary
    assert {entry["folded"] for entry in summary["regions"] + summary["parallel_regions"]} == {0}


@pytest.mark.parametrize("words", ["why last", "predict --workers 1,2,4", "check --strict", "report -o r.html"])
def test_a_folded_trace_answers(shell, words):
    record(shell, "t", PROGRAM, "tasks", STEPS)
    command, *rest = words.split()
    done = shell.taskscope(command, "t", *rest)
    assert done.returncode == 0, done.stdout + done.stderr


def test_overhead_is_stated_and_is_prominent_where_it_bends_the_answer(shell):
    run = shell.record(BUILD / "bench/scale/shapes", "flat", 500_000, OMP_NUM_THREADS=1)
    overhead = run.summary["overhead"]
    assert overhead["share"] == pytest.approx(overhead["estimated_ns"] / run.summary["wall_ns"], rel=1e-3)
    assert overhead["share"] > 0.05 and "enough to bend what follows" in run.stderr.splitlines()[3]
    calm = shell.record(BUILD / "tests/programs/annotated", "pair", 3, 100)
    assert calm.summary["overhead"]["estimated_ns"] < overhead["estimated_ns"] / 100 and calm.summary["warnings"] == []
