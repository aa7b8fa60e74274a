"""What is seen of the threads from outside, through perf_event_open and through /proc."""

import gzip
import os
import re
import runpy
import signal
import time

import jobs
import pytest
from conftest import Shell
from flaws import may_sample
from harness import BUILD, ROOT, TASKSCOPE

INSIDE = BUILD / "tests/sampling/inside"
FORBID = BUILD / "tests/sampling/forbid_sampling"
MS = 1_000_000
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

needs_events = pytest.mark.skipif(not may_sample(), reason="this kernel's policy forbids perf_event_open")


def record(shell, *words, under=(), name="t", **settings):
    done = shell.call(*under, TASKSCOPE, "run", "-o", name, *words, **{**PASSIVE, **settings})
    assert done.returncode == 0 and "no summary" not in done.stderr, done.stderr
    done.summary = shell.ask("summary", name)
    done.bytes = sum(file.stat().st_size for file in (shell.directory / name).iterdir())
    return done


def by_name(entries):
    return {entry["name"].split()[0]: entry for entry in reversed(entries)}


def whole_ns(split):
    return split["on_core_ns"] + split["preempted_ns"] + split["blocked_ns"]


def about(milliseconds):
    """A virtual machine may lose its processor for a while, unseen."""
    return pytest.approx(milliseconds * MS, rel=0.35)


@pytest.fixture(scope="module")
def path_run(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("path"))
    return shell, record(shell, INSIDE, "path")


@needs_events
def test_each_kernel_is_split(shell):
    summary = record(shell, INSIDE, "kinds", OMP_NUM_THREADS=2).summary
    assert summary["sampling"] == {"method": "perf_event", "unavailable": None}
    assert whole_ns(summary["executing"]) + summary["executing"]["unseen_ns"] == summary["time"]["executing_ns"]
    assert all(whole_ns(kernel["executing"]) == kernel["total_ns"] for kernel in summary["kernels"])
    split = {name: kernel["executing"] for name, kernel in by_name(summary["kernels"]).items()}
    assert split["computes"]["user_ns"] == about(200) and split["computes"]["blocked_ns"] < 5 * MS
    assert split["sleeps"]["blocked_ns"] > 190 * MS and split["sleeps"]["on_core_ns"] < 0.3 * whole_ns(split["sleeps"])
    assert split["calls_kernel"]["system_ns"] > 150 * MS > 3 * split["calls_kernel"]["user_ns"]
    assert split["faults"]["page_faults"] == pytest.approx(10_000, rel=0.1)
    assert by_name(summary["functions"])["touch"]["page_faults"] == pytest.approx(10_000, rel=0.1)


@needs_events
def test_a_region_is_split(shell):
    summary = record(shell, BUILD / "tests/library/switching", "-", "outside", 20, 1000).summary
    (region,) = summary["regions"]
    kernels_ns = sum(kernel["executing"]["blocked_ns"] for kernel in summary["kernels"])
    assert whole_ns(region["executing"]) == region["total_ns"]
    assert region["executing"]["blocked_ns"] == pytest.approx(kernels_ns, abs=MS)


@needs_events
def test_preemption_is_laid_at_the_right_door(shell):
    core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    crowded = record(shell, INSIDE, "loop", under=core, OMP_NUM_THREADS=2).summary["executing"]
    assert crowded["preempted_by_program_ns"] == about(600) and crowded["on_core_ns"] == about(600)
    rival = shell.start(*core, "sh", "-c", "while :; do :; done")
    try:
        beside = record(shell, INSIDE, "loop", under=core, name="beside", OMP_NUM_THREADS=1).summary["executing"]
    finally:
        rival.kill()
        rival.communicate()
    assert beside["preempted_by_others_ns"] > 150 * MS and beside["preempted_by_program_ns"] < 5 * MS
    flood = (BUILD / "bench/scale/shapes", "flat", 500_000)
    flooded = record(shell, *flood, under=core, name="flood", OMP_NUM_THREADS=1).summary["threads"][0]
    assert flooded["preempted_by_taskscope_ns"] > MS


