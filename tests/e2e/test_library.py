"""The library for programs and runtimes: its examples, live figures, payloads, monitors and tools."""

import math
import re
import shutil

import pytest
from harness import BUILD, ROOT, STARPU_EXAMPLES, on_workers

API = BUILD / "tests/library/api"
EXAMPLES = BUILD / "examples/library"
TOOL = EXAMPLES / "libcounting_tool.so"
INCLUDE = ROOT / "include"
MS = 1_000_000


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def counts(entries):
    return {entry["name"]: entry["count"] for entry in entries}


def told(stderr):
    return {name: int(count) for name, count in re.findall(r"^([a-z ]+): (\d+)$", stderr, re.MULTILINE)}


@pytest.mark.parametrize("case", ["task_figures", "worker_figures", "payloads", "monitors"])
def test_the_library_answers_with_and_without_run(shell, case):
    alone = shell.call(API, case)
    assert alone.returncode == 0, alone.stderr
    assert list(shell.directory.iterdir()) == []
    assert shell.record(API, case).summary["complete"]


@pytest.mark.parametrize("program", ["conjugate_gradient", "conjugate_gradient_fortran"])
def test_the_solver_is_monitored(shell, program):
    run = shell.record(EXAMPLES / program, 60)
    iterations = int(run.stdout.split()[0])
    monitors = by_name(run.summary["monitors"])
    once = dict.fromkeys(["all", "solver", "assembly", "preconditioner set-up"], 1)
    each = dict.fromkeys(["preconditioner", "matrix-vector product", "vector updates"], iterations)
    assert 20 < iterations < 100 and counts(monitors.values()) == counts(run.summary["regions"]) == once | each
    assert (
        sum(monitors[name]["total_ns"] for name in each) < monitors["solver"]["total_ns"] < monitors["all"]["total_ns"]
    )
    assert [event["name"] for event in monitors["solver"]["events"]] == ["FP_OPS", "L1_DCM", "L2_DCM", "L3_DCM"]
    assert all(event["count"] != 0 for event in monitors["all"]["events"][:2])
    printed = re.search(r"^solver: ([\d.]+) s, runs 1, cycles (\d+), FP_OPS", run.stdout, re.MULTILINE)
    assert int(printed[2]) == monitors["solver"]["cycles"]
    assert re.search(r"^matrix-vector product +\d+ +1 ", run.stderr, re.MULTILINE)
    assert shell.call(EXAMPLES / program, 60).stdout.splitlines()[0] == run.stdout.splitlines()[0]


def test_the_thread_pool_gets_the_whole_answer(shell):
    run = shell.record(EXAMPLES / "thread_pool", 4, 10)
    summary = run.summary
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (100, 180, 19)
    assert counts(summary["kernels"]) == {"edge": 19, "inner": 81} and len(summary["iterations"]) == 10
    assert summary["critical_path"]["tasks_ns"] > 15 * MS and summary["time"]["unknown_ns"] == 0
    live = [int(count) for count in re.findall(r"worker \d: (\d+) tasks", run.stdout)]
    assert live == [worker["tasks"] for worker in summary["workers"]]
    last = shell.ask("why", run.trace, "last")
    assert last["fields"] == {"row": 9, "column": 9, "result": math.comb(18, 9)} and last["class"] == "tile"
    assert "row = 9, column = 9, result = 48620" in shell.taskscope("why", run.trace, "last").stdout
    groups = shell.ask("summary", run.trace, "--by", "row")["groups"]
    assert [(group["value"], group["count"]) for group in groups if group["kernel"] == "inner"] == [
        (row, 9) for row in range(1, 10)
    ]
    wrong = shell.taskscope("summary", run.trace, "--by", "colum")
    assert wrong.returncode == 1 and "near matches: column" in wrong.stderr
    assert shell.taskscope("report", run.trace, "-o", "pool.html").returncode == 0


