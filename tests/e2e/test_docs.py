"""The commands and the code that the manual and `--help` show really work."""

import os
import re
import shlex
import shutil

import pytest
from harness import BUILD, ROOT, TASKSCOPE, on_workers
from launchers import OPEN_MPI

PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
COMMANDS = "run summary why predict sweep tune diff gate history".split()
COMMANDS += "view report export sql check top modules doctor help".split()
TYPED = sorted({line.split("  ")[0] for text in PAGES.values() for line in re.findall(r"^    (\S.*)", text, re.M)})
SHOWN = [line for line in TYPED if re.match(r"taskscope \w", line)]
# For the placeholders of a line of syntax.
VALUES = {
    "-o TRACE": "-o fresh",
    "-o DIR": "-o swept",
    "-o OUT": "-o run.paje",
    "NAME=A,B": "size=1,2",
    "{NAME}": "{size}",
    "A1 A2 ...": "before " * 5,
    "B1 B2 ...": "after " * 5,
    "KERNEL=K": "gemm=2",
    "--port N": "--port 0",
    "--json | --csv": "--csv",
    "--time-unit UNIT": "--time-unit ms",
    "--budget 5m": "--budget 3s",
    "--pairs 10": "--pairs 5",
    "]...": "]",
    **dict(TRACE="before", OTHER="after", A="before", B="after", T="before", DIR=".", FORMAT="paje", N="1"),
    **dict(QUERY=".tables", TASK="last", FIELD="size", COMMAND="true", OPTIONS="", ARGUMENTS=""),
}
JOB = """#include <mpi.h>
#include <unistd.h>
static void gemm(void) {
#pragma omp task
    usleep(2000);
}
int main(void) {
    MPI_Init(NULL, NULL);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 16; i++) gemm();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""
BUILD_JOB = f"echo {shlex.quote(JOB)} | mpicc.openmpi -g -fopenmp -xc - -o app"


def filled_in(line):
    """The line with none of its optional parts, and with all."""
    for name, value in VALUES.items():
        line = re.sub(rf"\b{name}\b" if name.isalpha() else re.escape(name), value, line)
    return {re.sub(r"\[.*?\]", "", line), re.sub(r"[\[\]]", "", line)}


@pytest.fixture
def workplace(shell):
    """What the examples take for granted."""
    for name in ("app", "old", "new"):
        (shell.directory / name).write_text(f'#!/bin/sh\nexec "{BUILD}/examples/suite/cholesky"\n')
        (shell.directory / name).chmod(0o755)
    for name in ("after", "before"):
        assert shell.taskscope("run", "-q", "-o", name, "--", "./app", **on_workers(4)).returncode == 0
    return shell


def assert_works(shell, line):
    words = shlex.split(line)[1:]
    if words[:3] == ["run", "-o", "before"]:
        shutil.rmtree(shell.directory / "before")
    if words[0] == "view":
        serving = shell.start(TASKSCOPE, *words)
        assert any("http://127.0.0.1:" in line for line in serving.stdout)
        serving.terminate()
        return serving.wait()
    done = shell.taskscope(*words, **on_workers(4))
    assert done.returncode in ((0, 3, 4) if words[0] == "gate" else (0,)), done.stderr


def bring_the_readers_files(shell, line):
    if ".so" in line:
        source = re.search(r"```c\n(.*?)```", PAGES[ROOT / "docs/modules.md"], re.DOTALL)[1]
        (shell.directory / "long.c").write_text(source)
        (shell.directory / "include").symlink_to(ROOT / "include")
        type_in(shell, next(own for own in TYPED if "long.c" in own), "cp long.so mine.so")
    makers = {
        "--by size": f"rm -r before && taskscope run -q -o before -- {BUILD}/examples/cholesky 4 64",
        "--balance": f"rm -r before && {BUILD_JOB} && mpirun -np 2 taskscope run -q -o before -- ./app",
        "last-year": "taskscope export before --format starvz -o last-year",
        "scorep-run": "taskscope export before --format otf2 -o scorep-run",
        ".json.gz": "taskscope export before -o timeline.json && gzip timeline.json",
    }
    type_in(shell, *(maker for name, maker in makers.items() if name in line))


def type_in(shell, *lines, **settings):
    """With an `mpirun` that stays on this host."""
    programs = shell.directory / "programs"
    programs.mkdir(exist_ok=True)
    (programs / "mpirun").write_text(f'#!/bin/sh\nexec {shlex.join(OPEN_MPI)} --oversubscribe "$@"\n')
    (programs / "mpirun").chmod(0o755)
    path = f"{programs}:{TASKSCOPE.parent}:/usr/bin:{os.environ['PATH']}"
    done = shell.call("bash", "-ec", "\n".join(lines), PATH=path, **settings)
    assert done.returncode == 0, done.stdout + done.stderr


def is_of_a_job(line):
    return re.search(r"mpirun|\bT\b", line) and not line.startswith("srun")


@pytest.mark.parametrize("line", sorted({own for line in SHOWN if not is_of_a_job(line) for own in filled_in(line)}))
def test_a_command_of_the_manual(workplace, line):
    bring_the_readers_files(workplace, line)
    assert_works(workplace, line)


def test_the_commands_for_jobs(shell):
    type_in(shell, BUILD_JOB)
    lines = sorted(filter(is_of_a_job, TYPED), key=lambda line: "run -o T" not in line)
    assert len(lines) >= 5
    for line in lines:
        if "view" in line:
            assert_works(shell, line)
        else:
            type_in(shell, line.replace("[ARGUMENTS]", ""), **on_workers(2))


def test_the_commands_for_other_readers(workplace):
    page = re.findall(r"^    (.*(?:run\.db|tasks\.csv).*)", PAGES[ROOT / "docs/export.md"], re.M)
    assert {line.split()[0] for line in page} == {"taskscope", "sqlite3", "python3"}
    type_in(workplace, *page)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example_that_works(workplace, command):
    example = re.search(rf"Example:  (taskscope {command}.*)", workplace.taskscope(command, "--help").stdout)[1]
    assert_works(workplace, example)


def test_the_manual_and_the_program_know_the_same_options(shell):
    assert re.findall(r"^  (\w+) ", shell.taskscope("--help").stdout.split("Subcommands:")[1], re.MULTILINE) == COMMANDS
    known = {
        command: set(re.findall(r"--[a-z][\w-]*", shell.taskscope(command, "--help").stdout)) for command in COMMANDS
    }
    for line in SHOWN:
        assert set(re.findall(r"--[a-z][\w-]*", line)) <= known[line.split()[1]], line
    documented = set(re.findall(r"--[a-z][\w-]*", "".join(PAGES.values())))
    assert set().union(*known.values()) - documented == {"--output"}


@pytest.mark.parametrize(
    "words, meant", [("sumary", "'summary'"), ("summary --jsno", "--json"), ("run --pause true", "--paused")]
)
def test_a_slip_suggests_what_was_meant(shell, words, meant):
    done = shell.taskscope(*words.split())
    assert done.returncode == 2 and f"did you mean {meant}?" in done.stderr


def follow(shell, page, **settings):
    type_in(shell, *re.findall(r"```sh\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL), **settings)


def test_the_page_on_continuous_integration(workplace):
    follow(workplace, "ci.md", **on_workers(4))
    assert all((workplace.directory / name).stat().st_size for name in ("gate.md", "gate.xml", "latest.html"))


def test_every_finding_has_its_help_and_the_summary_points_to_it(shell):
    ids = re.findall(r'Rule\{\.id = "([\w-]+)"', (ROOT / "src/engine/findings/registry.hpp").read_text())
    assert sorted(re.findall(r"^### (.*)", PAGES[ROOT / "docs/findings.md"], re.M)) == sorted([*ids, "work-inflation"])
    for name in ids:
        assert re.fullmatch(rf"{name}\n\n[^#]+\n\nConfirm: [^#]+\n\nMend: [^#]+", shell.taskscope("help", name).stdout)
    assert "page-faults" in shell.taskscope("help", "pagefaults").stderr
    run = shell.record(BUILD / "examples/flaws/needless_waits", **on_workers(8))
    assert f"taskscope help {run.summary['findings'][0]['id']}" in run.stderr


def test_the_tutorial(shell):
    (shell.directory / "examples").symlink_to(ROOT / "examples")
    follow(shell, "tutorial.md")
    uneven, even = (shell.ask("summary", name) for name in ("uneven", "even"))
    assert "rank-imbalance" in [finding["id"] for finding in uneven["findings"]]
    assert even["efficiency"]["load_balance"] > uneven["efficiency"]["load_balance"] + 0.1
    before, after = (shell.ask("summary", name) for name in ("before", "after"))
    assert before["findings"][0]["id"] == "needless-waits" and after["graph"]["span_ns"] < before["graph"]["span_ns"]


@pytest.mark.parametrize("source", re.findall(r"```c\n(.*?)```", PAGES[ROOT / "docs/library.md"], re.DOTALL))
def test_the_code_of_the_manual(shell, source):
    flags = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltaskscope"]
    assert shell.call("cc", "-std=c99", "-Wall", "-Werror", "-xc", "-", *flags, stdin=source).returncode == 0
    assert shell.record("./a.out").summary["regions"][0]["name"] in ("factorize", "solver")


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            linked = (page.parent / target).resolve() if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
                ], f"{page.name}: {anchor}"
