"""`run` and `doctor`: the program is untouched, and every bad case is explained."""

import os
import pty
import shutil
import signal
import subprocess
import time

import pytest
from harness import BUILD, ROOT, TASKSCOPE

LIFECYCLE = BUILD / "tests/programs/lifecycle"
ANNOTATED = BUILD / "tests/programs/annotated"


def test_streams_arguments_and_status_are_the_programs(shell):
    script = 'cat; printf "%s|" "$@"; ls /proc/$$/fd; echo oops >&2; exit 7'
    words = ["sh", "-c", script, "sh", "--json", "[a,b]", "--", "", "summary"]
    plain = shell.call(*words, stdin="in\n")
    run = shell.record(*words, stdin="in\n", expect=7)
    assert run.stdout == plain.stdout
    assert run.stderr.startswith("oops\n")


def test_the_separator_is_optional(shell):
    assert shell.taskscope("run", "-q", "echo", "-o", "x", "--", "y").stdout == "-o x -- y\n"


@pytest.mark.parametrize("suffix", ["", "-clang"])
@pytest.mark.parametrize("ending, status", [("kill", -9), ("crash", -11)])
def test_every_finished_task_survives_a_violent_end(shell, ending, status, suffix):
    run = shell.record(f"{LIFECYCLE}{suffix}", ending, expect=status, OMP_NUM_THREADS=2)
    assert (run.summary["tasks"], run.summary["complete"]) == (100, False)
    assert "killed by signal" in run.summary["warnings"][0] and "(incomplete)" in run.stderr
    assert shell.ask("predict", run.trace)["predicted_ns"] is None


def test_every_site_of_a_large_function_is_named(shell):
    sites = "".join(f"#pragma omp task\nsum += {number};\n" for number in range(600))
    (shell.directory / "sites.c").write_text(f"int sum;\nint main(void) {{\n{sites}}}\n")
    shell.build("cc", "-g", "-fopenmp", "sites.c")
    kernels = shell.record("sh", "-c", "./a.out; ./a.out").summary["kernels"]
    assert {kernel["name"]: kernel["count"] for kernel in kernels} == {
        f"main (sites.c:{line})": 2 for line in range(3, 1203, 2)
    }


def test_a_failing_program_has_a_complete_trace(shell):
    assert shell.record(LIFECYCLE, "fail", expect=42).summary["complete"]


def test_a_kill_under_a_wrapper_is_incomplete(shell):
    assert not shell.record("sh", "-c", f"{LIFECYCLE} kill; true").summary["complete"]


@pytest.mark.parametrize(
    "command, processes, tasks",
    [
        (["env", "A=1", "sh", "-c", f"cd /; {LIFECYCLE}; {LIFECYCLE}-clang"], 2, 200),
        ([LIFECYCLE, "exec"], 2, 200),
        ([LIFECYCLE, "fork"], 2, 107),
    ],
)
def test_wrappers_forks_and_execs_are_followed(shell, command, processes, tasks):
    summary = shell.record(*command).summary
    assert (len(summary["processes"]), summary["tasks"], summary["complete"]) == (processes, tasks, True)
    assert all(kernel["name"].startswith("run_tasks") for kernel in summary["kernels"])


def test_an_existing_preload_stays_first(shell):
    assert shell.record("sh", "-c", "echo $LD_PRELOAD", LD_PRELOAD="libm.so.6").stdout.startswith("libm.so.6:")


def test_only_runtime_settings_of_the_environment_are_stored(shell):
    environment = shell.record(LIFECYCLE, OMP_NUM_THREADS=2, API_TOKEN="secret").summary["processes"][0]["environment"]
    assert "OMP_NUM_THREADS=2" in environment and "secret" not in str(environment)


def test_a_signal_to_taskscope_reaches_the_program(shell):
    with shell.start(TASKSCOPE, "run", "--", LIFECYCLE, "pause") as launcher:
        launcher.stdout.readline()
        launcher.terminate()
        assert launcher.wait(timeout=30) == 100 + signal.SIGTERM


def wait_for_tasks_on_disk(shell):
    deadline = time.monotonic() + 30
    while '"tasks":100,' not in shell.taskscope("summary", "--json").stdout:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_program_outlives_a_killed_taskscope(shell):
    with shell.start(
        TASKSCOPE, "run", "--", LIFECYCLE, "pause", TASKSCOPE_POOL_MIB=1, TMPDIR=shell.directory
    ) as launcher:
        launcher.stdout.readline()
        wait_for_tasks_on_disk(shell)
        launcher.kill()
        assert launcher.communicate("m", timeout=60)[0] == "finished\n"
    summary = shell.ask("summary")
    assert (summary["tasks"], summary["complete"]) == (100, False)


def test_a_stuck_taskscope_costs_records_and_says_so(shell):
    with shell.start(TASKSCOPE, "run", "--", LIFECYCLE, "pause", TASKSCOPE_POOL_MIB=1) as launcher:
        launcher.stdout.readline()
        wait_for_tasks_on_disk(shell)
        launcher.send_signal(signal.SIGSTOP)
        launcher.stdin.write("m")
        launcher.stdin.flush()
        assert launcher.stdout.readline() == "finished\n"
        launcher.send_signal(signal.SIGCONT)
        assert launcher.wait(timeout=60) == 0
    summary = shell.ask("summary")
    assert not summary["complete"] and 100 < summary["tasks"] < 300_100
    assert summary["graph"]["span_ns"] is None and "pool stayed full" in summary["graph"]["unavailable"]


