"""What CI keeps: the date, label and commit of a trace, `history`, and the gate's files."""

import shutil
from xml.etree import ElementTree

from harness import BUILD, ROOT, on_workers

SCALING = BUILD / "tests/series/scaling"


def commit(shell):
    shell.build("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-q", "--allow-empty", "-m", "change")
    return shell.call("git", "rev-parse", "HEAD").stdout.strip()


def test_a_regression_is_found_at_its_commit(shell):
    shell.build("git", "init", "-q")
    commits = []
    for number in range(10):
        commits.append(commit(shell))
        size = 10 + 6 * (number > 5)
        words = ["-o", f"runs/{commits[-1]}", "--label", f"build {number}", "--", SCALING, "even", size]
        assert shell.taskscope("run", "-q", *words, **on_workers(2)).returncode == 0
    answer = shell.ask("history", "runs")
    assert [run["commit"] for run in answer["runs"]] == commits
    found = {(change["kind"], change["commit"], change["label"]) for change in answer["changes"] if change["confirmed"]}
    assert found == {(kind, commits[6], "build 6") for kind in ("wall", "cause", "kernel")}
    assert f"Changed at commit {commits[6][:10]}" in shell.taskscope("history", "runs").stdout
    summary = shell.ask("summary", f"runs/{commits[0]}")
    assert (summary["commit"], summary["label"], summary["date"]) == (commits[0], "build 0", answer["runs"][0]["date"])


def test_older_traces_count_and_broken_ones_are_named(shell):
    shutil.copytree(ROOT / "tests/traces/0.2.0/libomp", shell.directory / "old")
    shell.record("sh", "-c", "kill -9 $$", expect=None)
    answer = shell.ask("history", ".")
    assert [(run["trace"], run["commit"]) for run in answer["runs"]] == [("old", None)] and answer["runs"][0]["date"]
    assert answer["warnings"] == ["trace-1 is left out: it is incomplete"]
    done = shell.taskscope("history", "old")
    assert done.returncode == 1 and "old holds no directory that is a trace" in done.stderr


def test_the_gate_writes_markdown_and_junit(shell):
    odd = " # <b>&\"|`@team\x01"
    commands = [f"{SCALING} even 2", f"{SCALING} even 8{odd}"]
    files = ["--markdown", "gate.md", "--junit", "gate.xml"]
    assert shell.taskscope("gate", "--pairs", 5, "--kernels", *files, *commands, **on_workers(2)).returncode == 3
    suite = ElementTree.parse(shell.directory / "gate.xml").find("testsuite")
    for total, element in ("tests", "testcase"), ("failures", "failure"):
        assert int(suite.get(total)) == len(suite.findall(f".//{element}"))
    assert len(suite) > 1 and odd[:-1] in suite.find("testcase/failure").get("message")
    markdown = (shell.directory / "gate.md").read_text()
    row = next(line for line in markdown.splitlines() if line.startswith("| B"))
    assert "**regression" in markdown and row.count("|") == 6 and not set("<`@\x01") & set(row)
