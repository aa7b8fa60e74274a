"""Jobs under a real Slurm. scripts/cluster runs this on its login node; node2's clock is 7 s ahead of node1's."""

import csv
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = Path("/run/cluster")
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", f"HOME={CLUSTER}/home"]
MPI_SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "UCX_TLS": "self,sm",
    "FI_PROVIDER": "tcp",
    "MPICH_CC": "cc",
}
INTERFACES = {"openmpi": "pmix", "mpich": "pmi2"}
COMPILERS = {"openmpi": "mpicc.openmpi", "mpich": CLUSTER / "mpich/bin/mpicc"}
LAUNCHERS = {"openmpi": "mpirun.openmpi", "mpich": CLUSTER / "mpich/bin/mpiexec"}
TWO_NODES = "--nodelist=node1,node2"
ENDLESS = 10**9
SECOND = 10**9

both = pytest.mark.parametrize("family", INTERFACES)


@pytest.fixture(scope="session", autouse=True)
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    os.environ.update(MPI_SETTINGS, PATH=f"{folder}:{os.environ['PATH']}", OMP_NUM_THREADS="2")
    for family, compiler in COMPILERS.items():
        subprocess.run([compiler, "-g", ROOT / "tests/cluster/exchange.c", "-o", folder / family], check=True)
    openmp = [f"-I{ROOT}/examples", "-fopenmp", ROOT / "examples/flaws/needless_waits.c", "-lm"]
    subprocess.run(["cc", *openmp, "-o", folder / "openmp"], check=True)
    for path in (folder, folder.parent):
        path.chmod(0o755)


@pytest.fixture(autouse=True)
def users_directory(tmp_path, monkeypatch):
    os.chown(tmp_path, 65534, 65534)
    monkeypatch.chdir(tmp_path)
    yield
    subprocess.run(["scancel", "--user=nobody"], check=True)


def call(line, succeeds=True):
    done = subprocess.run([*AS_USER, "sh", "-c", line], capture_output=True, text=True, timeout=120)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done


def srun(family, ranks=2, nodes=TWO_NODES):
    return f"srun {nodes} -n {ranks} --mpi={INTERFACES[family]}"


def submit(options, *lines):
    Path("job.sh").write_text("\n".join(["#!/bin/sh -e", *lines, ""]))
    return call(f"sbatch --parsable {options} job.sh").stdout.strip()


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, [path.read_text() for path in Path().glob("slurm-*.out")]
        time.sleep(0.2)


def summary_of(trace):
    return json.loads(call(f"taskscope summary --json {trace}").stdout)


def traces():
    return sorted(path.name for path in Path().glob("*.taskscope"))


def assert_messages_go_forward(trace):
    call(f"taskscope export {trace} --format csv --table messages -o messages.csv")
    with open("messages.csv") as table:
        delays = [int(row["receive_ns"]) - int(row["send_ns"]) for row in csv.DictReader(table) if row["receive_ns"]]
    os.remove("messages.csv")
    assert len(delays) >= 10 and min(delays) >= 0


def assert_is_one_job(trace, ranks):
    summary = summary_of(trace)
    job = summary["communication"]
    assert summary["complete"] and summary["messages"] == 50 * ranks and job["unmatched_receives"] == 0
    assert sorted(process["rank"] for process in summary["processes"]) == list(range(ranks))
    (clock,) = job["clocks"]
    assert clock["host"] == "node2" and abs(clock["offset_ns"] + 7 * SECOND) <= clock["uncertainty_ns"] < SECOND / 10
    assert job["moved_receives"] == 0
    assert_messages_go_forward(trace)
    assert all(path.suffix == ".tks" for path in Path(trace).iterdir())


@both
def test_two_nodes_with_clocks_apart_give_one_trace(family):
    done = call(f"{srun(family, 4)} taskscope run -- {family} 50")
    (trace,) = traces()
    assert re.fullmatch(r"job-\d+\.0\.taskscope", trace) and done.stderr.count("on 4 ranks") == 1
    assert_is_one_job(trace, 4)


def test_messages_that_go_one_way_only_still_go_forward():
    call(f"mpicc.openmpi {ROOT}/examples/mpi/waits.c -o waits")
    call(f"{srun('openmpi')} taskscope run -o T -- ./waits mended")
    assert "cannot be fitted" in summary_of("T")["communication"]["unavailable"]
    assert_messages_go_forward("T")


def test_the_commands_of_the_manual():
    page = (ROOT / "docs/clusters.md").read_text()
    Path("job.sh").write_text(re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1])
    call("printf '#!/bin/sh\\nexec openmpi 50\\n' >app && chmod +x app")
    call(f"sbatch --wait {TWO_NODES} job.sh")
    assert "on 4 ranks" in call(re.search(r"^    (srun .*)", page, re.MULTILINE)[1]).stdout


def test_files_from_local_disks_can_be_gathered():
    assert call(f"{srun('mpich')} taskscope run -o /tmp/local -- mpich 50").stderr.count("no readable file") == 2
    call(f"mkdir T && srun {TWO_NODES} sh -c 'cp /tmp/local/* T'")
    assert_is_one_job("T", 2)


