"""The installed tree, the packages, and other projects that link the library."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT
from test_static_linking import TASKS, assert_is_observed

SOLVER = ROOT / "examples/library/conjugate_gradient"


def succeed(shell, *words, **settings):
    done = shell.call(*words, timeout=600, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix():
    """Installed in one place, then moved to another that has a space and that any user can read."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", f"{directory}/first"], check=True, capture_output=True)
        yield Path(shutil.move(f"{directory}/first", f"{directory}/moved prefix"))


def assert_does_the_main_job(shell, program):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        shutil.copy(BUILD / "examples/cholesky", directory)
        user = "setpriv --reuid=65534 --regid=65534 --clear-groups".split() if os.geteuid() == 0 else []
        as_user = [*user, "env", "-C", directory, f"HOME={directory}", "OPENBLAS_NUM_THREADS=1", program]
        summary = succeed(shell, *as_user, "run", "--", "./cholesky", 6, 64).stderr
        assert "No schedule can beat" in summary and "GFlop/s" in summary
        succeed(shell, *as_user, "report", "-o", "run.html")
        assert "concurrency" in succeed(shell, *as_user, "modules").stdout
        assert str(BUILD) not in succeed(shell, *as_user, "doctor").stdout


def consumer(shell, *options):
    shutil.copy(ROOT / "tests/consumer/CMakeLists.txt.in", shell.directory / "CMakeLists.txt")
    for suffix in (".c", ".f90"):
        shutil.copy(SOLVER.with_suffix(suffix), shell.directory / f"app{suffix}")
    succeed(shell, "cmake", "-S.", "-Bbuild", "-GNinja", "-DCMAKE_C_STANDARD_LIBRARIES=-lm", *options)
    succeed(shell, "cmake", "--build", "build")


def assert_is_monitored(shell, program):
    assert "solver" in [monitor["name"] for monitor in shell.record(program, 20).summary["monitors"]]
    assert "solver: " in succeed(shell, program, 20).stdout


def test_a_moved_prefix_works_for_any_user(shell, prefix):
    assert_does_the_main_job(shell, prefix / "bin/taskscope")
    for library in prefix.glob("lib/*.so"):
        assert str(BUILD) not in succeed(shell, "objdump", "-p", library).stdout


