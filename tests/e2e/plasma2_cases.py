"""Real PLASMA 2 and QUARK against QUARK's own DOT output. They are in no registry, so CI does not run this file.

TASKSCOPE_PLASMA2 names a tree with include/, quark/ and lib/lib{plasma,coreblas,quark}.{a,so}.
"""

import os
import re
from pathlib import Path

import pytest
from conftest import Shell
from harness import ROOT
from test_quark import GRAPHS, check_cancellation, check_graph, check_queues, check_settings, kernel_counts
from test_static_linking import link_flags

TREE = Path(os.environ["TASKSCOPE_PLASMA2"])
SERIAL_BLAS = {"OPENBLAS_NUM_THREADS": 1}
OWN_GRAPH = {"QUARK_DOT_DAG_ENABLE": 1, "QUARK_QUEUE_BEFORE_COMPUTING": 1, **SERIAL_BLAS}
FACTORIZATIONS = {
    "cholesky": ({"dpotrf": 10, "dtrsm": 45, "dsyrk": 45, "dgemm": 120}, 495),
    "lu": ({"dgetrf_incpiv": 10, "dgessm": 45, "dtstrf": 45, "dssssm": 285}, 945),
    "qr": ({"dgeqrt": 10, "dormqr": 45, "dtsqrt": 45, "dtsmqr": 285}, 945),
}

# Takes the factorization, the scheduling, the threads, the tiles of a side and the side of a tile.
DRIVER = r"""#include <plasma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** words) {
    const char* what = words[1];
    const int tiles = atoi(words[4]), side = atoi(words[5]), n = tiles * side;
    PLASMA_Init(atoi(words[3]));
    PLASMA_Disable(PLASMA_AUTOTUNING);
    PLASMA_Set(PLASMA_TILE_SIZE, side);
    PLASMA_Set(PLASMA_INNER_BLOCK_SIZE, side / 4);
    PLASMA_Set(PLASMA_SCHEDULING_MODE, words[2][0] == 's' ? PLASMA_STATIC_SCHEDULING : PLASMA_DYNAMIC_SCHEDULING);
    double *a = malloc(sizeof *a * n * n), sum = 0;
    int* pivots = malloc(sizeof *pivots * n * tiles);
    for (long i = 0; i < (long)n * n; i++) a[i] = drand48() - 0.5;
    for (long i = 0; i < n; i++) a[i / side * (tiles + 1) * side * side + i % side * (side + 1)] = n;
    if (strcmp(what, "indefinite") == 0) a[3L * (tiles + 1) * side * side] = -1;
    PLASMA_desc *A, *T;
    PLASMA_Desc_Create(&A, a, PlasmaRealDouble, side, side, side * side, n, n, 0, 0, n, n);
    PLASMA_Alloc_Workspace_dgeqrf_Tile(n, n, &T);
    const int status = strcmp(what, "qr") == 0         ? PLASMA_dgeqrf_Tile(A, T)
                       : strcmp(what, "lu") == 0       ? PLASMA_dgetrf_incpiv_Tile(A, T, pivots)
                       : strcmp(what, "panel-lu") == 0 ? PLASMA_dgetrf_Tile(A, pivots)
                                                       : PLASMA_dpotrf_Tile(PlasmaLower, A);
    PLASMA_Finalize();
    for (long i = 0; i < (long)n * n; i++) sum += a[i];
    printf("%d %.9g\n", status, status == 0 ? sum : 0);
    return 0;
}
"""


@pytest.fixture(scope="module", params=["shared", "archive"])
def programs(request, tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp(request.param))
    names = ("plasma", "coreblas", "quark")
    libraries = [f"-L{TREE}/lib", f"-Wl,-rpath,{TREE}/lib", *(f"-l{name}" for name in names), "-llapacke", "-lopenblas"]
    if request.param == "archive":
        libraries = [*link_flags(), "-Wl,-Bstatic", *libraries, "-Wl,-Bdynamic", "-lgfortran"]
    headers = [f"-I{TREE}/include", f"-I{TREE}/quark"]
    shell.build("cc", "-w", "-xc", "-", *headers, *libraries, "-lm", "-o", "factorize", stdin=DRIVER)
    shell.build("cc", "-g", ROOT / "tests/quark/graphs.c", *libraries, "-lm", "-o", "graphs")
    return shell.directory


def factorize(shell, *command):
    """Some forks print addresses before the result."""
    run = shell.record(*command, **SERIAL_BLAS)
    assert run.stdout.splitlines()[-1] == shell.call(*command, **SERIAL_BLAS).stdout.splitlines()[-1]
    return run.summary


def own_graph(shell):
    text = (shell.directory / "dot_dag_file.dot").read_text()
    return len(re.findall(r"(?m)^t\d+ \[fillcolor", text)), len(set(re.findall(r"(?m)^t\d+->t\d+", text)))


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_dynamic_scheduling(shell, programs, name):
    command = [programs / "factorize", name, "dynamic", 2, 10, 64]
    kernels, edges = FACTORIZATIONS[name]
    with_dot = shell.record(*command, **OWN_GRAPH).summary
    assert (with_dot["tasks"], with_dot["edges"]) == own_graph(shell) == (sum(kernels.values()), edges)
    summary = factorize(shell, *command)
    assert (kernel_counts(summary), summary["edges"]) == (kernels, edges)
    assert all(kernel["class"] for kernel in summary["kernels"]) and summary["findings"] is not None
    assert summary["graph"]["span_ns"] <= summary["wall_ns"] and summary["time"]["unknown_ns"] == 0
    assert not [warning for warning in summary["warnings"] if not warning.startswith("gains are unavailable")]


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_static_scheduling(shell, programs, name):
    summary = factorize(shell, programs / "factorize", name, "static", 3, 10, 64)
    assert kernel_counts(summary) == FACTORIZATIONS[name][0] and len(summary["workers"]) == 3
    assert "wait" in [region["name"] for region in summary["regions"]]


def test_a_panel_on_several_threads(shell, programs):
    summary = shell.record(programs / "factorize", "panel-lu", "dynamic", 2, 10, 64, **OWN_GRAPH).summary
    tasks, edges = own_graph(shell)
    # Of the readers that a writer waits for, QUARK draws only the last.
    assert summary["tasks"] == tasks and summary["edges"] >= edges


def test_a_matrix_that_is_not_definite(shell, programs):
    run = shell.record(programs / "factorize", "indefinite", "dynamic", 2, 10, 64, **OWN_GRAPH)
    assert run.summary["tasks"] + run.summary["cancelled_tasks"] == own_graph(shell)[0] == 220
    potrf = next(kernel for kernel in run.summary["kernels"] if kernel["name"] == "dpotrf")
    assert (potrf["count"], potrf["flops"]) == (4, 3 * 64 * 65 * 129 // 6)


@pytest.mark.parametrize("threads", [0, 2])
@pytest.mark.parametrize("graph", GRAPHS)
def test_the_graphs_of_the_stand_in(shell, programs, graph, threads):
    check_graph(shell, programs / "graphs", graph, threads)


@pytest.mark.parametrize("check", [check_cancellation, check_queues, check_settings])
def test_the_other_cases_of_the_stand_in(shell, programs, check):
    check(shell, programs / "graphs")
