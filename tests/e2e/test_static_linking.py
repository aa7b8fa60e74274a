"""Runtimes that are linked as static archives, through taskscope-static."""

import re
import shlex
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, on_workers
from jobs import launch, record

PROGRAMS = BUILD / "tests/archives"
TASKS = """#include <stdio.h>
int main(void) {
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 1; i <= 5; ++i) {
#pragma omp task depend(inout : sum) shared(sum)
        sum += i;
    }
    printf("%d\\n", sum);
}"""


def link_flags():
    package = BUILD / "lib/pkgconfig/taskscope-static.pc"
    return shlex.split(subprocess.check_output(["pkg-config", "--libs", package], text=True))


def needed(shell, program):
    return " ".join(re.findall(r"NEEDED +(\S+)", shell.call("objdump", "-p", program).stdout))


def counts(summary):
    return {
        "graph": (summary["tasks"], summary["edges"], summary["messages"]),
        "kernels": sorted((kernel["count"], kernel["flops"] or 0) for kernel in summary["kernels"]),
        "teams": sorted(region["count"] for region in summary["parallel_regions"]),
        "calls": {region["name"]: (region["count"], region["flops"]) for region in summary["regions"]},
    }


def doctor(shell, program):
    done = shell.taskscope("doctor", program, COLUMNS=1000)
    return done.returncode, " ".join(done.stdout.split())


@pytest.fixture
def tasks(shell):
    shell.build("gcc", "-fopenmp", "-c", "-xc", "-", "-o", "tasks.o", stdin=TASKS)
    return "tasks.o"


def assert_is_observed(shell, program="./a.out"):
    summary = shell.record_unchanged(program).summary
    assert (summary["tasks"], summary["edges"]) == (5, 4)
    assert not re.search("gomp|taskscope", needed(shell, program))


def test_static_libgomp_blas_and_mpich_give_the_counts_of_the_shared_ones(shell):
    assert not re.search("gomp|blas|lapack|mpi|taskscope", needed(shell, PROGRAMS / "hybrid-archives"))
    runs = []
    for linking in ("shared", "archives"):
        runs.append(record(shell, "mpich", 2, PROGRAMS / f"hybrid-{linking}", OPENBLAS_NUM_THREADS=1))
        shutil.rmtree(shell.directory / "T")
    shared, archives = runs
    assert counts(archives.summary) == counts(shared.summary)
    assert counts(archives.summary)["graph"] == (10, 8, 2) and archives.job["traffic"] == shared.job["traffic"]
    assert set(counts(archives.summary)["calls"]) >= {"dpotrf", "dgemm", "dasum", "MPI_Send", "MPI_Allreduce"}
    untraced = launch(shell, "mpich", (2, PROGRAMS / "hybrid-archives"))
    assert untraced.returncode == 0 and untraced.stdout == archives.stdout == shared.stdout != ""
    code, text = doctor(shell, PROGRAMS / "hybrid-archives")
    assert code == 0 and "uses OpenMP on libgomp and MPI" in text and "taskscope-static" not in text


@pytest.mark.parametrize("construct", "depend_modes taskloops detach task_reduction nested_teams worksharing".split())
def test_libgomp_s_calls_to_itself_count_no_more_than_in_its_shared_library(shell, construct):
    shared, archive = (
        counts(shell.record_unchanged(folder / "openmp_constructs", construct, **on_workers(2)).summary)
        for folder in (BUILD / "tests/programs", PROGRAMS)
    )
    assert archive == shared


@pytest.mark.parametrize(
    "compiler, options",
    [
        ("gcc", ""),
        ("clang", ""),
        ("gcc", "-fuse-ld=gold"),
        ("gcc", "-no-pie"),
        ("gcc", "-s -Wl,--gc-sections"),
        ("gcc", "-rdynamic"),
        ("gcc", "-Wl,--exclude-libs,ALL"),
    ],
)
def test_ways_to_link(shell, tasks, compiler, options):
    shell.build(compiler, tasks, "-l:libgomp.a", *options.split(), *link_flags())
    assert_is_observed(shell)
    assert "uses OpenMP on libgomp" in doctor(shell, "./a.out")[1]


def test_a_response_file_and_awkward_names(shell, tasks):
    shutil.copy(shell.directory / tasks, shell.directory / 'a "b\\.o')
    (shell.directory / "options").write_text("'a \"b\\\\.o' -s\n-l:libgomp.a")
    shell.build("gcc", *link_flags(), "-Wl,@options", "-o", "an app")
    assert_is_observed(shell, "./an app")