@needs_events
@pytest.mark.parametrize("policy", ["active", "passive"])
def test_spinning_is_told_from_sleeping(shell, policy):
    waiting = record(shell, INSIDE, "idle", OMP_WAIT_POLICY=policy).summary["waiting"]
    assert (waiting["spinning_ns"] + waiting["preempted_ns"] > waiting["sleeping_ns"]) == (policy == "active")
    assert sum(waiting.values()) > 200 * MS


@needs_events
def test_the_hottest_function_need_not_be_on_the_path(path_run):
    _, run = path_run
    functions = by_name(run.summary["functions"])
    assert list(by_name(run.summary["functions"][:1])) == ["bulk"] and functions["bulk"]["module"] == "inside"
    assert [functions[name]["self_ns"] for name in ("bulk", "chain")] == [about(400), about(200)]
    assert functions["bulk"]["critical_path_ns"] == 0
    for name in ("chain", "prepare"):
        assert functions[name]["critical_path_ns"] == functions[name]["self_ns"]
    assert functions["prepare"]["serial_ns"] == functions["prepare"]["self_ns"] and functions["chain"]["serial_ns"] == 0
    assert "The serial parts" in run.stderr and "prepare " in run.stderr.split("The serial parts")[1]


@needs_events
@pytest.mark.parametrize("suffix", ["", "-clang"])
def test_lines_and_inlined_frames_are_named(shell, suffix):
    lines = (ROOT / "tests/sampling/inside.c").read_text().splitlines()
    hot, called = (next(n for n, line in enumerate(lines, 1) if text in line) for text in ("hot line", "void bulk"))
    bulk = record(shell, f"{INSIDE}{suffix}", "loop", OMP_NUM_THREADS=1).summary["functions"][0]
    assert (bulk["name"], bulk["source"]) == ("bulk", f"inside.c:{called}")
    assert bulk["lines"][0]["source"] == f"inside.c:{hot}"
    assert bulk["lines"][0]["inlined"] == [{"name": "churn", "called_at": f"inside.c:{called}"}]


@needs_events
def test_a_stripped_function_is_one_entry(shell):
    shell.build("strip", "-o", "bare", INSIDE)
    start = next(line for line in shell.call("nm", INSIDE).stdout.splitlines() if line.endswith(" bulk")).split()[0]
    first = record(shell, "./bare", "loop", OMP_NUM_THREADS=1).summary["functions"][0]
    assert (first["name"], first["source"], first["self_ns"]) == (f"bare+{int(start, 16):#x}", None, about(300))


@needs_events
def test_a_window_has_only_its_own_samples(path_run):
    shell, run = path_run
    middle = f"{run.summary['phases'][0]['begin_ns']}ns"
    before, after = (shell.ask("summary", "t", option, middle) for option in ("--to", "--from"))
    assert before["functions"][0]["name"] == "prepare" and "prepare" not in by_name(after["functions"])
    for field in ("blocked_ns", "on_core_ns"):
        parts = sum(thread[field] for part in (before, after) for thread in part["threads"])
        assert parts == pytest.approx(sum(thread[field] for thread in run.summary["threads"]), abs=MS)


@needs_events
def test_a_function_can_be_sped_up(path_run):
    shell, run = path_run
    functions = by_name(run.summary["functions"])

    def gain_ns(name):
        answer = shell.ask("predict", "t", "--speedup", f"{name}=2")
        return answer["observed_ns"] - answer["scaling"][0]["predicted_ns"]

    assert gain_ns("chain") == pytest.approx(functions["chain"]["self_ns"] / 2, rel=0.1)
    assert gain_ns("bulk") == 0
    assert gain_ns("churn") == pytest.approx(gain_ns("chain") + gain_ns("prepare"), rel=0.1)
    assert "near matches: chain" in shell.taskscope("predict", "t", "--speedup", "chian=2").stderr


@needs_events
@pytest.mark.parametrize("wrapper", [(), ("sh", "-c", '"$@"; true', "-")], ids=["alone", "in a script"])
def test_a_program_without_tasks_shows_its_threads(shell, wrapper):
    run = record(shell, *wrapper, INSIDE, "threads")
    threads = {thread["function"]: thread for thread in run.summary["threads"] if thread["name"] == "inside"}
    assert (threads["bulk"]["on_core_ns"], threads["chain"]["on_core_ns"]) == (about(200), about(100))
    assert sum(thread["on_core_ns"] for thread in threads.values()) == about(int(run.stdout) / MS)
    assert run.summary["functions"][0]["critical_path_ns"] is None and run.summary["executing"]["on_core_ns"] is None
    assert "bulk" in run.stderr and "mostly in" in run.stderr


