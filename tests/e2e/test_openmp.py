import shutil

import pytest
from harness import BUILD, ROOT, on_workers

PROGRAMS = BUILD / "tests/programs"
COMPILERS = pytest.mark.parametrize("suffix", ["", "-clang"], ids=["gcc", "clang"])
MS = 1_000_000

# Tasks, edges and depth, worked out by hand from openmp_constructs.cpp.
GRAPHS = {
    "depend_modes": (7, 3 + 3 * 2 + 2, 4),
    "depend_objects": (4, 3, 4),
    "recursion": (464, 0, 1),
    "taskgroup": (2, 0, 1),
    "taskloops": (109, 0, 1),
    "untied": (40, 0, 1),
    "detach": (3, 1, 2),
    "undeferred": (4, 2, 3),
    "large_arguments": (1, 0, 1),
    "task_reduction": (10, 0, 1),
    "nested_teams": (6, 0, 1),
    "worksharing": (8, 0, 1),
    "orphaned": (14, 0, 1),
}


@COMPILERS
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("construct", GRAPHS)
def test_graph_and_result_depend_on_neither_compiler_nor_threads(shell, construct, threads, suffix):
    command = [PROGRAMS / f"openmp_constructs{suffix}", construct]
    plain = shell.call(*command, **on_workers(threads))
    # libomp 14 aborts at the end of a one-thread region that detached a task, traced or not.
    assert plain.returncode == 0 or (construct, threads, suffix) == ("detach", 1, "-clang")
    run = shell.record(*command, expect=plain.returncode, **on_workers(threads))
    assert run.stdout == plain.stdout
    summary = run.summary
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == GRAPHS[construct]
    assert summary["complete"] == (plain.returncode == 0)
    assert not [
        warning for warning in summary["warnings"] if "never finished" in warning or "without a begin" in warning
    ]
    assert summary["graph"]["span_ns"] <= summary["wall_ns"]
    assert sum(summary["time"].values()) == sum(worker["total_ns"] for worker in summary["workers"])


@COMPILERS
@pytest.mark.parametrize("construct, least_ms", [("taskgroup", 60), ("detach", 60)])
def test_span_passes_through_the_join(shell, construct, least_ms, suffix):
    summary = shell.record(PROGRAMS / f"openmp_constructs{suffix}", construct, **on_workers(4)).summary
    assert summary["graph"]["span_ns"] >= least_ms * MS


@COMPILERS
def test_a_target_task_on_the_host_is_a_task(shell, suffix):
    summary = shell.record_unchanged(PROGRAMS / f"openmp_constructs{suffix}", "target_tasks", **on_workers(2)).summary
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (3, 2, 3)
    assert len(summary["workers"]) == (3 if suffix else 2)
    assert all("target_tasks (openmp_constructs.cpp:" in kernel["name"] for kernel in summary["kernels"])
    assert summary["graph"]["span_ns"] >= 60 * MS and summary["graph"]["work_ns"] < 1.5 * summary["graph"]["span_ns"]
    assert not [warning for warning in summary["warnings"] if not warning.startswith("gains are unavailable")]


@COMPILERS
@pytest.mark.parametrize("enabled, tasks, cancelled", [("true", 1, 10), ("false", 11, 0)])
def test_cancelled_tasks_are_called_cancelled(shell, enabled, tasks, cancelled, suffix):
    program = PROGRAMS / f"openmp_constructs{suffix}"
    run = shell.record_unchanged(program, "cancelled", OMP_CANCELLATION=enabled, **on_workers(2))
    assert (run.summary["tasks"], run.summary["cancelled_tasks"]) == (tasks, cancelled)
    assert ("10 more cancelled" in run.stderr) == (cancelled > 0) and "never finished" not in run.stderr


@COMPILERS
def test_a_task_is_ready_when_its_last_predecessor_ends(shell, suffix):
    shell.record(PROGRAMS / f"openmp_constructs{suffix}", "target_tasks", **on_workers(2))
    first, last = shell.ask("why", 1), shell.ask("why", 3)
    assert first["ready_ns"] == first["submit_ns"]
    assert last["ready_ns"] == max(last["predecessors"][0]["end_ns"], last["submit_ns"])