def test_a_shared_library_that_calls_the_program_s_archive(shell):
    source = TASKS.replace("int main", "void work")
    shell.build("gcc", "-fopenmp", "-fPIC", "-c", "-xc", "-", "-o", "work.o", stdin=source)
    shell.build("gcc", "-shared", "work.o", "-o", "libwork.so", *link_flags())
    libraries = ["-L.", "-lwork", "-Wl,-rpath,$ORIGIN", "-l:libgomp.a"]
    shell.build("gcc", "-xc", "-", *libraries, *link_flags(), stdin="void work(void); int main(void) { work(); }")
    assert_is_observed(shell)


def test_a_program_without_archives_is_linked_as_ever(shell, tasks):
    shell.build("gcc", "-fopenmp", tasks, "-o", "plain")
    shell.build("gcc", "-fopenmp", tasks, *link_flags())
    assert (shell.directory / "a.out").read_bytes() == (shell.directory / "plain").read_bytes()


@pytest.mark.parametrize(
    "options, reason",
    [("", "undefined reference to `GOMP_"), ("-fopenmp -static", "-static; leave")],
)
def test_a_link_that_cannot_work_says_why(shell, tasks, options, reason):
    done = shell.call("gcc", tasks, *options.split(), *link_flags(), LC_ALL="C")
    assert done.returncode != 0 and reason in done.stderr and not (shell.directory / "a.out").exists()


def test_another_linker_is_refused(shell, tasks):
    (shell.directory / "ld.lld").write_text("#!/bin/sh\necho 'LLD 14.0.6 (compatible with GNU linkers)'\n")
    (shell.directory / "ld.lld").chmod(0o755)
    done = shell.call("gcc", tasks, "-fuse-ld=lld", *link_flags(), f"-B{shell.directory}/")
    assert done.returncode != 0 and "link with -fuse-ld=bfd" in done.stderr


def test_hidden_functions_are_wrapped_and_static_ones_are_not(shell):
    shell.build("cc", "-fvisibility=hidden", "-c", "-xc", "-", "-o", "own.o", stdin="void ddot_(void) {}")
    source = "void ddot_(int*); static void dnrm2_(int* n) { ddot_(n); } int main(void) { dnrm2_(&(int){3}); }"
    shell.build("cc", "own.o", "-xc", "-", *link_flags(), stdin=source)
    assert counts(shell.record("./a.out").summary)["calls"] == {"ddot": (1, 6)}


def test_a_version_script_that_hides_the_table(shell, tasks):
    for exported, warns in (("main", True), ("taskscope_linked_in*", False)):
        (shell.directory / "exports").write_text(f"{{ global: {exported}; local: *; }};")
        done = shell.call("gcc", tasks, "-l:libgomp.a", "-Wl,--version-script=exports", *link_flags())
        assert done.returncode == 0 and ("exports taskscope_linked_in*" in done.stderr) == warns
    assert_is_observed(shell)


def test_doctor_gives_the_line_that_mends_it(shell, tasks):
    shell.build("gcc", tasks, "-l:libgomp.a")
    code, text = doctor(shell, "./a.out")
    assert code == 1 and "OpenMP on libgomp is linked into it statically" in text
    assert "$(pkg-config --libs taskscope-static)" in text and "taskscope::static" in text
    assert "taskscope-static" in shell.record("./a.out").summary["warnings"][0]
    shell.build("gcc", tasks, "-l:libgomp.a", re.search(r"-B\S+", text)[0])
    assert_is_observed(shell)


def test_a_run_that_sees_only_the_shared_libraries_says_so(shell, tasks):
    source = "double cblas_dasum(); __attribute__((constructor)) void f(void) { cblas_dasum(1, &(double){1}, 1); }"
    shell.build("gcc", tasks, "-xc", "-", "-l:libgomp.a", "-lopenblas", stdin=source)
    summary = shell.record("./a.out").summary
    assert list(counts(summary)["calls"]) == ["dasum"] and "taskscope-static" in summary["warnings"][0]


def test_static_blas_of_either_width(shell):
    source = ROOT / "tests/library/blas_calls.f90"
    expected = counts(shell.record(BUILD / "tests/library/blas_calls").summary)
    shell.build("gfortran", "-fdefault-integer-8", source, "-l:libopenblas64.a", *link_flags())
    assert counts(shell.record_unchanged("./a.out").summary) == expected


def test_doctor_notes_static_blas(shell):
    shell.build("cc", "-xc", "-", stdin="void dgemm_(void) {}\nint main(void) {}")
    code, text = doctor(shell, "./a.out")
    assert code == 0 and "calls to BLAS are not seen" in text and "taskscope-static" in text