@needs_events
def test_each_image_of_a_process_has_its_own_samples(shell):
    summary = record(shell, INSIDE, "exec", OMP_NUM_THREADS=1).summary
    assert [(thread["process"], thread["function"]) for thread in summary["threads"]] == [(0, "chain"), (1, "bulk")]


@needs_events
@jobs.both
def test_the_late_rank_is_told_its_function(shell, family):
    run = jobs.record(shell, family, 2, BUILD / f"tests/sampling/late_rank-{family}")
    functions = by_name(run.summary["functions"])
    assert (functions["common"]["self_ns"], functions["refine"]["critical_path_ns"]) == (about(200), about(400))
    assert re.search(r"Rank 1, which .* than they do in refine", shell.taskscope("summary", "T").stdout)
    assert shell.ask("summary", "T", "--rank-by-rank") == run.summary


@needs_events
def test_a_flood_of_switches_keeps_its_total_in_little_room(shell):
    few, many = (record(shell, INSIDE, "naps", count, name=f"t{count}") for count in (2000, 20_000))
    assert many.bytes < 4 * few.bytes and many.bytes < 50_000
    assert many.summary["threads"][0]["blocked_ns"] > 0.5 * 20_000 * 20_000
    assert many.summary["overhead"]["estimated_ns"] > 10 * MS


@needs_events
def test_lost_samples_give_no_figures(shell):
    run = shell.start(TASKSCOPE, "run", "-o", "t", "sh", "-c", f"echo; read go; {INSIDE} naps 20000")
    run.stdout.readline()
    run.send_signal(signal.SIGSTOP)
    while "State:\tT" not in open(f"/proc/{run.pid}/status").read():
        time.sleep(0.01)
    print(file=run.stdin, flush=True)
    run.stdout.readline()
    run.send_signal(signal.SIGCONT)
    run.communicate()
    summary = shell.ask("summary", "t")
    assert "dropped samples" in summary["sampling"]["unavailable"] and summary["complete"]
    assert summary["functions"] is None and summary["executing"]["blocked_ns"] is None


@needs_events
@pytest.mark.parametrize("suffix", ["", "-clang"])
def test_stacks_need_no_frame_pointers(shell, suffix):
    run = record(shell, "--stacks", f"{INSIDE}{suffix}", "threads")
    functions = by_name(run.summary["functions"])
    assert functions["outer"]["total_ns"] == about(200) and functions["outer"]["self_ns"] < 10 * MS
    assert functions["main"]["total_ns"] == about(100)
    assert run.bytes < 8000


@needs_events
def test_a_python_frame_is_named_and_its_list_removed(shell):
    summary = record(shell, "--stacks", INSIDE, "stub").summary
    step, main = (by_name(summary["functions"])[name] for name in ("Solver.step", "main"))
    assert (step["module"], step["source"], step["total_ns"]) == ("[python]", "solver.py", about(100))
    assert main["total_ns"] >= step["total_ns"]
    assert not os.path.exists(f"/tmp/perf-{summary['processes'][0]['pid']}.map")
    assert record(shell, "sh", "-c", "echo $PYTHONPERFSUPPORT", name="plain").stdout == "\n"


@needs_events
def test_paused_time_has_no_samples(shell):
    summary = record(shell, "--paused", BUILD / "tests/library/switching", "-10", "outside", 20, 1000).summary
    assert 0 < max(thread["total_ns"] for thread in summary["threads"]) <= summary["wall_ns"]
    assert summary["executing"]["blocked_ns"] > 20 * MS and summary["executing"]["unseen_ns"] < MS


@needs_events
def test_the_program_keeps_a_low_limit_on_descriptors(shell):
    under = ("sh", "-c", 'ulimit -S -n 32; exec "$@"', "-")
    script = "ulimit -n; ls /proc/self/fd"
    run = record(shell, "sh", "-c", script, under=under)
    assert run.stdout == shell.call(*under, "sh", "-c", script).stdout
    assert run.summary["sampling"]["method"] == "perf_event"