def test_find_package(shell, prefix):
    consumer(shell, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_is_monitored(shell, "build/app")
    assert_is_monitored(shell, "build/fortran_app")


def test_the_makefile_of_the_manual(shell, prefix):
    (shell.directory / "Makefile").write_text(
        re.search(r"```make\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)[1]
    )
    shutil.copy(SOLVER.with_suffix(".c"), shell.directory / "app.c")
    succeed(shell, "make", "CC=cc -Wl,--no-as-needed -lm", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    assert_is_monitored(shell, "./app")


def test_static_archives_by_cmake_and_by_pkg_config(shell, prefix):
    (shell.directory / "app.c").write_text(TASKS)
    manual = (ROOT / "docs/install.md").read_text().split("## Static archives")[1]
    project = "cmake_minimum_required(VERSION 3.25)\nproject(app C)\nadd_compile_options(-fopenmp)\n"
    project += "add_executable(app app.c)\ntarget_link_libraries(app PRIVATE -l:libgomp.a)\n"
    (shell.directory / "CMakeLists.txt").write_text(project + re.search(r"```cmake\n(.*?)```", manual, re.S)[1])
    succeed(shell, "cmake", "-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed(shell, "cmake", "--build", "build")
    assert_is_observed(shell, "build/app")
    flags = succeed(shell, "pkg-config", "--libs", "taskscope-static", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
    succeed(shell, "sh", "-c", f"cc -fopenmp -c app.c && cc app.o -l:libgomp.a {flags}")
    assert_is_observed(shell)
    assert str(BUILD) not in succeed(shell, "objdump", "-p", prefix / "lib/link/ld").stdout


def test_the_man_page_and_the_completions(shell, prefix):
    page = succeed(shell, "groff", "-ww", "-man", "-Tascii", "-P-cbou", prefix / "share/man/man1/taskscope.1")
    assert page.stderr == "" and "--statistics-only" in page.stdout and "taskscope why before last" in page.stdout
    script = 'source "$0"; COMP_WORDS=(taskscope "$@"); COMP_CWORD=$#; _taskscope; echo "${COMPREPLY[@]}"'
    complete = ["bash", "-c", script, prefix / "share/bash-completion/completions/taskscope"]
    assert succeed(shell, *complete, "pre").stdout == "predict\n"
    assert succeed(shell, *complete, "predict", "--wo").stdout == "--workers\n"
    script = 'words=(taskscope predict --wo); CURRENT=3; _arguments() { print -l -- "$@" }; f() { source "$1" }; f "$1"'
    assert (
        "*--workers["
        in succeed(shell, "zsh", "-fc", script, "-", prefix / "share/zsh/site-functions/_taskscope").stdout
    )


def test_the_debian_package(shell):
    succeed(shell, "cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    package = next(shell.directory.glob("taskscope_*.deb"))
    assert "libzstd1" in succeed(shell, "dpkg-deb", "--field", package, "Depends").stdout
    with tempfile.TemporaryDirectory(suffix=" x") as directory:
        succeed(shell, "dpkg-deb", "--extract", package, directory)
        os.chmod(directory, 0o755)
        assert_does_the_main_job(shell, f"{directory}/usr/bin/taskscope")


@pytest.fixture
def sources(shell):
    succeed(shell, "cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", "packed")
    with tarfile.open(next(shell.directory.glob("packed/taskscope-*.tar.gz"))) as archive:
        assert not any("node_modules" in name for name in archive.getnames())
        archive.extractall(shell.directory / "unpacked")
    return next((shell.directory / "unpacked").iterdir())


def test_the_source_archive_needs_no_node_and_no_optional_library(shell, sources):
    required = succeed(
        shell, "pkg-config", "--path", *"cpp-httplib libzstd libdw libutf8proc RapidJSON sqlite3".split()
    ).stdout
    for file in required.split():
        text = re.sub(r"(?m)^Requires.*$", "", Path(file).read_text())
        (shell.directory / "packed" / Path(file).name).write_text(text)
    configured = succeed(
        shell, "cmake", "-S", sources, "-Bbuild", "-GNinja", PKG_CONFIG_LIBDIR=shell.directory / "packed"
    ).stdout
    assert "No StarPU 1.3" in configured and "No OTF2" in configured
    assert "npm" not in (shell.directory / "build/build.ninja").read_text()
    files = ("trace/import/otf2/absent", "present/export/otf2/absent", "present/export/html/page")
    succeed(shell, "ninja", "-C", "build", *(f"{sources}/src/{file}.cpp^" for file in files))


def test_fetch_content_gives_the_library_alone(shell, sources):
    git = ["git", "-C", sources, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ("init -q -b main", "add .", "commit -q -m sources"):
        succeed(shell, *git, *step.split())
    consumer(shell, f"-DSOURCE_URL=file://{sources}", "-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++")
    assert_is_monitored(shell, "build/app")
    assert "PKG_CONFIG" not in (shell.directory / "build/CMakeCache.txt").read_text()


def test_the_library_on_aarch64(shell):
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
    ]
    succeed(shell, "cmake", "-S", ROOT, "-Bbuild", "-GNinja", "-DTASKSCOPE_PROGRAM=OFF", *cross)
    succeed(shell, "cmake", "--build", "build")
    flags = [f"-I{ROOT}/include", f"-I{ROOT}/examples", "-Lbuild/lib", "-ltaskscope"]
    succeed(shell, "aarch64-linux-gnu-gcc", "-O2", ROOT / "tests/library/api.c", *flags, "-o", "api")
    emulated = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", "LD_LIBRARY_PATH=build/lib"]
    for case, tasks in [("task_figures", 2), ("worker_figures", 60_000), ("payloads", 104), ("monitors", 0)]:
        succeed(shell, *emulated, "-E", f"TASKSCOPE_OUTPUT={case}", "./api", case)
        summary = shell.ask("summary", case)
        assert summary["complete"] and summary["tasks"] == tasks


def test_an_installed_tree_builds_a_starpu_adapter_for_a_user_who_cannot_write_there(shell, prefix):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        shutil.copytree(prefix, f"{home}/site", symlinks=True, ignore=shutil.ignore_patterns("libtaskscope-starpu-*"))
        os.chmod(f"{home}/site/lib", 0o555)
        shutil.copy(BUILD / "examples/flaws/starpu_slow_submission", f"{home}/app")
        user = "setpriv --reuid=65534 --regid=65534 --clear-groups".split() if os.geteuid() == 0 else []
        as_user = [*user, "env", "-i", "-C", home, f"HOME={home}", f"PATH={os.environ['PATH']}", "STARPU_NOPENCL=0"]
        advice = " ".join(shell.call(*as_user, "site/bin/taskscope", "doctor").stdout.split())
        built = succeed(shell, *as_user, "sh", "-c", re.search("`([^`]*starpu-adapter)`", advice)[1]).stdout
        assert f"{home}/.local/share/taskscope/" in built
        assert "100 tasks" in succeed(shell, *as_user, "site/bin/taskscope", "run", "--", "./app").stderr


def test_the_check_of_the_archive_finds_each_tie_to_a_machine(shell):
    def check(*flags, source="int main(void) { return 0; }"):
        shell.build("cc", "-xc", "-", "-shared", "-Wl,--no-as-needed", *flags, "-o", "libpart.so", stdin=source)
        return shell.call(sys.executable, "-B", ROOT / "packaging/archive/check.py", ".", "2.28")

    assert check().returncode == 0
    assert "needs GLIBC_2.30" in check(source="int gettid(void); int f(void) { return gettid(); }").stderr
    assert "needs libz.so.1" in check("-lz").stderr
    assert "searches /opt/lib" in check("-Wl,-rpath,/opt/lib").stderr


def test_the_spack_recipe_and_the_manual_name_this_version(shell):
    version = shell.taskscope("--version").stdout.split()[-1]
    assert f'version("{version}")' in next(ROOT.glob("packaging/spack/**/package.py")).read_text()
    assert set(re.findall(r"taskscope-(\d[\d.]*\d)", (ROOT / "docs/install.md").read_text())) == {version}
