"""Calls to BLAS, LAPACK and PLASMA in unmodified programs. Expected flops are those of LAPACK Working Note 41."""

import re
from pathlib import Path

import pytest
from harness import BUILD, ROOT, on_workers

PROGRAMS = BUILD / "tests/library"
M, N, K = 12, 7, 5
GEQRF = 2 * M * N**2 - 2 * N**3 / 3 + M * N + N**2 + 14 * N / 3


def calls(summary):
    assert all(region["count"] == 1 for region in summary["regions"])
    return {region["name"]: (region["sizes"][0]["size"], region["flops"]) for region in summary["regions"]}


@pytest.mark.parametrize("program", ["blas_calls", "blas_calls_ilp64"])
def test_fortran_entry_points(shell, program):
    run = shell.record(PROGRAMS / program)
    assert run.stdout == shell.call(PROGRAMS / program).stdout and len(run.stdout.split()) > 10
    band = sum(-1 <= row - column <= 2 for row in range(M) for column in range(N))
    assert calls(run.summary) == {
        "ddot": ("12", 2 * M),
        "sdot": ("12", 2 * M),
        "dznrm2": ("12", 4 * M),
        "zdotc": ("12", 8 * M),
        "cdotu": ("12", 8 * M),
        "idamax": ("12", 0),
        "daxpy": ("12", 2 * M),
        "dgemv": ("12x7", 2 * M * N),
        "dgbmv": ("12x7", 2 * band),
        "dgemm": ("12x7x5", 2 * M * N * K),
        "zgemm": ("12x7x5", 8 * M * N * K),
        "dtrsm": ("12x7", N * M**2),
        "dtrmm": ("12x7", M * N**2),
        "dsyrk": ("7x5", K * N * (N + 1)),
        "dpotrf": ("12", M * (M + 1) * (2 * M + 1) // 6),
        "dgesv": ("12x5", round(2 * M**3 / 3 - M**2 / 2 + 5 * M / 6 + K * (2 * M**2 - M))),
        "dgeqrf": ("12x7", round(GEQRF)),
        "dormqr": ("12x5x7", 4 * K * M * N - 2 * K * N**2 + 3 * K * N),
    }


def test_cblas_and_lapacke_count_the_outermost_call_only(shell):
    run = shell.record(PROGRAMS / "lapack_calls")
    assert run.stdout == shell.call(PROGRAMS / "lapack_calls").stdout and len(run.stdout.split()) > 10
    assert calls(run.summary) == {
        "zdotc": ("12", 8 * M),
        "sdsdot": ("12", 2 * M),
        "dnrm2": ("12", 2 * M),
        "srot": ("12", 6 * M),
        "sgemm": ("12x7x5", 2 * M * N * K),
        "zherk": ("7x5", 4 * K * N * (N + 1)),
        "dtrsm": ("12x7", M * N**2),
        "dsymm": ("12x7", 2 * M**2 * N),
        "dpotrf": ("12", M * (M + 1) * (2 * M + 1) // 6),
        "dgeqrf": ("12x7", round(GEQRF)),
        "dgetrf": ("7x12", round(M * N**2 - N**3 / 3 - N**2 / 2 + 5 * N / 6)),
    }
    sgemm = next(region for region in run.summary["regions"] if region["name"] == "sgemm")
    assert sgemm["bytes"] == 4 * (M * K + K * N + 2 * M * N) and sgemm["class"] == "blas3"


FRUITLESS = """#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <stdlib.h>
void dgemm_(), zaxpy_(), cherk_(), dtrsm_(), csscal_();
int main(int count, char** words) {
    int n = atoi(words[1]), one = 1, info, pivots[n], failures = 0;
    double *a = calloc(2 * n * n, 8), *b = calloc(2 * n * n, 8), zero[2] = {-0.0, 0}, i[2] = {0, 1};
    float real_zero[2] = {0, 1};
    for (int round = 0; round < atoi(words[2]); ++round) {
        failures += LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, a, n) > 0;
        LAPACK_dgesv(&n, &one, a, &n, pivots, b, &n, &info), failures += info > 0;
        LAPACK_dtrtri("L", "N", &n, a, &n, &info), failures += info > 0;
        dgemm_("N", "N", &n, &n, &n, zero, a, &n, a, &n, zero, b, &n);
        dtrsm_("L", "L", "N", "U", &n, &n, zero, a, &n, b, &n);
        cherk_("L", "N", &n, &n, real_zero, a, &n, real_zero, b, &n);
        zaxpy_(&n, zero, a, &one, b, &one);
        csscal_(&n, real_zero, a, &one);
        cblas_sgemv(102, 111, n, n, 0, (float*)a, n, (float*)a, 1, 1, (float*)b, 1);
        cblas_zsyrk(102, 122, 111, n, n, zero, a, n, i, b, n);
        cblas_dscal(n, 0, a, 1);
    }
    cblas_zgemm(102, 111, 111, n, n, n, i, a, n, a, n, zero, b, n);
    for (int j = 0; j < n; ++j) a[j * n + j] = 1;
    return LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, a, n) + failures - 3 * atoi(words[2]);
}"""


@pytest.mark.parametrize("n, rounds", [(160, 2), (4, 3000)], ids=["logged", "folded"])
def test_a_call_that_fails_or_is_scaled_by_zero_claims_no_flops(shell, n, rounds):
    shell.build("cc", "-xc", "-", "-llapacke", "-lopenblas", stdin=FRUITLESS)
    run = shell.record("./a.out", n, rounds, OPENBLAS_NUM_THREADS=1)
    expected = {name: (rounds, 0) for name in "dgesv dtrtri dgemm dtrsm cherk zaxpy csscal sgemv zsyrk dscal".split()}
    expected |= {"dpotrf": (rounds + 1, n * (n + 1) * (2 * n + 1) // 6), "zgemm": (1, 8 * n**3)}
    shell.taskscope("run", "-o", "totals", "--statistics-only", "--", "./a.out", n, rounds, OPENBLAS_NUM_THREADS=1)
    for summary in (run.summary, shell.ask("summary", "totals")):
        assert {call["name"]: (call["count"], call["flops"]) for call in summary["regions"]} == expected


SPELLINGS = {
    "int": "dgemm_ dgemm DGEMM DGEMM_ scipy_dgemm_ cblas_dgemm scipy_cblas_dgemm",
    "long": "dgemm_64_ dgemm_64 DGEMM_64 scipy_dgemm_64_ cblas_dgemm64_ cblas_dgemm_64 scipy_cblas_dgemm64_",
}


@pytest.mark.parametrize("integer, name", [(kind, name) for kind in SPELLINGS for name in SPELLINGS[kind].split()])
def test_the_names_that_builds_of_blas_export(shell, integer, name):
    """On a stand-in. Its first size does not fit 32 bits if its integers have 64."""
    m = 3 if integer == "int" else 2**32 + 3
    sizes = f"{m}L, 5L, 7L" if "cblas" in name else ", ".join(f"&({integer}){{{size}}}" for size in (m, 5, 7))
    alpha = "1.0" if "cblas" in name else "&(double){1}"
    before = "102, 111, 111" if "cblas" in name else '"N", "N"'
    shell.build("cc", "-shared", "-fPIC", "-xc", "-", "-o", "libany.so", stdin=f"void {name}() {{}}")
    program = f"void {name}();\nint main(void) {{ {name}({before}, {sizes}, {alpha}); }}"
    shell.build("cc", "-xc", "-", "-L.", "-lany", "-Wl,-rpath,$ORIGIN", stdin=program)
    assert [(call["name"], call["flops"]) for call in shell.record("./a.out").summary["regions"]] == [("dgemm", 70 * m)]


def test_a_function_that_only_shares_a_name_with_blas(shell):
    library = "int daxpy(int n) { return n + 1; }"
    shell.build("cc", "-shared", "-fPIC", "-xc", "-", "-o", "libown.so", stdin=library)
    program = "int daxpy(int);\nint main(void) { return daxpy(41) - 42; }"
    shell.build("cc", "-xc", "-", "-L.", "-lown", "-Wl,-rpath,$ORIGIN", stdin=program)
    assert shell.record("./a.out").summary["regions"] == []


def test_the_table_reads_sizes_where_lapack_declares_them():
    header = Path("/usr/include/lapack.h").read_text()
    declared = {
        name: [re.findall(r"\w+", argument)[-1].lower() for argument in re.sub(r"(?s)#if.*", "", listed).split(",")]
        for name, listed in re.findall(r"void LAPACK_(\w+?)(?:_base)?\(([^;]*?)\);", header)
    }
    table = (ROOT / "src/inproc/kernels/table.def").read_text()
    rows = re.findall(r'^ROUTINE\((\w+), (\w+), LAPACK, \w+, "(.*)"\)', table, re.MULTILINE)
    meanings = {"m": "m", "n": "n", "k": "k nrhs p", "l": "kl kd ka", "u": "ku", "w": "lwork", "S": "side"}
    meanings["i"] = "info"
    wrong = [
        (precision + name, letter, argument)
        for name, precisions, letters in rows
        for precision in {"ALL": "sdcz", "REAL": "sd", "COMPLEX": "cz"}[precisions]
        for letter, argument in zip(letters, declared[precision + name])
        if letter in meanings and argument not in meanings[letter].split()
    ]
    assert len(rows) > 80 and wrong == []


def test_a_library_that_python_loads_privately(shell):
    script = "import numpy; a = numpy.ones((30, 20)); print((a @ a.T.copy()).sum())"
    run = shell.record("/usr/bin/python3", "-c", script)
    assert run.stdout == "18000.0\n"
    assert ("dgemm", 2 * 30 * 30 * 20) in [(region["name"], region["flops"]) for region in run.summary["regions"]]


def test_tasks_gain_the_flops_of_their_calls(shell):
    run = shell.record(BUILD / "examples/cholesky", 10, 96, **on_workers(2))
    kernels = [kernel for kernel in run.summary["kernels"] if kernel["class"]]
    assert sum(kernel["flops"] for kernel in kernels) == 960 * 961 * 1921 // 6
    assert all(kernel["gflops"] == pytest.approx(kernel["flops"] / kernel["total_ns"]) for kernel in kernels)
    assert re.search(r"GFlop/s +GB/s", run.stderr)
    shell.taskscope("run", "-o", "plain", "--no-blas", "--", BUILD / "examples/cholesky", 10, 96)
    plain = shell.ask("summary", "plain")
    assert plain["regions"] == [] and all(kernel["flops"] is None for kernel in plain["kernels"])


def test_equal_tasks_have_one_size_whichever_call_took_longest(shell):
    source = """#include <cblas.h>
    double a[3][40 * 40];
    int main(void) {
    #pragma omp parallel num_threads(1)
        for (int i = 0; i < 500; ++i) {
    #pragma omp task
            for (int n = 39; n <= 40; ++n) cblas_dgemm(102, 111, 111, n, n, n, 1, a[0], n, a[1], n, 0, a[2], n);
        }
    }"""
    shell.build("gcc", "-O2", "-fopenmp", "-xc", "-", "-lopenblas", stdin=source)
    groups = shell.ask("summary", shell.record("./a.out").trace, "--by", "size")["groups"]
    assert [(group["value"], group["count"]) for group in groups] == [("40x40x40", 500)]


def test_plasma_kernels_sizes_and_sequences(shell):
    run = shell.record(PROGRAMS / "tile_user", **on_workers(2))
    kernels = {kernel["name"].split()[0]: kernel for kernel in run.summary["kernels"]}
    assert kernels["dgemm"]["name"] == "dgemm" and kernels["dtrsm"]["name"].startswith("dtrsm (plasma_pdgetrf, ")
    assert {size["size"]: (size["count"], size["flops"]) for size in kernels["dgemm"]["sizes"]} == {
        "32x32x32": (8, 8 * 2 * 32**3),
        "16x16x16": (4, 4 * 2 * 16**3),
    }
    groups = shell.ask("summary", run.trace, "--by", "sequence")["groups"]
    assert [(group["value"], group["count"]) for group in groups] == [(0, 8), (1, 4), (None, 3)]
    core = next(region for region in run.summary["regions"] if region["name"] == "CORE_dtsmqr")
    assert (core["count"], core["class"], core["flops"]) == (1, "tile", None)