def test_live_figures_agree_with_starpu(shell):
    run = shell.record(BUILD / "tests/library/starpu_live", **on_workers(2))
    rows = [line.split() for line in run.stdout.splitlines()]
    workers = [[int(word) for word in row[1:]] for row in rows if row[0] == "worker"]
    tasks = [[int(word) for word in row[1:]] for row in rows if row[0] == "task"]
    assert len(workers) == 2 and len(tasks) == 60
    for their_tasks, our_tasks, *times in workers:
        assert their_tasks == our_tasks
        assert times[1::2] == pytest.approx(times[::2], abs=0.1 * times[0])
    assert all(theirs == ours for theirs, ours, _, _ in tasks)
    assert sum(task[3] for task in tasks) == pytest.approx(sum(task[2] for task in tasks), rel=0.05)


def test_payloads_move_to_the_next_chunk_or_are_refused(shell):
    run = shell.record(API, "payloads")
    groups = shell.ask("summary", run.trace, "--by", "text")["groups"]
    texts = {chr(97 + number % 26) * (16368 if number == 100 else number * 101) for number in range(1, 101)}
    assert {group["value"] for group in groups if group["kernel"] == "noted"} == texts
    assert shell.ask("why", run.trace, "noted#3")["fields"] == {
        "small": -3,
        "parity": 1,
        "half": 1.5,
        "negative": -3,
        "text": "d" * 303,
    }
    assert shell.ask("why", run.trace, "refused")["fields"] == {}
    assert any(warning.startswith("2 payloads over the limit") for warning in run.summary["warnings"])
    outer, inner, unmarked = (shell.ask("why", run.trace, name) for name in ["outer", "inner", "unmarked"])
    assert outer["fields"]["text"] == "hh" and inner["fields"] == {} and inner["parent"] == outer["task"]
    assert [task["sequence"] for task in (outer, inner, unmarked)] == [4, 4, None]


def test_a_monitor_counts_a_fault_for_each_touched_page(shell):
    alone = shell.call(API, "monitors")
    assert alone.stdout.split() == ["1000", "1500"]
    assert alone.stderr == "taskscope: warning: the monitor 'pages' was stopped without a start\n"
    run = shell.record(API, "monitors")
    pages = by_name(run.summary["monitors"])["pages"]
    assert sorted(counts(thread["events"])["perf::PAGE-FAULTS"] for thread in pages["threads"]) == [500, 1000]
    assert counts(pages["events"])["NO_SUCH_EVENT"] is None and "NO_SUCH_EVENT" in run.stderr
    assert "the monitor 'pages' was stopped without a start" in run.summary["warnings"]


def test_without_papi_time_still_works(shell):
    (shell.directory / "libpapi.so").symlink_to(TOOL)
    done = shell.call(API, "monitors", LD_LIBRARY_PATH=shell.directory)
    assert (done.returncode, done.stdout) == (0, "-1 -1\n")


def test_counters_per_kernel_leave_out_nested_tasks(shell):
    done = shell.taskscope(
        "run", "-o", "t", "--counters", "perf::PAGE-FAULTS,NO_SUCH_EVENT", "--", API, "faulting_tasks"
    )
    kernels = by_name(shell.ask("summary", "t")["kernels"])
    for name, pages in [("inner", 4000), ("outer", 800)]:
        faults = by_name(kernels[name]["events"])["perf::PAGE-FAULTS"]
        # The recorder's own first touches may add a few.
        assert pages <= faults["count"] <= pages + 12
        assert faults["per_s"] == pytest.approx(faults["count"] / kernels[name]["total_ns"] * 1e9)
        assert counts(kernels[name]["events"])["NO_SUCH_EVENT"] is None
    assert re.search(r"inner +NO_SUCH_EVENT +unavailable", done.stderr)


@pytest.mark.parametrize("name", ["papi_tot_cyc", "Papi_Tot_Ins", "tot_cyc", "papi_nothing", "sde:::no::thing"])
def test_a_counter_in_any_spelling_is_counted_or_unavailable(shell, name):
    shell.taskscope("run", "-o", "t", "--counters", name, "--", API, "faulting_tasks")
    for kernel in shell.ask("summary", "t")["kernels"]:
        assert counts(kernel["events"])[name] != 0