def test_each_step_of_a_batch_job_has_its_trace():
    steps = [f"{srun(family)} taskscope run -- {family} 50" for family in INTERFACES]
    job = submit(f"--wait {TWO_NODES} -n 2", *steps, "taskscope run -o alone -- openmp")
    assert traces() == [f"job-{job}.0.taskscope", f"job-{job}.1.taskscope"]
    for trace in traces():
        assert_is_one_job(trace, 2)
    assert summary_of("alone")["tasks"] == 192


@both
def test_mpirun_inside_an_allocation(family):
    submit(f"--wait {TWO_NODES} --ntasks-per-node=2", f"{LAUNCHERS[family]} -np 4 taskscope run -- {family} 50")
    (trace,) = traces()
    assert_is_one_job(trace, 4)


def test_the_members_of_an_array_do_not_mix():
    step = f"{srun('mpich')} taskscope run -q -- mpich 50"
    submit(f"--wait --array=0-2 {TWO_NODES} -n 2", "taskscope run -q -- openmp", step)
    assert len(traces()) == 6
    for trace in traces()[:3]:
        assert_is_one_job(trace, 2)
    assert [summary_of(trace)["tasks"] for trace in traces()[3:]] == [192] * 3


def test_a_second_step_does_not_overwrite_the_first():
    step = f"{srun('mpich')} taskscope run -q -o T -- mpich 50"
    call(step)
    assert "never overwritten" in call(step, succeeds=False).stderr
    assert_is_one_job("T", 2)


def test_the_wrong_order_of_srun_and_run_is_explained():
    said = " ".join(call(f"taskscope run -- {srun('mpich')} mpich 50").stderr.split())
    assert "write `srun taskscope run -- ./app`" in said


def test_tasks_without_mpi():
    call(f"srun {TWO_NODES} -n 2 taskscope run -o T -- openmp")
    summary = summary_of("T")
    assert summary["tasks"] == 2 * 192 and [process["host"] for process in summary["processes"]] == ["node1", "node2"]
    assert summary["wall_ns"] < max(process["wall_ns"] for process in summary["processes"]) + 6 * SECOND


def test_the_parts_of_a_heterogeneous_step_give_one_trace():
    part = "-n 1 taskscope run -- openmpi 50"
    call(f"srun --mpi=pmix -w node1 {part} : -w node2 {part}")
    (trace,) = traces()
    assert_is_one_job(trace, 2)


@both
def test_spooling_on_each_nodes_own_disk(family):
    call(f"{srun(family)} taskscope run -o T --spool /tmp/spool -- {family} 50")
    assert_is_one_job("T", 2)
    assert call(f"srun {TWO_NODES} ls -A /tmp/spool").stdout == ""


@pytest.mark.parametrize("family, nodes", [("openmpi", TWO_NODES), ("mpich", "--nodelist=node1")])
def test_the_analysis_under_srun(family, nodes):
    """It runs on Debian's MPICH, which is kept to one node."""
    call(f"{srun('mpich', 4)} taskscope run -q -o T -- mpich 50")
    alone = call("taskscope summary --rank-by-rank --json T").stdout
    assert call(f"{srun(family, 3, nodes)} taskscope summary --json T").stdout == alone


def test_the_analysis_under_an_srun_that_starts_no_mpi():
    call(f"{srun('mpich')} taskscope run -q -o T -- mpich 50")
    assert "--mpi=" in call(f"srun {TWO_NODES} --mpi=none taskscope summary T", succeeds=False).stderr


def test_the_time_limit_leaves_a_trace_of_every_rank():
    step = f"{srun('openmpi')} taskscope run -o T --spool /tmp/limit -- openmpi {ENDLESS}"
    job = submit(f"--time=1 {TWO_NODES} -n 2", step)
    wait_until(lambda: call(f"squeue --noheader --job {job}").stdout == "")
    assert "TIME LIMIT" in Path(f"slurm-{job}.out").read_text()
    summary = summary_of("T")
    assert not summary["complete"] and len(summary["processes"]) == 2 and summary["wall_ns"] > 30 * SECOND
    assert_messages_go_forward("T")


def test_a_lost_node_is_named_and_the_rest_is_analysed():
    """It is the last case, since the node does not come back."""
    nodes = "--nodelist=node[1-3]"
    run = f"taskscope run -o T --spool /tmp/lost -- mpich {ENDLESS}"
    job = submit(f"--no-requeue {nodes} -n 3", f"{srun('mpich', 3, nodes)} {run}")
    wait_until(Path("running").exists)
    os.kill(int((CLUSTER / "node3.pid").read_text()), signal.SIGKILL)
    # As Slurm does by itself, five minutes later.
    subprocess.run(["scontrol", "update", "nodename=node3", "state=down", "reason=lost"], check=True)
    wait_until(lambda: call(f"squeue --noheader --job {job}").stdout == "")
    summary = summary_of("T")
    assert [process["host"] for process in summary["processes"]] == ["node1", "node2"]
    assert not summary["complete"] and any("rank 2" in warning for warning in summary["warnings"])
    assert_messages_go_forward("T")
