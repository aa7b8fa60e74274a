"""Parallel loops have names, figures and findings of their own, on both compilers."""

import sqlite3

import pytest
from harness import BUILD, ROOT, on_workers

COMPILERS = pytest.mark.parametrize("suffix", ["", "-clang"], ids=["gcc", "clang"])
LINES = (ROOT / "tests/loops/loops.c").read_text().splitlines()
MS = 1_000_000


def record(shell, suffix, program, threads=4):
    return shell.record(BUILD / f"tests/loops/loops{suffix}", program, **on_workers(threads))


def place_of(mark):
    return f"loops.c:{1 + next(i for i, line in enumerate(LINES) if f'/* {mark} */' in line)}"


def finding(summary, name):
    return next((each for each in summary["findings"] if each["id"] == name), None)


def told(summary):
    return sorted((each["schedule"], each["chunk"], each["count"], each["iterations"]) for each in summary["loops"]
                  if each["schedule"])


@COMPILERS
@pytest.mark.parametrize("helper", ["inlined_helper", "called_helper", "plain_helper"])
def test_a_helpers_loops_are_told_apart_by_their_caller(shell, helper, suffix):
    summary = record(shell, suffix, helper).summary
    loops = {loop["caller"]: loop for loop in summary["loops"]}
    even, skewed = (loops.pop(f"{helper} ({place_of(f'{helper} {body}')})") for body in ("even", "skewed"))
    assert not loops and even["count"] == skewed["count"] == 1 and even["source"] == skewed["source"]
    assert even["work_ns"] >= 80 * MS and skewed["work_ns"] >= 160 * MS
    assert skewed["imbalance_ns"] > max(60 * MS, even["imbalance_ns"])
    (region,) = summary["parallel_regions"]
    assert (region["executions"], region["count"]) == (2, 8) and region["name"] == even["region"]


@COMPILERS
def test_a_loop_can_be_asked_about(shell, suffix):
    run = record(shell, suffix, "plain_helper")
    place = place_of("plain_helper skewed")
    skewed = next(loop for loop in run.summary["loops"] if place in loop["name"])
    why = shell.ask("why", place)
    assert why["loops"] == [skewed] and "imbalance; thread 0 has the most work" in why["verdict"]
    assert sum(worker["work_ns"] for worker in why["workers"]) == skewed["work_ns"]
    assert len(shell.ask("why", skewed["region"])["loops"]) == 2
    assert "ran 1 time" in shell.taskscope("why", place).stdout
    assert "there is no loop or parallel region 'nothing'" in shell.taskscope("why", "nothing").stderr

    inside = shell.ask("summary", "--region", place)
    assert [(loop["source"], loop["work_ns"]) for loop in inside["loops"]] == [(skewed["source"], skewed["work_ns"])]
    assert inside["wall_ns"] < shell.ask("summary", "--region", skewed["region"])["wall_ns"] < run.summary["wall_ns"]

    bounds = [shell.ask("predict", *words)["bound_ns"]
              for words in (["--workers", 4], ["--speedup", f"{place}=2"])]
    longest_ns = why["workers"][0]["work_ns"]
    assert bounds[0] - bounds[1] == pytest.approx(longest_ns / 2, rel=0.02)

    assert shell.taskscope("export", "--format", "sqlite", "-o", "t.db").returncode == 0
    tables = sqlite3.connect(shell.directory / "t.db")
    assert tables.execute("select loop, work_ns from loops").fetchall() == [
        (loop["name"], loop["work_ns"]) for loop in run.summary["loops"]
    ]
    assert tables.execute("select executions, members from parallel_regions").fetchall() == [(2, 8)]


@COMPILERS
@pytest.mark.parametrize("threads", [1, 3])
def test_schedules_and_iterations(shell, threads, suffix):
    run = shell.record_unchanged(BUILD / f"tests/loops/loops{suffix}", "schedules", **on_workers(threads))
    assert told(run.summary) == [
        ("dynamic", 2, 3, 3 * 9),
        ("dynamic", 7, 3, 3 * 34),
        ("guided", 3, 3, 3 * 50),
        ("guided", 5, 3, 3 * 16),
    ]


@COMPILERS
def test_folding_keeps_each_loop(shell, suffix):
    run = record(shell, suffix, "many", threads=2)
    assert told(run.summary) == [
        ("dynamic", 2, 20_000, 120_000),
        ("dynamic", 3, 10_000, 50_000),
        ("guided", 1, 20_000, 220_000),
    ]
    assert sorted(region["executions"] for region in run.summary["parallel_regions"]) == [1, 10_000]
    assert max(region["folded"] for region in run.summary["parallel_regions"]) > 0


