"""Constructs that need GCC 13 or later. scripts/debian13 runs these."""

import pytest

MS = 1_000_000
PROGRAM = """#include <unistd.h>
int a, b, c;
int main(void) {{
#pragma omp parallel num_threads(2)
#pragma omp single
    {{
{}
    }}
}}
"""


def task(clauses):
    return f"#pragma omp task {clauses}\nusleep(20000);"


@pytest.mark.parametrize(
    "body, edges, chain",
    [
        ([task("depend(out: a)"), task("depend(inout: omp_all_memory)"), task("depend(in: b)")], 2, 3),
        ([task("depend(in: a)"), task("depend(in: b)"), task("depend(out: omp_all_memory) depend(in: c)")], 2, 2),
        ([task("depend(out: omp_all_memory)"), task(""), task("depend(out: omp_all_memory)")], 1, 2),
        ([task("depend(out: a)"), "#pragma omp taskwait depend(inout: omp_all_memory)", task("")], 0, 2),
        ([task("depend(out: a)"), "#pragma omp taskwait depend(in: a) depend(out: b) nowait",
          task("depend(in: b)")], 0, 2),
        ([task("depend(out: a)"), "#pragma omp taskwait depend(in: a) nowait", task("depend(in: b)")], 0, 1),
        ([task("depend(out: a)"), "#pragma omp target update to(c) depend(in: a) depend(out: b) nowait",
          task("depend(in: b)")], 0, 2),
    ],
)
def test_the_path_follows_the_clauses(shell, body, edges, chain):
    shell.build("gcc", "-g", "-fopenmp", "-xc", "-", stdin=PROGRAM.format("\n".join(body)))
    summary = shell.record("./a.out").summary
    durations = sorted(kernel["total_ns"] for kernel in summary["kernels"])
    assert summary["edges"] == edges
    assert sum(durations[:chain]) <= summary["graph"]["task_span_ns"] < sum(durations[-chain:]) + 15 * MS