@pytest.mark.parametrize("name", ["perf::CONTEXT-SWITCHES", "perf::context-switches", "cs", "perf::CS:u=1"])
def test_a_task_that_sleeps_has_switches_in_any_spelling(shell, name):
    shell.taskscope("run", "-o", "t", "--counters", name, "--", BUILD / "tests/export/everything", "name")
    assert counts(by_name(shell.ask("summary", "t")["kernels"])["dgemm"]["events"])[name] >= 1


def test_counters_on_an_unmodified_program(shell):
    shell.taskscope(
        "run", "-o", "t", "--counters", "perf::TASK-CLOCK", "--", BUILD / "examples/suite/lu", **on_workers(2)
    )
    kernels = shell.ask("summary", "t")["kernels"]
    assert kernels and all(0 < kernel["events"][0]["count"] < 1.5 * kernel["total_ns"] for kernel in kernels)


def test_tasks_overlap_on_a_device(shell):
    summary = shell.record(API, "overlapping").summary
    kernels = by_name(summary["kernels"])
    assert 10 * MS <= kernels["second"]["total_ns"] < kernels["third"]["total_ns"] < kernels["first"]["total_ns"]
    assert [(worker["name"], worker["tasks"]) for worker in summary["workers"]] == [
        ("cuda", 1),
        ("cuda +1", 1),
        ("cuda +2", 1),
    ]


@pytest.mark.parametrize(
    "command",
    [
        [BUILD / "examples/suite/wavefront"],
        [BUILD / "examples/suite/tree-clang"],
        [STARPU_EXAMPLES / "cholesky_implicit", "-size", 960, "-nblocks", 10],
        [EXAMPLES / "thread_pool", 2],
    ],
    ids=["libgomp", "libomp", "StarPU", "own runtime"],
)
def test_one_tool_works_on_every_runtime(shell, command):
    done = shell.taskscope("run", "-q", "-o", "t", "--tool", TOOL, "--", *command, **on_workers(2))
    summary = shell.ask("summary", "t")
    seen = told(done.stderr)
    assert [seen[name] for name in ["task submit", "task ready", "cpu start", "cpu end"]] == [summary["tasks"]] * 4
    assert [seen[f"driver {step}"] for step in ["init", "init start", "init end", "deinit"]] == [2] * 4
    assert seen["region start"] == seen["region end"] >= sum(counts(summary["regions"]).values())
    assert seen["init"] == seen["terminate"] == done.stderr.count("first task: ") == 1
    assert re.search(r"first task: \S.*, at .*, on cpu worker [01]\n", done.stderr)


def test_a_tool_sees_devices_and_transfers(shell):
    settings = {"STARPU_NCPU": 0, "STARPU_NOPENCL": 1, "STARPU_OPENCL_ON_CPUS": 1, "TASKSCOPE_TOOLS": TOOL}
    run = shell.record(STARPU_EXAMPLES / "vector_scal", **settings)
    seen = told(run.stderr)
    assert (seen["device start"], seen["device end"], seen["cpu start"]) == (1, 1, 0)
    assert (seen["transfer start"], seen["transfer end"], seen["bytes moved"]) == (2, 2, 1_638_400)


def test_several_tools_without_run(shell):
    shutil.copy(TOOL, shell.directory / "second.so")
    done = shell.call(EXAMPLES / "thread_pool", 2, 5, TASKSCOPE_TOOLS=f"{TOOL}:./missing.so:./second.so")
    assert done.returncode == 0 and done.stderr.count("cpu end: 25\n") == done.stderr.count("first task: edge") == 2
    assert "cannot load the tool ./missing.so" in done.stderr