@pytest.mark.parametrize("how", ["refuse", "kill"])
def test_where_it_is_forbidden_proc_tells_what_it_can(shell, how):
    run = record(shell, INSIDE, "loop", under=(FORBID, how), OMP_NUM_THREADS=1)
    sampling, (thread,) = run.summary["sampling"], run.summary["threads"]
    assert sampling["method"] == "proc" and "perf_event_open" in sampling["unavailable"]
    assert "allows it" in " ".join(run.stderr.split()) and run.summary["warnings"] == []
    assert 100 * MS < thread["user_ns"] <= thread["on_core_ns"] < 400 * MS and whole_ns(thread) == thread["total_ns"]
    assert run.summary["functions"] is None and thread["preempted_by_others_ns"] is None
    assert run.summary["parallel_regions"][0]["executing"] is None


def test_proc_does_not_guess_where_workers_idle(shell):
    summary = record(shell, INSIDE, "idle", under=(FORBID, "refuse")).summary
    assert summary["executing"]["blocked_ns"] is None and summary["waiting"]["sleeping_ns"] is None
    assert [thread["blocked_ns"] > 100 * MS for thread in summary["threads"]] == [True, True]


@pytest.mark.parametrize("option", ["--no-sampling", "--statistics-only"])
def test_without_samples_each_figure_is_null(shell, option):
    summary = record(shell, option, INSIDE, "naps", 10).summary
    assert summary["sampling"]["method"] is summary["functions"] is summary["threads"] is None
    assert set(summary["executing"].values()) == set(summary["waiting"].values()) == {None}
    done = shell.taskscope("run", "--stacks", option, "true")
    assert done.returncode == 2 and option in done.stderr


@needs_events
def test_pprof_and_folded_stacks_hold_the_summary(shell):
    summary = record(shell, "--stacks", INSIDE, "threads").summary
    self_ns = {entry["name"]: entry["self_ns"] for entry in summary["functions"]}
    folded = dict(line.rsplit(" ", 1) for line in shell.taskscope("export", "--format", "folded").stdout.splitlines())
    assert sum(map(int, folded.values())) == sum(self_ns.values()) // 1000
    assert max(folded, key=lambda stack: int(folded[stack])).endswith(";outer;outer;outer;outer;bulk;churn")

    for _ in range(2):
        assert shell.taskscope("export", "--format", "pprof", "-o", "p.pb.gz").returncode == 0
    shell.build("protoc", f"-I{ROOT}/tests/sampling", "--python_out=.", "profile.proto")
    profile = runpy.run_path(shell.directory / "profile_pb2.py")["Profile"]()
    profile.ParseFromString(gzip.decompress((shell.directory / "p.pb.gz").read_bytes()))
    texts = profile.string_table
    assert texts[0] == "" and [texts[kind.unit] for kind in profile.sample_type] == ["nanoseconds", "count"]
    names = {function.id: texts[function.name] for function in profile.function}
    holder = {location.id: names[location.line[-1].function_id] for location in profile.location}
    in_bulk = [sample.value[0] for sample in profile.sample if holder[sample.location_id[0]] == "bulk"]
    assert sum(in_bulk) == self_ns["bulk"]
    assert any("main" in map(holder.get, sample.location_id) for sample in profile.sample)


def test_a_stored_trace_keeps_its_samples(shell):
    summary = shell.ask("summary", ROOT / "tests/traces/sampled/stacks")
    bulk, chain = summary["functions"][:2]
    assert (bulk["name"], bulk["critical_path_ns"], chain["name"]) == ("bulk", 0, "chain")
    assert chain["critical_path_ns"] == chain["total_ns"] == about(200) and summary["executing"]["blocked_ns"] > 0


@pytest.mark.parametrize("format", ["pprof", "folded"])
def test_a_trace_without_samples_has_no_profile(shell, format):
    done = shell.taskscope("export", ROOT / "tests/traces/v1-openmp.tks", "--format", format, "-o", "out")
    assert done.returncode == 1 and "no samples" in done.stderr and not (shell.directory / "out").exists()
