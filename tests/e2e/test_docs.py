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
SHOWN = sorted(
    {
        line.split("  ")[0]
        for text in PAGES.values()
        for line in re.findall(r"^    (taskscope \w.*)", text, re.MULTILINE)
    }
)
# These are syntax, serve until they are stopped, or name a file of the reader's.
NOT_TO_BE_TYPED = r"\[|\b[A-Z]+\d?\b|\bview\b|\.so\b|last-year|\.gz\b"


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
    done = shell.taskscope(*words, **on_workers(4))
    assert done.returncode in ((0, 3, 4) if words[0] == "gate" else (0,)), done.stderr


@pytest.mark.parametrize("line", [line for line in SHOWN if not re.search(NOT_TO_BE_TYPED, line)])
def test_a_command_of_the_manual(workplace, line):
    assert_works(workplace, line)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example_that_works(workplace, command):
    example = re.search(rf"Example:  (taskscope {command}.*)", workplace.taskscope(command, "--help").stdout)[1]
    if command != "view":
        return assert_works(workplace, example)
    serving = workplace.start(TASKSCOPE, *shlex.split(example)[1:])
    assert any("http://127.0.0.1:" in line for line in serving.stdout)
    serving.terminate()
    serving.wait()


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
    """Runs the page's shell blocks, with an `mpirun` that stays on this host."""
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL))
    launcher = f'mpirun() {{ {shlex.join(OPEN_MPI)} --oversubscribe "$@"; }}\n'
    done = shell.call("bash", "-ec", launcher + script, PATH=f"{TASKSCOPE.parent}:{os.environ['PATH']}", **settings)
    assert done.returncode == 0, done.stdout + done.stderr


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
