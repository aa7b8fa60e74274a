"""The program is never harmed, nothing that it committed is lost, and what is dropped is said."""

import os
import pty
import random
import shutil
import signal
import struct
import time

import pytest
from harness import BUILD, ROOT, TASKSCOPE, on_workers

HOST = BUILD / "tests/faults/host"


def start(shell, *words):
    return shell.start(TASKSCOPE, "run", "-q", "-o", "t", "--", HOST, *words)


def finished_before_the_end(shell):
    return struct.unpack("l", (shell.directory / "finished").read_bytes())[0]


def limited(shell, limit, *words):
    """The limit holds for taskscope too, as under a batch system."""
    return shell.call(
        "bash", "-c", f'ulimit {limit}; exec "$@"', "-", TASKSCOPE, "run", "-q", "-o", "t", "--", HOST, *words
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_kill_at_a_random_moment_loses_no_finished_task(shell, seed):
    running = start(shell, "endless")
    pid = int(running.stdout.readline())
    time.sleep(random.Random(seed).uniform(0, 0.4))
    os.kill(pid, signal.SIGKILL)
    assert running.wait() == -signal.SIGKILL
    summary = shell.ask("summary", "t")
    assert summary["tasks"] - finished_before_the_end(shell) in (0, 1)
    assert not summary["complete"] and "killed by signal 9" in summary["warnings"][0]


def test_a_batch_system_terminates_every_process(shell):
    running = shell.start("setsid", TASKSCOPE, "run", "-q", "-o", "t", "--", HOST, "endless")
    running.stdout.readline()
    os.killpg(running.pid, signal.SIGTERM)
    assert running.wait() == -signal.SIGTERM
    assert shell.ask("summary", "t")["tasks"] - finished_before_the_end(shell) in (0, 1)


def test_ctrl_c_ends_the_program_and_still_gives_its_summary(shell):
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(shell.directory)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(TASKSCOPE, [TASKSCOPE, "run", "-o", "t", "--", HOST, "endless"])
    screen = os.read(terminal, 100)
    os.write(terminal, b"\x03")
    while b"Trace: " not in screen:
        screen += os.read(terminal, 4096)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT and b"killed by signal 2" in screen
    assert shell.ask("summary", "t")["tasks"] - finished_before_the_end(shell) in (0, 1)


@pytest.mark.parametrize("case, status", [("aborts", -signal.SIGABRT), ("leaves_at_once", 3)])
def test_no_exit_handler_is_needed(shell, case, status):
    assert shell.record(HOST, case, 50_000, expect=status).summary["tasks"] == 50_000


def test_a_long_stop_of_taskscope_loses_nothing_while_the_pool_has_room(shell):
    running = start(shell, "in_halves", 400_000)
    running.stdout.readline()
    running.send_signal(signal.SIGSTOP)
    print("ab", file=running.stdin, flush=True)
    assert [running.stdout.readline() for _ in range(2)] == ["ready\n", "400000\n"]
    running.send_signal(signal.SIGCONT)
    summary = shell.ask("summary", "t") if running.wait() == 0 else None
    assert summary["complete"] and summary["tasks"] == 400_000


def test_new_threads_do_not_each_wait_for_a_writer_that_is_gone(shell):
    """A second's wait for each would take an hour."""
    running = shell.start(
        TASKSCOPE, "run", "-q", "-o", "t", "--", HOST, "threads_when_told", 4000, TASKSCOPE_POOL_MIB=1
    )
    running.stdout.readline()
    running.kill()
    assert running.communicate("x", timeout=120)[0].split()[-1] == "4001"


def test_a_really_full_disk(shell):
    script = 'mkdir disk && mount -t tmpfs -o size=256k none disk && "$@"; status=$?; cp -r disk/t t; exit $status'
    done = shell.call(
        "unshare", "-rm", "sh", "-c", script, "-", TASKSCOPE, "run", "-o", "disk/t", "--", HOST, "plain", 2_000_000
    )
    assert (done.returncode, done.stdout) == (0, "2000000\n") and "No space left on device" in " ".join(
        done.stderr.split()
    )
    summary = shell.ask("summary", "t")
    assert not summary["complete"] and summary["tasks"] < 2_000_000


def test_a_very_slow_disk_holds_the_program_up_and_says_so(shell):
    run = shell.record(
        HOST,
        "plain",
        300_000,
        LD_PRELOAD=BUILD / "tests/faults/libslow_disk.so",
        TASKSCOPE_POOL_MIB=1,
        ASAN_OPTIONS="verify_asan_link_order=0",
    )
    assert run.summary["complete"] and run.summary["tasks"] == 300_000
    assert any("for the trace to be written" in warning for warning in run.summary["warnings"])


@pytest.mark.parametrize(
    "limit", [pytest.param("-v 400000", marks=pytest.mark.address_space), "-n 16", "-s 256", "-f 4000"]
)
def test_tight_limits_lose_nothing(shell, limit):
    done = limited(shell, limit, "plain", 100_000)
    assert (done.returncode, done.stdout, done.stderr) == (0, "100000\n", "")
    assert shell.ask("summary", "t")["tasks"] == 100_000


def test_a_file_size_limit_below_the_smallest_pool_is_named(shell):
    done = limited(shell, "-f 64", "plain")
    assert (done.returncode, done.stdout) == (0, "100\n")
    summary = shell.ask("summary", "t")
    assert not summary["complete"] and "ulimit -f" in summary["warnings"][0]


def test_a_program_without_a_free_descriptor(shell):
    never = shell.record(HOST, "has_no_descriptors")
    assert never.stdout == "100\n" and "had no free file descriptor" in never.stderr
    later = shell.record(HOST, "frees_descriptors_later", 5000).summary
    assert not later["complete"] and 4000 < later["tasks"] <= 5000
    assert "records were dropped" in later["warnings"][0] and "--to" not in later["warnings"][0]


@pytest.mark.parametrize("half", [0, 1])
def test_a_trace_whose_directory_vanishes_is_put_back(shell, half):
    running = start(shell, "in_halves", 1000)
    for now in range(2):
        running.stdout.readline()
        while now == 1 and not list(shell.directory.glob("t/*.tks")):
            time.sleep(0.01)
        if now == half:
            shutil.rmtree(shell.directory / "t")
        print(end="x", file=running.stdin, flush=True)
    assert running.wait() == 0
    summary = shell.ask("summary", "t")
    assert summary["complete"] and summary["tasks"] == 1000


def test_a_directory_that_turns_read_only(shell):
    inner = f'mount --bind t t && mount -o remount,ro,bind t && exec "{HOST}" plain 3000000'
    done = shell.call("unshare", "-rm", TASKSCOPE, "run", "-o", "t", "--", "sh", "-c", inner)
    assert (done.returncode, done.stdout) == (0, "3000000\n") and "Read-only file system" in " ".join(
        done.stderr.split()
    )


@pytest.mark.parametrize(
    "case, count, tasks, processes",
    [
        ("closes_descriptors", 50_000, 50_000, 1),
        ("starts_others", 100, 220, 3),
        ("forks_while_recording", 100, 100, 101),
        ("records_at_exit", 0, 6, 1),
    ],
)
def test_unusual_programs_are_recorded_whole(shell, case, count, tasks, processes):
    summary = shell.record(HOST, case, count).summary
    assert (summary["complete"], summary["tasks"], len(summary["processes"])) == (True, tasks, processes)


def test_a_program_that_writes_over_its_arguments_keeps_its_command(shell):
    assert (
        shell.record(HOST, "hides_its_arguments", 12)
        .summary["processes"][0]["command"]
        .endswith("hides_its_arguments 12")
    )


def test_a_daemon_outlives_the_recording(shell):
    assert shell.record(HOST, "becomes_a_daemon").summary["tasks"] == 100
    deadline = time.monotonic() + 30
    while not (shell.directory / "daemon-finished").exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_records_from_signal_handlers_are_kept_or_counted(shell):
    run = shell.record(HOST, "records_in_handlers", 1000)
    handled, tasks = map(int, run.stdout.split())
    warning = next(warning for warning in run.summary["warnings"] if "signal handlers" in warning)
    kept = sum(region["count"] for region in run.summary["regions"])
    assert run.summary["tasks"] == tasks and 2 * kept + int(warning.split()[0].replace(",", "")) == 2 * handled
    assert " between " in warning


def test_4096_threads_at_once(shell):
    summary = shell.record(HOST, "many_threads", 4096).summary
    assert summary["complete"] and summary["tasks"] == 8192 and len(summary["workers"]) == 4096


def test_100_000_threads_in_turn_take_bounded_memory(shell):
    run = shell.record(HOST, "threads_in_turn", 100_000, timeout=900, TASKSCOPE_POOL_MIB=64)
    assert run.summary["complete"] and run.summary["tasks"] == 100_000 and int(run.stdout.split()[0]) < 100_000


@pytest.mark.parametrize("count", [10, 3000, 7000])
def test_a_program_that_writes_over_the_pool_harms_only_its_trace(shell, count):
    run = shell.record(HOST, "scribbles_on_the_pool", count)
    assert run.stdout == f"{2 * count}\n" and not run.summary["complete"] and run.summary["tasks"] <= 2 * count


def test_python_opens_and_closes_the_library_and_a_runtime(shell):
    assert (
        shell.call("cc", "-shared", "-fPIC", "-fopenmp", ROOT / "tests/programs/plugin.c", "-o", "plugin.so").returncode
        == 0
    )
    script = f"""
import _ctypes, ctypes, threading
def use_library():
    library = ctypes.CDLL("{BUILD}/lib/libtaskscope.so")
    library.taskscope_region_begin(library.taskscope_intern(b"from python"))
    library.taskscope_region_end()
    _ctypes.dlclose(library._handle)
for _ in range(3):
    thread = threading.Thread(target=use_library)
    thread.start()
    thread.join()
    plugin = ctypes.CDLL("./plugin.so")
    plugin.run_tasks(10)
    _ctypes.dlclose(plugin._handle)
"""
    summary = shell.record("/usr/bin/python3", "-c", script, OMP_NUM_THREADS=1).summary
    assert summary["complete"] and summary["tasks"] == 30 and summary["regions"][0]["count"] == 3
    assert shell.call("/usr/bin/python3", "-c", script, OMP_NUM_THREADS=1, TASKSCOPE_OUTPUT="alone").returncode == 0
    assert shell.ask("summary", "alone")["regions"][0]["count"] == 3


def test_a_runtime_that_starts_twice(shell):
    summary = shell.record(BUILD / "tests/faults/starpu_twice", **on_workers(2)).summary
    assert summary["complete"] and summary["tasks"] == 20 and summary["edges"] == 18


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_program_built_with_address_sanitizer(shell, compiler):
    source = ROOT / "tests/programs/lifecycle.c"
    built = shell.call(compiler, "-fsanitize=address", "-fopenmp", f"-I{ROOT}/examples", source, "-o", "app")
    assert built.returncode == 0, built.stderr
    run = shell.record("setarch", "-R", "./app", **on_workers(2))
    assert run.summary["tasks"] == 100 and "Sanitizer" not in run.stderr


@pytest.mark.parametrize(
    "command",
    [
        "summary t",
        "why t 1",
        "predict t",
        "diff t t",
        "check t",
        "export t --format csv -o out",
        "report t -o out.html",
        "top t",
    ],
)
def test_every_command_tells_of_dropped_records(shell, command):
    assert start(shell, "frees_descriptors_later", 5000).wait() == 0
    done = shell.taskscope(*command.split())
    assert "dropped" in done.stdout + done.stderr