@COMPILERS
@pytest.mark.parametrize("program, alone_ms", [("single_nowait", 0), ("single_nowait_rows", 0), ("single", 200)])
def test_only_the_single_itself_is_serial(shell, program, alone_ms, suffix):
    one = record(shell, suffix, program, threads=1).summary
    (loop,) = one["loops"]
    assert loop["count"] == 4 and loop["work_ns"] >= 320 * MS
    bound_ns = shell.ask("predict", "--workers", 16)["bound_ns"]
    assert bound_ns == pytest.approx(one["graph"]["span_ns"] - loop["work_ns"] * 15 / 16, rel=0.1)
    assert bound_ns >= (alone_ms + 20) * MS
    serial = finding(record(shell, suffix, program).summary, "serial-section")
    assert (serial is not None and "by one thread of" in serial["evidence"]) == (alone_ms > 0)


@COMPILERS
def test_sections_that_run_side_by_side_are_neither_serial_nor_a_loop(shell, suffix):
    summary = record(shell, suffix, "sections", threads=2).summary
    serial = finding(summary, "serial-section")
    assert not summary["loops"] and (serial is None or serial["gain_ns"] < 100 * MS)


@COMPILERS
def test_teams_distribute(shell, suffix):
    summary = record(shell, suffix, "teams").summary
    (loop,) = summary["loops"]
    assert loop["name"].startswith("teams (loops.c:") and (loop["schedule"], loop["count"]) == ("distribute", 1)
    assert loop["work_ns"] >= 200 * MS and not finding(summary, "team-of-one")
    assert "(unnamed)" not in [region["name"] for region in summary["parallel_regions"]]


@COMPILERS
def test_a_team_of_one(shell, suffix):
    program = BUILD / f"examples/flaws/team_of_one{suffix}"
    flawed, mended = (shell.record(program, *words, **on_workers(4)).summary for words in ([], ["mended"]))
    alone = next(loop for loop in flawed["loops"] if loop["threads"] == 1)
    assert finding(flawed, "team-of-one")["source"] == alone["source"] and not finding(mended, "team-of-one")


@COMPILERS
@pytest.mark.parametrize(
    "name, threads, evidence", [("fine-schedule", 2, "schedule(dynamic,1)"), ("tiny-regions", 1, "60,000 times")]
)
def test_the_runtimes_cost_is_found(shell, name, threads, evidence, suffix):
    program = BUILD / f"examples/flaws/{name.replace('-', '_')}{suffix}"
    flawed, mended = (shell.record(program, *words, **on_workers(threads)) for words in ([], ["mended"]))
    found = finding(flawed.summary, name)
    assert evidence in found["evidence"] and found["source"] == flawed.summary["loops"][0]["source"]
    assert not finding(mended.summary, name)
    assert name == "tiny-regions" or sum(file.stat().st_size for file in flawed.trace.iterdir()) < 100_000


def test_advice_for_fortran(shell):
    source = """
        program rows
        integer :: i
        !$omp parallel do
        do i = 1, 8
            if (i == 1) call execute_command_line("sleep 0.3")
        end do
        end program
    """
    (shell.directory / "rows.f90").write_text(source)
    shell.build("gfortran", "-g", "-fopenmp", "rows.f90")
    found = finding(shell.record("./a.out", **on_workers(4)).summary, "unbalanced-loop")
    assert found["source"].startswith("rows.f90:") and "on its !$omp do" in found["action"]


def test_numbas_loops_have_their_functions_names(shell):
    source = """
import numba, numpy

@numba.njit(parallel=True)
def triangle(sums):
    for i in numba.prange(len(sums)):
        for j in range(i):
            sums[i] += numpy.sqrt(j)

@numba.njit(parallel=True)
def square(sums):
    for i in numba.prange(len(sums)):
        sums[i] += 1

for function in (triangle, square, square):
    function(numpy.zeros(10000))
"""
    settings = {"NUMBA_THREADING_LAYER": "omp", "NUMBA_NUM_THREADS": 2, "OPENBLAS_NUM_THREADS": 1}
    summary = shell.record("/usr/bin/python3", "-c", source, **settings).summary
    assert [(loop["name"], loop["count"]) for loop in summary["loops"]] == [("triangle", 1), ("square", 2)]