# What clang 15 and later emit for `depend(inout: omp_all_memory)`, which this libomp already understands.
ALL_MEMORY = """#include <omp.h>
#include <stdio.h>
#include <unistd.h>
int a, b;
int main(void) {
    omp_depend_t all;
#pragma omp depobj(all) depend(inout: a)
    struct { long address; size_t size; unsigned char flags; }* clause = (void*)all;
    clause->address = 0, clause->size = 0, clause->flags = 0x80;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out: a)
        usleep(30000), puts("a");
#pragma omp task depend(depobj: all)
        usleep(20000), puts("all");
#pragma omp task depend(in: b)
        puts("b");
    }
}
"""


def test_all_memory_on_libomp(shell):
    shell.build("clang", "-fopenmp", "-xc", "-", stdin=ALL_MEMORY)
    run = shell.record("./a.out")
    assert (run.stdout.split(), run.summary["edges"], run.summary["graph"]["depth"]) == (["a", "all", "b"], 2, 3)


@COMPILERS
def test_kernels_are_named_by_function_and_directive(shell, suffix):
    lines = (ROOT / "examples/suite/cholesky.c").read_text().splitlines()
    expected = {}
    for name, count in {"potrf": 9, "trsm": 36, "syrk": 36, "gemm": 84}.items():
        directive = 2 + next(i for i, line in enumerate(lines) if line.startswith(f"static void {name}("))
        expected[f"{name} (cholesky.c:{directive})"] = count
    summary = shell.record(BUILD / f"examples/suite/cholesky{suffix}", 10, **on_workers(8)).summary
    assert {kernel["name"]: kernel["count"] for kernel in summary["kernels"]} == expected
    assert summary["edges"] == 360
    assert [worker["id"] for worker in summary["workers"]] == list(range(8))


def test_names_outlive_the_binary_and_a_stripped_one_gives_offsets(shell):
    program = shutil.copy(PROGRAMS / "lifecycle", shell.directory / "app")
    named = shell.record(program).trace
    assert shell.call("strip", program).returncode == 0
    assert shell.record(program).summary["kernels"][0]["name"].startswith("app+0x")
    assert shell.ask("summary", named)["kernels"][0]["name"].startswith("run_tasks (lifecycle.c:")


def test_fortran(shell):
    run = shell.record(PROGRAMS / "chain", OMP_NUM_THREADS=2)
    assert (run.stdout, run.summary["tasks"], run.summary["edges"]) == ("10\n", 10, 9)
    assert run.summary["kernels"][0]["name"] == "advance (chain.f90:6)"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_runtime_that_python_loads_privately(shell, compiler):
    assert (
        shell.call(
            compiler, "-shared", "-fPIC", "-fopenmp", ROOT / "tests/programs/plugin.c", "-o", "plugin.so"
        ).returncode
        == 0
    )
    run = shell.record(
        "/usr/bin/python3", "-c", "import ctypes; print(ctypes.CDLL('./plugin.so').run_tasks(25))", OMP_NUM_THREADS=2
    )
    assert (run.stdout, run.summary["tasks"]) == ("25\n", 25)


def test_a_gcc_program_on_libomp_is_counted_once(shell):
    assert (
        shell.call("gcc", "-c", "-fopenmp", f"-I{ROOT}/examples", ROOT / "tests/programs/lifecycle.c").returncode == 0
    )
    assert shell.call("clang", "-fopenmp", "lifecycle.o", "-o", "mixed").returncode == 0
    summary = shell.record("./mixed", OMP_NUM_THREADS=2).summary
    assert summary["tasks"] == 100
    assert [runtime["scheduler"] for runtime in summary["processes"][0]["runtimes"]] == ["libomp"]


def test_the_demo_factorizes(shell):
    summary = shell.record(BUILD / "examples/cholesky", 10, 32, OMP_NUM_THREADS=2).summary
    assert [phase["tasks"] for phase in summary["phases"]] == [55, 220]
    assert shell.ask("summary", "--phase", 2)["edges"] == 495
