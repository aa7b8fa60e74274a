"""Starts real jobs under both launchers, on loopback."""

import pytest
from harness import TASKSCOPE
from launchers import LAUNCHERS

both = pytest.mark.parametrize("family", LAUNCHERS)


def launch(shell, family, *parts, **settings):
    """Each part is a number of ranks and their command."""
    words = [word for ranks, *command in parts for word in (":", "-np", ranks, *command)]
    return shell.call(*LAUNCHERS[family], *words[1:], **settings)


def launch_team(shell, family, size, *arguments):
    """Both MPIs leak in plug-ins that they unload, where a sanitized build cannot tell their leaks from ours."""
    return launch(shell, family, (size, TASKSCOPE, "summary", *arguments), LSAN_OPTIONS="detect_leaks=0")


def traced(*command, options=("-o", "T")):
    return [TASKSCOPE, "run", *options, "--", *command]


def record(shell, family, ranks, *command, **settings):
    done = launch(shell, family, (ranks, *traced(*command)), **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    done.summary = shell.ask("summary", "T")
    done.job = done.summary["communication"]
    return done
