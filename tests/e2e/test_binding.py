"""A call reaches the definition that it would reach untraced, with all that it carries, and is recorded."""

import os
from pathlib import Path

import pytest
from arrangements import Arrangements, assert_calls_were_seen
from harness import BUILD, ROOT, output_of

HOST = ROOT / "tests/host"
PYTHON = "/usr/bin/python3"
PASSAGES = {
    "arguments": {"idamax": 3000, "dasum": 3000},
    "complex_results": {"zdotc": 3000, "zdotu": 3000},
    "exceptions": {"dcopy": 3000},
    "long_jumps": {"dcopy": 3000},
    "error_codes": {"dswap": 3000},
    "backtraces": {"dcopy": 3000},
    "fiber": {"idamax": 3000, "dasum": 3000},
}


def counts(summary):
    return {region["name"]: region["count"] for region in summary["regions"]}


def build_passage(directory, compiler, *flags):
    compile = [compiler, "-std=c++20", "-O2", *flags, HOST / "passage.cpp"]
    output_of([*compile, "-DLIBRARY", "-shared", "-fPIC", "-o", "libodd.so"], cwd=directory)
    output_of([*compile, "-L.", "-lodd", "-Wl,-rpath,$ORIGIN", "-o", "passage"], cwd=directory)
    return directory / "passage"


@pytest.fixture(scope="module")
def arrangements(tmp_path_factory):
    return Arrangements(tmp_path_factory.mktemp("arrangements"), "cc", libraries=28, programs=12)


@pytest.fixture(scope="module")
def passage(tmp_path_factory):
    return build_passage(tmp_path_factory.mktemp("passage"), "c++")


@pytest.mark.parametrize("seed", range(60))
def test_a_random_arrangement_of_libraries(shell, arrangements, seed):
    run = shell.record_unchanged(*arrangements.command(seed))
    assert_calls_were_seen(run.stdout, run.summary)


@pytest.mark.parametrize("case", PASSAGES)
def test_what_passes_through_a_call(shell, passage, case):
    run = shell.record_unchanged(passage, case)
    assert run.stdout == "3000\n" and counts(run.summary) == PASSAGES[case]
    if case == "complex_results":
        assert [region["flops"] for region in run.summary["regions"]] == [3000 * 8 * 5] * 2
    paused = shell.taskscope("run", "-q", "-o", "paused", "--paused", passage, case)
    assert (paused.returncode, paused.stdout) == (0, "3000\n")


@pytest.mark.parametrize(
    "flags", ["g++ -fsanitize=address", "g++ -fsanitize=thread", "clang++ -fsanitize=address,undefined", "g++ -pg"]
)
def test_an_instrumented_program(shell, flags):
    program = build_passage(shell.directory, *flags.split())
    for case in ("arguments", "exceptions"):
        # The thread sanitizer cannot run where addresses are as random as new kernels make them.
        assert counts(shell.record_unchanged("setarch", "-R", program, case).summary) == PASSAGES[case]
    assert (shell.directory / "gmon.out").exists() == ("-pg" in flags)


def test_on_aarch64(shell):
    cross = "aarch64-linux-gnu-"
    tools = [f"-DCMAKE_C_COMPILER={cross}gcc", f"-DCMAKE_CXX_COMPILER={cross}g++"]
    system = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
    shell.build("cmake", "-S", ROOT, "-Bbuild", "-GNinja", "-DTASKSCOPE_PROGRAM=OFF", *system, *tools)
    shell.build("cmake", "--build", "build", "--target", "taskscope-blas")
    emulated = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    preload = ":".join(str(shell.directory / f"build/lib/libtaskscope-{name}.so") for name in ("binder", "blas"))

    def record_unchanged(trace, *command):
        run = shell.call(*emulated, "-E", f"LD_PRELOAD={preload}", "-E", f"TASKSCOPE_OUTPUT={trace}", *command)
        assert (run.returncode, run.stdout) == (0, shell.call(*emulated, *command).stdout), run.stderr
        return run.stdout, shell.ask("summary", trace)

    program = build_passage(shell.directory, f"{cross}g++")
    for case, expected in PASSAGES.items():
        output, summary = record_unchanged(case, program, case)
        assert output == "3000\n" and counts(summary) == expected, case
    arranged = Arrangements(shell.directory, f"{cross}gcc", libraries=14, programs=4)
    for seed in range(12):
        assert_calls_were_seen(*record_unchanged(f"seed-{seed}", *arranged.command(seed)))
    shell.build(f"{cross}gcc", "-c", "-xc", "-", "-o", "blas.o", stdin="int ddot_(int* n) { return *n; }")
    source = "int ddot_(int*); int main(void) { return ddot_(&(int){3}) - 3; }"
    shell.build(f"{cross}gcc", "blas.o", "-xc", "-", f"-B{BUILD}/lib/link/", stdin=source)
    assert counts(record_unchanged("linked-in", "./a.out")[1]) == {"ddot": 1}


