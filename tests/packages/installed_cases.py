"""The taskscope on the PATH, with the compilers and libraries of the machine that it was brought to.

scripts/try-archive runs this as an ordinary user in other systems, one of which has Python 3.6.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
import taskscope

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))

from launchers import LAUNCHERS  # noqa: E402

PREFIX = Path(shutil.which("taskscope")).resolve().parents[1]
EXAMPLES = ROOT / "examples"
SETTINGS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1", "STARPU_NCPU": "2"}


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    assert os.geteuid() != 0
    monkeypatch.chdir(tmp_path)
    for name, value in {**SETTINGS, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)


def call(*words, expect=0):
    done = subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)
    assert done.returncode == expect, done.stdout.decode()
    return done.stdout.decode()


def build(compiler, source, *flags):
    call(compiler, "-O2", "-g", f"-I{EXAMPLES}", source, *flags, "-lm", "-o", "app")


def record(*command, trace="T", options=()):
    call("taskscope", "run", *options, "-o", trace, "--", *command)
    return taskscope.open(trace)


def record_openmp(compiler="gcc"):
    build(compiler, EXAMPLES / "flaws/needless_waits.c", "-fopenmp")
    return record("./app")


@pytest.mark.parametrize("compiler, runtime", [("gcc", "libgomp"), ("clang", "libomp")])
def test_openmp(compiler, runtime):
    trace = record_openmp(compiler)
    assert trace.summary["complete"] and runtime in str(trace.summary["processes"][0]["runtimes"])
    counts = trace.frame("kernels").set_index("name")["count"].to_dict()
    assert {re.sub(r":\d+", "", name): count for name, count in counts.items()} == {
        "relax (needless_waits.c)": 168,
        "refine (needless_waits.c)": 24,
    }
    assert trace.tables["tasks"].groupby("kernel").size().to_dict() == counts


def test_blas():
    Path("product.c").write_text(
        "#include <cblas.h>\n"
        "static double a[64 * 64], c[64 * 64];\n"
        "int main(void) {\n"
        "#pragma omp parallel\n"
        "#pragma omp single\n"
        "#pragma omp task\n"
        "    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 64, 64, 64, 1, a, 64, a, 64, 0, c, 64);\n"
        "}\n"
    )
    build("gcc", "product.c", "-fopenmp", "-lopenblas")
    assert record("./app").tables["tasks"].flops.tolist() == [2 * 64**3]


@pytest.mark.parametrize("case", ["creation", "conditions", "semaphores", "barriers", "mutexes"])
def test_threads(case):
    build("gcc", ROOT / "tests/threads/plain_threads.c", "-pthread", "-ldl")
    summary = record("./app", case).summary
    assert len(summary["workers"]) == 2 and summary["warnings"] == []
    assert summary["graph"]["work_ns"] < 1.5 * summary["graph"]["span_ns"] or summary["time"]["lock_ns"] > 0


@pytest.mark.parametrize("family", LAUNCHERS)
def test_a_job_is_recorded_and_analysed_under_its_launcher(family):
    build(f"mpicc.{family}", EXAMPLES / "mpi/waits.c")
    launcher = [*LAUNCHERS[family], "-np", 2]
    call(*launcher, "taskscope", "run", "-o", "T", "--", "./app", "late-sender")
    summary = taskscope.open("T").summary
    assert summary["messages"] == 20 and summary["communication"]["unmatched_receives"] == 0
    assert "late-sender" in [finding["id"] for finding in summary["findings"]]
    together = json.loads(call(*launcher, "taskscope", "summary", "--json", "T"))
    assert together["communication"]["late_sender_ns"] == summary["communication"]["late_sender_ns"]


def test_the_viewer():
    record_openmp()
    server = subprocess.Popen(["taskscope", "view", "T"], stdout=subprocess.PIPE, universal_newlines=True)
    try:
        url = next(found for line in server.stdout for found in re.findall(r"http://127\.0\.0\.1:\S+", line))
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        assert b"<script" in fetch(url).read()
        assert b"refine" in fetch(url + "start").read()
    finally:
        server.terminate()
        server.wait()


@pytest.mark.parametrize("form, file", [("otf2", "exported"), ("perfetto", "exported.pftrace")])
def test_an_export_is_read_back(form, file):
    record_openmp()
    call("taskscope", "export", "T", "--format", form, "-o", file)
    assert taskscope.open(file).summary["tasks"] == 192


def test_regions_of_python():
    script = "import taskscope\nfor _ in range(3):\n    with taskscope.region('step'): pass"
    call(sys.executable, "-c", script)
    assert record(sys.executable, "-c", script).tables["regions"].name.tolist() == ["step"] * 3


def test_linking_the_library_and_a_static_runtime(monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", str(PREFIX / "lib/pkgconfig"))
    flags = call("pkg-config", "--cflags", "--libs", "taskscope").split()
    build("gcc", EXAMPLES / "library/conjugate_gradient.c", *flags)
    assert "solver" in record("./app", 20, trace="linked").frame("monitors").name.tolist()
    flags = call("pkg-config", "--libs", "taskscope-static").split()
    call("gcc", "-O2", "-fopenmp", f"-I{EXAMPLES}", "-c", EXAMPLES / "flaws/needless_waits.c")
    build("gcc", "needless_waits.o", "-l:libgomp.a", "-pthread", "-ldl", *flags)
    assert record("./app").summary["tasks"] == 192


def test_a_sites_older_libraries_are_not_taken(monkeypatch):
    for name in ("libstdc++.so.6", "libtbb.so.12", "libz.so.1"):
        call("gcc", "-shared", "-xc", "/dev/null", "-o", name)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    assert "can be read and written" in call("taskscope", "doctor")


def test_the_starpu_adapter_is_made_by_what_doctor_prints():
    package = re.search(r"^starpu-1\.\d(?= )", call("pkg-config", "--list-all"), re.MULTILINE).group()
    flags = call("pkg-config", "--cflags", "--libs", package).split()
    build("gcc", EXAMPLES / "flaws/starpu_slow_submission.c", *flags)
    advice = " ".join(call("taskscope", "doctor", "./app", expect=1).split("FAIL")[1].split())
    built = call("sh", "-c", re.search("`(.*?)`", advice).group(1))
    assert ("lib/own" if os.access(str(PREFIX / "lib"), os.W_OK) else ".local/share/taskscope") in built
    assert "uses StarPU" in call("taskscope", "doctor", "./app")
    assert record("./app").summary["tasks"] == 100


@pytest.mark.parametrize("linked", [False, True])
def test_the_module_file(linked):
    modules = PREFIX / "share/modulefiles"
    if linked:
        Path("site/taskscope").mkdir(parents=True)
        Path("site/taskscope/1").symlink_to(next(modules.glob("taskscope/*")))
        modules = Path("site").resolve()
    script = """source /usr/share/modules/init/bash && module use "$0" && module load taskscope &&
        command -v taskscope && python3 -c 'import taskscope' && pkg-config --exists taskscope"""
    assert call("env", "-i", "PATH=/usr/bin:/bin", "bash", "-c", script, modules) == f"{PREFIX}/bin/taskscope\n"
