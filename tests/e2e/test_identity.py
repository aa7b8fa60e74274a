"""A kernel is the same across builds, and two kernels are never one."""

import json

import pytest

TASKS = """#include <unistd.h>
{padding}
int main(void) {{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 4; ++i) {{
#pragma omp task
        usleep({microseconds});
{more}
    }}
}}
"""
TEMPLATE = """#include <unistd.h>
template <typename T> void scale() {
#pragma omp task
    usleep(sizeof(T) == 4 ? 30000 : 1000);
}
int main() {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 5; ++i) scale<float>(), scale<double>();
}
"""
HELPER = """#include <unistd.h>
static void helper(void) {{
#pragma omp task
    usleep(1000);
}}
void {0}(void) {{ helper(); }}
"""


def build(shell, compiler, name, source):
    (shell.directory / name).mkdir()
    file = f"{name}/app.{'cpp' if '++' in compiler else 'c'}"
    (shell.directory / file).write_text(source)
    shell.build(compiler, "-O2", "-g", "-fopenmp", file, "-o", f"{name}/app")
    return f"{name}/app"


def gate(shell, *programs):
    done = shell.taskscope("gate", "--kernels", "--tolerance", "30%", "--pairs", 5, "--json", *programs)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_kernel_is_followed_when_its_line_moves(shell, compiler):
    before = build(shell, compiler, "a", TASKS.format(padding="", microseconds=10_000, more=""))
    after = build(shell, compiler, "b", TASKS.format(padding="\n", microseconds=40_000, more=""))
    status, result = gate(shell, before, after)
    assert (status, result["unmatched_kernels"]) == (3, [])
    assert "main (app.c:8)" in [kernel["name"] for kernel in result["slower_kernels"]]
    traces = [shell.record(program).trace for program in (before, after)]
    assert shell.taskscope("diff", "--same-graph", *traces).returncode == 0
    rows = [row for row in shell.ask("diff", *traces)["kernels"] if not row["name"].startswith("parallel")]
    assert [(row["id"], row["a_count"], row["b_count"]) for row in rows] == [("main#1", 4, 4)]


def test_a_kernel_without_a_match_is_named(shell):
    before = build(shell, "gcc", "a", TASKS.format(padding="", microseconds=10_000, more=""))
    after = build(shell, "gcc", "b", TASKS.format(padding="", microseconds=10_000, more="#pragma omp task\nusleep(1);"))
    assert gate(shell, before, after)[1]["unmatched_kernels"] == ["main (app.c:9)"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_template_instances_are_apart(shell, compiler):
    kernels = shell.record(build(shell, compiler, "a", TEMPLATE)).summary["kernels"]
    assert [(kernel["id"], kernel["count"]) for kernel in kernels] == [("scale<float>#1", 5), ("scale<double>#1", 5)]


def test_files_of_one_base_name_are_apart(shell):
    for folder in ("left", "right"):
        (shell.directory / folder).mkdir()
        (shell.directory / folder / "part.c").write_text(HELPER.format(folder))
    main = "void left(), right(); int main() {\n#pragma omp parallel\n#pragma omp single\nleft(), right(); }"
    (shell.directory / "main.c").write_text(main)
    shell.build("gcc", "-O2", "-g", "-fopenmp", "main.c", "left/part.c", "right/part.c")
    ids = sorted(kernel["id"] for kernel in shell.record("./a.out").summary["kernels"])
    assert ids == ["helper@left/part.c#1", "helper@right/part.c#1"]
