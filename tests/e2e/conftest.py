import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from harness import TASKSCOPE  # noqa: E402

# A shell's background job ignores Ctrl-C, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def environment(settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "NO_COLOR"))}
    return {**inherited, "STARPU_SILENT": "1", **{name: str(value) for name, value in settings.items()}}


class Shell:
    """A user's terminal, in an empty directory."""

    def __init__(self, directory):
        self.directory = directory
        self.traces = 0

    def call(self, *words, stdin=None, timeout=120, **settings):
        return subprocess.run(
            [str(word) for word in words],
            cwd=self.directory,
            env=environment(settings),
            input=stdin,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=timeout,
        )

    def start(self, *words, **settings):
        return subprocess.Popen(
            [str(word) for word in words],
            cwd=self.directory,
            env=environment(settings),
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def taskscope(self, *words, **settings):
        return self.call(TASKSCOPE, *words, **settings)

    def ask(self, *words):
        done = self.taskscope(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def record(self, *command, expect=0, **settings):
        """The finished process, with its `trace` and the `summary` of that."""
        self.traces += 1
        trace = self.directory / f"trace-{self.traces}"
        done = self.taskscope("run", "-o", trace, "--", *command, **settings)
        assert expect is None or done.returncode == expect, done.stderr
        done.trace = trace
        done.summary = self.ask("summary", trace)
        return done

    def record_unchanged(self, *command, **settings):
        """As `record`, for a program that must succeed and print just what it prints untraced."""
        untraced = self.call(*command, **settings)
        assert untraced.returncode == 0 and untraced.stdout, untraced.stderr
        run = self.record(*command, **settings)
        assert run.stdout == untraced.stdout
        return run

    def build(self, *words, stdin=None):
        done = self.call(*words, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session", autouse=True)
def starpu_home(tmp_path_factory):
    os.environ["STARPU_HOME"] = str(tmp_path_factory.mktemp("starpu"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["POCL_CACHE_DIR"] = str(tmp_path_factory.mktemp("pocl"))


@pytest.fixture
def shared():
    """The directory of the real traces, and of those that were once misread."""
    if "TASKSCOPE_CORPUS" not in os.environ:
        pytest.skip("TASKSCOPE_CORPUS names no directory of real traces")
    return Path(os.environ["TASKSCOPE_CORPUS"]).parent


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
