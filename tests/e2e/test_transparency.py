"""`run` is to a program what `env` is: its signals, terminal, streams and room are those that it has untraced."""

import os
import pty
import re
import select
import signal
import subprocess
import time

import pytest
from harness import BUILD, TASKSCOPE

RESOURCES = BUILD / "tests/host/resources"
RUN = [TASKSCOPE, "run", "-q", "-o", "t", "--"]
# Takes each signal as it comes, and says how many came before the last real-time one.
COUNTER = """if True:
    import signal, sys
    wanted = {int(sys.argv[1]), signal.SIGRTMAX}
    signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
    print(flush=True)
    while signal.sigwaitinfo(wanted).si_signo != signal.SIGRTMAX:
        print("got", flush=True)"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("name", "TERM INT HUP QUIT USR1 ALRM XCPU WINCH CONT TSTP PIPE RTMIN".split())
def test_a_signal_arrives_once(shell, name, send):
    number = getattr(signal, f"SIG{name}")
    command = [*RUN, "/usr/bin/python3", "-c", COUNTER, str(int(number))]
    with subprocess.Popen(command, cwd=shell.directory, stdout=subprocess.PIPE, start_new_session=True) as run:
        run.stdout.readline()
        send(run.pid, number)
        assert run.stdout.readline() == b"got\n"
        # Signals are passed on in order, and the lowest is taken first.
        os.kill(run.pid, signal.SIGRTMAX)
        assert run.stdout.read() == b"" and run.wait() == 0


class Terminal:
    """An interactive bash."""

    def __init__(self, directory):
        self.pid, self.screen = pty.fork()
        if self.pid == 0:
            os.chdir(directory)
            for number in (signal.SIGINT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
            settings = {"PS1": "ready> ", "TERM": "dumb", "PATH": f"{TASKSCOPE.parent}:{os.environ['PATH']}"}
            os.execvpe("bash", ["bash", "--norc", "-i"], settings)
        self.type("", until="ready> ")

    def type(self, keys, until):
        os.write(self.screen, keys.encode())
        shown, deadline = "", time.monotonic() + 30
        while not re.search(until, shown):
            assert select.select([self.screen], [], [], max(0, deadline - time.monotonic()))[0], shown
            shown += os.read(self.screen, 4096).decode()
        return shown


@pytest.fixture
def terminal(shell):
    terminal = Terminal(shell.directory)
    yield terminal
    os.close(terminal.screen)
    os.waitpid(terminal.pid, 0)


def test_ctrl_c_ends_a_shell_loop(terminal):
    terminal.type("for i in 1 2; do taskscope run -q sh -c 'echo $((6*7)); exec cat'; echo on$i; done\n", until="42")
    assert "on1" not in terminal.type("\x03", until="ready> |on1")


def test_ctrl_z_and_fg(terminal):
    terminal.type("taskscope run -q sed -u s/ping/pong/\nping\n", until=r"pong\r\n")
    terminal.type("\x1a", until=r"(?s)Stopped.*ready> ")
    terminal.type("fg\n", until="sed -u")
    terminal.type("ping ping\n", until="pong ping")
    terminal.type("\x04", until="ready> ")
    assert "status 0" in terminal.type("echo status $?\n", until=r"status \d")


def test_a_program_that_stops_itself_gives_the_prompt_back(terminal):
    terminal.type("taskscope run -q sh -c 'kill -TSTP $$; echo $((6*7))'\n", until=r"(?s)Stopped.*ready> ")
    terminal.type("fg\n", until="42")


def test_a_stream_that_the_program_closes_is_closed(shell):
    run = shell.start(*RUN, "sh", "-c", "exec >&-; read line")
    assert select.select([run.stdout], [], [], 30)[0] and run.stdout.read() == "" and run.poll() is None
    run.stdin.write("\n")
    run.stdin.close()
    assert run.wait() == 0


def test_a_closed_pipe_ends_the_program_as_it_would(shell):
    script = '"$@" yes | head -1; echo ${PIPESTATUS[0]}'
    assert shell.call("bash", "-c", script, "-", *RUN).stdout == shell.call("bash", "-c", script).stdout == "y\n141\n"


def figures(shell, case):
    return int(shell.call(RESOURCES, case).stdout), int(shell.record(RESOURCES, case).stdout)


def test_a_level_of_nested_tasks_takes_little_more_stack(shell):
    untraced, traced = figures(shell, "nested")
    assert 0 < untraced <= traced <= untraced + 160


def test_a_thread_loses_little_of_its_stack(shell):
    untraced, traced = figures(shell, "small_stack")
    assert untraced - 640 <= traced <= untraced and traced > 8000


def test_mlockall_does_not_pin_the_pool(shell):
    untraced, traced = figures(shell, "mlockall")
    assert 0 < untraced <= traced <= untraced + 4096


@pytest.mark.address_space
def test_hundreds_of_processes_under_a_limit_of_address_space(shell):
    run = shell.call("bash", "-c", 'ulimit -v 6000000; exec "$@"', "-", *RUN, RESOURCES, "crowd")
    summary = shell.ask("summary", "t")
    assert (run.returncode, run.stdout, summary["tasks"], summary["complete"]) == (0, "200\n", 202, True)


@pytest.mark.parametrize("case", ["raw_fork", "nobody"])
def test_a_child_that_runs_no_fork_handler_or_changes_its_user(shell, case):
    run = shell.record_unchanged(RESOURCES, case)
    assert (run.stdout, run.summary["tasks"], len(run.summary["processes"])) == ("3\n", 5, 4)