def test_a_small_pool_and_many_threads_lose_nothing(shell):
    summary = shell.record(ANNOTATED, "pair", 200, 20_000, TASKSCOPE_POOL_MIB=1).summary
    assert {region["name"]: region["count"] for region in summary["regions"]} == {"pair": 4_000_000, "solve": 1}
    assert summary["complete"]


def test_a_full_disk_harms_only_the_trace(shell):
    done = shell.call("sh", "-c", f"ulimit -f 1000; exec {TASKSCOPE} run -o full -- {ANNOTATED} pair 1 3000000")
    assert done.returncode == 0 and done.stdout.startswith("1 ")
    assert "File too large" in done.stderr
    assert not shell.ask("summary", "full")["complete"]


def test_the_api_records_true_times_and_is_silent_without_run(shell):
    assert shell.call(ANNOTATED, "work", 1, 10).stdout.startswith("0 ")
    run = shell.record(ANNOTATED, "work", 0, 0)
    elapsed_ns = int(run.stdout.split()[1])
    kernel = run.summary["kernels"][0]
    assert (kernel["name"], kernel["count"], kernel["flops"]) == ("work", 3, 3000)
    assert 60_000_000 <= kernel["total_ns"] <= elapsed_ns <= run.summary["regions"][0]["total_ns"]
    assert run.summary["counters"] == [{"name": "residual", "samples": 3, "min": 0.25, "max": 1, "last": 0.25}]
    assert run.summary["workers"][0]["affinity"] == sorted(os.sched_getaffinity(0))


def test_the_recorder_needs_only_libc(shell):
    needed = shell.call("readelf", "-d", BUILD / "lib/libtaskscope.so").stdout
    assert [line.split("[")[1] for line in needed.splitlines() if "NEEDED" in line and "ld-linux" not in line] == [
        "libc.so.6]"
    ]


def test_a_build_in_a_path_with_spaces(shell):
    home = shell.directory / "my tools"
    shutil.copytree(BUILD / "lib", home / "lib")
    shutil.copytree(BUILD / "bin", home / "bin")
    assert "100 tasks" in shell.call(home / "bin/taskscope", "run", "--", LIFECYCLE).stderr


@pytest.mark.parametrize(
    "program, status, message",
    [("./absent", 127, "No such file"), ("absent", 127, "No such file"), ("/etc", 126, "Is a directory")],
)
def test_a_program_that_cannot_run_leaves_nothing(shell, program, status, message):
    done = shell.taskscope("run", "--", program)
    assert (done.returncode, message in done.stderr, list(shell.directory.iterdir())) == (status, True, [])


def test_a_bad_output_is_an_error_before_anything_runs(shell):
    existing = shell.record(LIFECYCLE).trace
    for output in ("/proc/no/such", existing, next(existing.iterdir())):
        done = shell.taskscope("run", "-o", output, "--", "echo", "ran")
        assert (done.returncode, done.stdout, str(output) in done.stderr) == (1, "", True)


def test_default_names_never_collide(shell):
    for _ in range(3):
        shell.taskscope("run", "-q", "--", LIFECYCLE)
    assert len(list(shell.directory.glob("lifecycle-*.taskscope"))) == 3


@pytest.mark.parametrize("flags, reason", [(["-fopenmp", "-static"], "statically linked"), ([], "-fopenmp")])
def test_a_silent_run_says_why(shell, flags, reason):
    assert (
        shell.call("gcc", *flags, f"-I{ROOT}/examples", ROOT / "tests/programs/lifecycle.c", "-o", "app").returncode
        == 0
    )
    run = shell.record("./app")
    assert run.summary["tasks"] == 0 and reason in run.summary["warnings"][0]
    doctor = shell.taskscope("doctor", "./app")
    assert reason in " ".join(doctor.stdout.split()) and doctor.returncode == ("-static" in flags)


def test_doctor_recognises_a_runtime(shell):
    done = shell.taskscope("doctor", f"{LIFECYCLE}-clang")
    assert done.returncode == 0 and "uses OpenMP on libomp" in " ".join(done.stdout.split())


@pytest.mark.parametrize("settings, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_needs_a_terminal(shell, settings, coloured):
    assert "\033" not in shell.record(LIFECYCLE).stderr
    ours, theirs = pty.openpty()
    subprocess.run(
        [TASKSCOPE, "summary"], cwd=shell.directory, stdout=theirs, env={"TERM": "xterm", **settings}, check=True
    )
    assert (b"\033[" in os.read(ours, 4096)) == coloured


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["run"],
        ["run", "--nope", "true"],
        ["sumary"],
        ["summary", "--nope"],
        ["summary", "--from", "soon"],
        ["predict", "--workers", "0"],
        ["predict", "--speedup", "gemm"],
        ["gate", "true"],
        ["gate", "--pairs", "2", "true", "true"],
    ],
    ids=str,
)
def test_bad_usage_exits_with_2(shell, words):
    done = shell.taskscope(*words)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr
