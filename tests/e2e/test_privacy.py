"""Credentials are never stored or shown, and what else identifies a user can be left out."""

import base64
import gzip
import re
import socket
import stat

import pytest
from harness import BUILD, ROOT

ANNOTATED = BUILD / "tests/programs/annotated"
SECRET = "hunter2"
WORDS = [f"--password={SECRET}", "--api-key", SECRET, f"https://ann:{SECRET}@example.org/x", "--key-size", "4096"]
SETTINGS = {"MKL_LICENSE_TOKEN": SECRET, "OMP_PROC_BIND": "false"}
FORMATS = ["chrome", "perfetto", "paje", "sqlite", "csv", "otf2"]


def contents(path):
    """All bytes of a file or a folder, with the data that a report packs."""
    data = b"".join(file.read_bytes() for file in ([path] if path.is_file() else path.rglob("*")) if file.is_file())
    return data + b"".join(gzip.decompress(base64.b64decode(blob)) for blob in re.findall(rb"H4sI[\w+/]+=*", data))


@pytest.fixture
def trace(shell):
    return shell.record("sh", "-c", f'"{ANNOTATED}" pair 3 10', "-", **SETTINGS).trace


def test_credentials_are_masked_before_they_are_stored(shell):
    """A process that writes its own trace does not compress it."""
    assert shell.call(BUILD / "tests/host/resources", "small_stack", *WORDS, TASKSCOPE_OUTPUT="own", **SETTINGS).stdout
    stored = contents(shell.directory / "own")
    assert b"4096" in stored and SECRET.encode() not in stored
    (process,) = shell.record(BUILD / "tests/host/resources", "small_stack", *WORDS, **SETTINGS).summary["processes"]
    shown = process["command"].replace("'", "").split()[2:]
    assert shown == ["--password=***", "--api-key", "***", "https://***@example.org/x", "--key-size", "4096"]
    assert {"MKL_LICENSE_TOKEN=***", "OMP_PROC_BIND=false"} <= set(process["environment"])


def test_credentials_in_an_older_trace_are_masked_when_it_is_shown(shell):
    old = ROOT / "tests/traces/credentials-0.2.0.tks"
    shell.taskscope("report", old, "-o", "r.html")
    for format in FORMATS:
        assert shell.taskscope("export", old, "--format", format, "-o", format).returncode == 0
    shown = contents(shell.directory) + shell.taskscope("summary", old, "--json").stdout.encode()
    assert b"--password=***" in shown and b"MKL_LICENSE_TOKEN=***" in shown and SECRET.encode() not in shown


@pytest.mark.parametrize("words", [["report"], *(["export", "--format", format] for format in FORMATS)], ids=" ".join)
def test_what_identifies_the_user_is_named_and_can_be_left_out(shell, trace, words):
    plain = shell.taskscope(*words, trace, "-o", "plain")
    assert "host names" in plain.stdout + plain.stderr and "--anonymous" in plain.stdout + plain.stderr
    anonymous = shell.taskscope(*words, trace, "-o", "anonymous", "--anonymous")
    assert anonymous.returncode == 0 and "--anonymous" not in anonymous.stdout + anonymous.stderr
    facts = [str(ROOT), str(shell.directory), "OMP_PROC_BIND", "pair 3 10"]
    facts += [name for name in [socket.gethostname()] if len(name) > 5]
    assert any(fact.encode() in contents(shell.directory / "plain") for fact in facts)
    assert [fact for fact in facts if fact.encode() in contents(shell.directory / "anonymous")] == []


@pytest.mark.parametrize("words", [["report"], ["export", "--format", "sqlite"], ["export", "--format", "chrome"]])
def test_a_file_that_is_replaced_keeps_its_mode(shell, trace, words):
    assert shell.taskscope(*words, trace, "-o", "out").returncode == 0
    (shell.directory / "out").chmod(0o600)
    assert shell.taskscope(*words, trace, "-o", "out").returncode == 0
    assert stat.S_IMODE((shell.directory / "out").stat().st_mode) == 0o600