@pytest.mark.parametrize(
    "source, cause",
    [
        (None, "No such file"),
        ("int other;", "does not export taskscope_tool_main"),
        ("void gone(void); void taskscope_tool_main(void) { gone(); }", "undefined symbol: gone"),
        ("__attribute__((constructor)) void boom(void) { __builtin_trap(); }", "ended in signal"),
    ],
)
def test_a_tool_that_does_not_load_is_an_error(shell, source, cause):
    if source:
        assert shell.call("cc", "-shared", "-fPIC", "-xc", "-", "-o", "tool.so", stdin=source).returncode == 0
    done = shell.taskscope("run", "-o", "t", "--tool", "./tool.so", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (1, "") and "cannot load the tool ./tool.so" in done.stderr
    assert cause in done.stderr and not (shell.directory / "t").exists()


def test_a_trace_without_run(shell):
    assert shell.call(EXAMPLES / "thread_pool", 3, 10, TASKSCOPE_OUTPUT="pool").returncode == 0
    summary = shell.ask("summary", "pool")
    assert (summary["complete"], summary["tasks"], summary["edges"], summary["warnings"]) == (True, 100, 180, [])
    unruly = shell.call(API, "unruly", TASKSCOPE_OUTPUT="t", timeout=20)
    assert (unruly.returncode, unruly.stdout) == (0, "flushed at exit\n")
    summary = shell.ask("summary", "t")
    assert summary["complete"] and counts(summary["kernels"]) == {
        "early": 1,
        "in child": 1,
        "in parent": 1,
        "late": 100,
    }
    nowhere = shell.call(EXAMPLES / "thread_pool", TASKSCOPE_OUTPUT="no/such/place")
    assert nowhere.returncode == 0 and "cannot write the trace in" in nowhere.stderr


@pytest.mark.parametrize(
    "compiler, sources",
    [
        ("cc -std=c99 -pedantic -Wall -Wextra -Werror", ["examples/library/conjugate_gradient.c"]),
        ("clang -std=c99 -pedantic -Wall -Wextra -Werror", ["examples/library/conjugate_gradient.c"]),
        ("c++ -std=c++20 -pthread", ["examples/library/thread_pool.cpp"]),
        ("gfortran", ["include/taskscope/taskscope.F90", "examples/library/conjugate_gradient.f90"]),
    ],
)
def test_one_macro_compiles_it_all_out(shell, compiler, sources):
    paths = [ROOT / source for source in sources]
    built = shell.call(*compiler.split(), "-DTASKSCOPE_DISABLE", f"-I{INCLUDE}", f"-I{ROOT}/examples", *paths, "-lm")
    assert built.returncode == 0, built.stderr
    assert "taskscope_" not in shell.call("nm", "--undefined-only", "a.out").stdout
    assert shell.call("./a.out", 8).returncode == 0


@pytest.mark.parametrize("header", sorted(path.name for path in (INCLUDE / "taskscope").glob("*.h")))
@pytest.mark.parametrize("macro", ["-DTASKSCOPE_DISABLE", "-UTASKSCOPE_DISABLE"])
def test_each_header_is_c99_on_its_own(shell, header, macro):
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -xc -".split()
    done = shell.call("cc", macro, f"-I{INCLUDE}", *flags, stdin=f"#include <taskscope/{header}>\n")
    assert done.returncode == 0, done.stderr


def test_the_library_needs_libc_alone_and_versions_every_symbol(shell):
    library = BUILD / "lib/libtaskscope.so"
    needed = re.findall(r"NEEDED +(\S+)", shell.call("objdump", "-p", library).stdout)
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]
    symbols = re.findall(r" [TD] (\S+)", shell.call("nm", "-D", library).stdout)
    assert "taskscope_region_begin@@TASKSCOPE_1" in symbols and "taskscope_monitor_start@@TASKSCOPE_1.1" in symbols
    assert all(re.fullmatch(r"taskscope_\w+@@TASKSCOPE_[\d.]+", symbol) for symbol in symbols)


@pytest.mark.parametrize(
    "command, tasks",
    [("api worker_figures", 60_000), ("api flicker", None), ("api payloads", 104), ("thread_pool", 144)],
)
def test_thread_sanitizer_finds_no_race(shell, command, tasks):
    program, *arguments = command.split()
    # Its shadow memory needs the address space where it expects it.
    words = ["setarch", "-R", BUILD / "tests/library/tsan" / program, *arguments]
    done = shell.call(*words, TASKSCOPE_OUTPUT="t", TASKSCOPE_TOOLS=TOOL, TASKSCOPE_POOL_MIB=4)
    assert done.returncode == 0 and "ThreadSanitizer" not in done.stderr, done.stderr
    assert tasks in (None, shell.ask("summary", "t")["tasks"])
