"""An export that is read back gives the same causes and critical path."""

import re

import pytest
from export_readers import READERS, tool
from harness import BUILD, STARPU_EXAMPLES, on_workers
from jobs import launch, traced
from otf2_programs import random_job

ENDINGS = {"otf2": "otf2", "perfetto": "pftrace", "chrome": "json"}
PROGRAMS = {
    "loops": [BUILD / "examples/flaws/unbalanced_loop"],
    "loops on libomp": [BUILD / "examples/flaws/unbalanced_loop-clang"],
    "taskwaits": [BUILD / "examples/flaws/needless_waits"],
    "recursion": [BUILD / "tests/programs/openmp_constructs", "recursion"],
    "untied": [BUILD / "tests/programs/openmp_constructs-clang", "untied"],
    "cholesky": [STARPU_EXAMPLES / "cholesky_tag", "-size", 960, "-nblocks", 10],
    "threads": [BUILD / "tests/threads/standard_threads"],
}


def meaning(summary):
    ranks = (summary["communication"] or {}).get("ranks", [])
    return {
        **summary["time"],
        **{name: summary["graph"][name] for name in ("work_ns", "span_ns")},
        **{f"path {name}": value for name, value in summary["critical_path"].items() if name.endswith("_ns")},
        **{f"{name} {rank['rank']}": rank[name] for rank in ranks for name in ("caused_wait_ns", "critical_path_ns")},
    }


def assert_survives(shell, trace, share=0):
    original = shell.ask("summary", trace)
    for ending in ENDINGS.values():
        assert shell.taskscope("export", trace, "-o", f"out.{ending}").returncode == 0
        again = shell.ask("summary", f"out.{ending}")
        assert meaning(again) == pytest.approx(meaning(original), abs=share * original["wall_ns"]), ending
    return original


@pytest.mark.parametrize("seed", range(12))
def test_random_jobs(shell, seed):
    assert assert_survives(shell, random_job(shell.directory / "run", seed))["time"]["communication_ns"] > 0


@pytest.mark.parametrize("program", PROGRAMS)
def test_real_runs(shell, program):
    assert_survives(shell, shell.record(*PROGRAMS[program], **on_workers(2)).trace, 0.01)


@pytest.mark.parametrize("mode", ["scan", "iexscan", "alltoallv", "halo"])
def test_real_jobs_keep_their_collectives_and_no_flow_goes_back(shell, mode):
    launch(shell, "mpich", (2, *traced(BUILD / "tests/mpi/waiting-mpich", mode)))
    assert_survives(shell, "T", 0.01)
    ((count,),) = shell.ask("sql", "T", "select count(*) from collectives")["rows"]
    printed = tool("otf2-print", "--warnings-as-errors", shell.directory / "out.otf2/traces.otf2")
    assert len(re.findall(r"^(MPI_COLLECTIVE_END|NON_BLOCKING_COLLECTIVE_COMPLETE)", printed, re.M)) == count > 0
    assert mode == "halo" or f"Operation: {mode.removeprefix('i').upper()}," in printed
    for format in ("chrome", "perfetto"):
        assert all(delay >= 0 for delay, size in READERS[format](shell.directory / f"out.{ENDINGS[format]}").messages)


def test_a_name_that_tells_no_format_is_refused(shell):
    done = shell.taskscope("export", "-o", "run.bin")
    assert done.returncode == 2 and "run.pftrace" in done.stderr
