"""Programs by others, as Debian builds them, print the same traced and untraced, and their calls are counted."""

import re
from collections import Counter

from harness import BUILD, ROOT, TASKSCOPE
from launchers import OPEN_MPI

HOST = ROOT / "tests/host"
PREAMBLE = """
import hashlib, numpy
random = numpy.random.default_rng(15)
def show(*arrays):
    print(hashlib.sha256(b"".join(numpy.asarray(array).tobytes() for array in arrays)).hexdigest())
"""


def calls_of(shell, script):
    run = shell.record_unchanged("/usr/bin/python3", "-c", PREAMBLE + script)
    assert run.summary["complete"]
    return {region["name"]: region for region in run.summary["regions"]}


def test_numpy(shell):
    calls = calls_of(
        shell,
        """
a, b = random.random((8, 8)), random.random((8, 8))
for _ in range(20000):
    b = a @ b / 4
for _ in range(5000):
    x = numpy.linalg.solve(a, b)
z = random.random(50) + 1j * random.random(50)
show(b, x, numpy.vdot(z, z), *numpy.linalg.eigh(a + a.T), *numpy.linalg.eig(a), *numpy.linalg.qr(a))
""",
    )
    counts = {"dgemm": 20000, "dgesv": 5000, "zdotc": 1, "dsyevd": 1, "dgeev": 1, "dgeqrf": 1, "dorgqr": 1}
    assert {name: calls[name]["count"] for name in counts} == counts
    assert calls["dgemm"]["flops"] == 20000 * 2 * 8**3


def test_scipy(shell):
    calls = calls_of(
        shell,
        """
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh, spsolve
a = random.random((300, 200))
s = a.T @ a
line = sparse.diags([-1, 2.5, -1], [-1, 0, 1], (400, 400), format="csc")
show(*linalg.svd(a), *linalg.eigh(s), *linalg.schur(s), linalg.lstsq(a, a[:, 0])[0], linalg.cholesky(s))
show(spsolve(line, numpy.ones(400)), eigsh(line, 3, v0=numpy.ones(400))[0])
""",
    )
    drivers = {"dgesdd": "300x200", "dsyevr": "200", "dgees": "200", "dgelsd": "300x200x1", "dpotrf": "200"}
    assert {name: [(size["size"], size["count"]) for size in calls[name]["sizes"]] for name in drivers} == {
        name: [(size, 1)] for name, size in drivers.items()
    }
    assert calls["dgesdd"]["flops"] is None


def test_cholmod(shell):
    run = shell.record_unchanged(BUILD / "tests/host/sparse_cholesky", 24, OMP_WAIT_POLICY="passive")
    supernodes = int(run.stdout.split()[0])
    assert next(region["count"] for region in run.summary["regions"] if region["name"] == "dpotrf") == supernodes
    assert sum(region["count"] for region in run.summary["parallel_regions"]) > supernodes


def test_lammps_on_two_ranks_beside_a_pmpi_tool(shell):
    tool = f"LD_PRELOAD={BUILD}/tests/mpi/libcount_mpi_calls.so"

    def simulate(*prefix):
        lammps = ["lmp", "-in", HOST / "melt.lmp", "-log", "none"]
        done = shell.call(*OPEN_MPI, "-np", 2, "env", tool, *prefix, *lammps, OMP_NUM_THREADS=1)
        assert done.returncode == 0, done.stderr
        counts = Counter()
        for name, count in re.findall(r"counted (\w+) (\d+)", done.stderr):
            counts[name] += int(count)
        return re.search(r"(?s)Step .*?Loop time", done.stdout)[0], counts

    states, counts = simulate()
    assert simulate(TASKSCOPE, "run", "-q", "-o", "t", "--") == (states, counts) and min(counts.values()) > 100
    summary = shell.ask("summary", "t")
    assert {region["name"]: region["count"] for region in summary["regions"] if region["name"] in counts} == counts
    assert summary["complete"] and summary["communication"]["unmatched_sends"] == 0