def test_no_name_exists_that_would_not_untraced(shell):
    names = "dgemm_ cblas_dgemm LAPACKE_dgesv MPI_Init PMPI_Send GOMP_parallel starpu_init parsec_init plasma_init"
    script = f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names.split()}])"
    assert "True" not in shell.record_unchanged(PYTHON, "-c", script).stdout


def test_a_plugin_with_its_own_copy_of_libgomp(shell):
    system = Path(output_of(["cc", "-print-file-name=libgomp.so.1"]).strip())
    (shell.directory / "libmine.so.1").write_bytes(system.read_bytes().replace(b"libgomp.so.1\0", b"libmine.so.1\0"))
    shell.build("cc", "-fopenmp", "-fPIC", "-c", HOST / "openmp_plugin.c")
    shell.build("cc", "-shared", "openmp_plugin.o", "./libmine.so.1", "-Wl,-rpath,$ORIGIN", "-o", "plugin.so")
    script = """if True:
        import ctypes, os
        plugin = ctypes.CDLL("./plugin.so")
        print(plugin.sum())
        ctypes.CDLL("libgomp.so.1", os.RTLD_GLOBAL)
        print(plugin.sum())"""
    run = shell.record_unchanged(PYTHON, "-c", script)
    assert run.stdout == "5050\n5050\n" and run.summary["tasks"] == 8


@pytest.mark.parametrize("mode", [os.RTLD_LOCAL, os.RTLD_GLOBAL, os.RTLD_DEEPBIND])
def test_a_constructor_that_starts_threads(shell, mode):
    linked = ["-Wl,--no-as-needed", "-lblas", "-o", "plugin.so"]
    shell.build("cc", "-fopenmp", "-shared", "-fPIC", "-DEARLY", HOST / "openmp_plugin.c", *linked)
    run = shell.record_unchanged(PYTHON, "-c", f"import ctypes; ctypes.CDLL('./plugin.so', {mode})", timeout=20)
    assert run.stdout == "5050\n" and run.summary["tasks"] == 4 and counts(run.summary) == {"ddot": 4}


def test_a_library_in_another_namespace_is_left_alone_and_named(shell):
    shell.build("cc", "-fopenmp", "-shared", "-fPIC", HOST / "openmp_plugin.c", "-o", "plugin.so")
    source = """#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            printf("%ld", ((long (*)(void))dlsym(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW), "sum"))());
        }"""
    shell.build("cc", "-xc", "-", stdin=source)
    run = shell.record_unchanged("./a.out")
    assert run.stdout == "5050" and "calls to ./plugin.so were not recorded, because dlmopen" in " ".join(
        run.summary["warnings"]
    )


def test_an_argument_that_a_later_starpu_adds(shell):
    name = "_starpu_data_end_reduction_mode"
    library = f'#include <stdio.h>\nvoid {name}(void* data, int priority) {{ printf("%d", priority); }}'
    needed = ["-Wl,--no-as-needed", "-lstarpu-1.3"]
    shell.build("cc", "-shared", "-fPIC", "-xc", "-", *needed, "-o", "liblater.so", stdin=library)
    program = f"void {name}(void*, int);\nint main(void) {{ {name}(0, 7); }}"
    shell.build("cc", "-xc", "-", "-L.", "-llater", "-Wl,-rpath,$ORIGIN", stdin=program)
    assert shell.record_unchanged("./a.out").stdout == "7"


def test_a_program_that_uses_papi_itself(shell):
    program = BUILD / "tests/host/own_papi"
    run = shell.taskscope("run", "-q", "-o", "t", "--counters", "perf::PAGE-FAULTS", program)
    assert (run.returncode, run.stdout) == (0, shell.call(program).stdout)
    kernels = shell.ask("summary", "t")["kernels"]
    assert sum(kernel["count"] for kernel in kernels) == 120 and kernels[0]["events"][0]["count"] is not None
