"""Live PaRSEC against its own traces of the same run. PaRSEC is in no registry, so CI does not run this file.

TASKSCOPE_PARSEC_BUILD names a build of it with Open MPI, PARSEC_PROF_TRACE, PARSEC_PROF_GRAPHER and its test programs.
"""

import os
import re
import subprocess
from pathlib import Path

import jobs
import pytest
from harness import ROOT
from task_graphs import edges_between_ranks, table
from test_parsec import MS, assert_is_a_relay, in_order_of_time, warnings_of

PARSEC = Path(os.environ["TASKSCOPE_PARSEC_BUILD"])
TESTS = PARSEC / "tests"
PARAMETERS = {"STEP": "k", "SYNC": "t", "PING": "t f", "PONG": "t f", "TA": "k", "TB": "k", "TC": "k", "task": "t n"}
PARAMETERS |= {"potrf_dpotrf": "k", "potrf_col": "m k", "potrf_diag": "k i"}
PARAMETERS |= {"APPLY_L": "m n", "APPLY_U": "m n", "APPLY_DIAG": "k"}
OWN_TRACING = {
    "PARSEC_MCA_profile_filename": "own/t",
    "PARSEC_MCA_profile_dot": "own/t",
    "PARSEC_MCA_mca_pins": "task_profiler",
}
QUIET = {
    "PARSEC_MCA_runtime_num_cores": 2,
    "PARSEC_MCA_bind_threads": 0,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": 1,
}


def program(name):
    (path,) = [path for path in TESTS.rglob(name) if path.is_file()]
    return path


def counts(summary):
    return {kernel["name"].split("::")[-1]: kernel["count"] for kernel in summary["kernels"]}


def record(shell, name, *arguments):
    (shell.directory / "own").mkdir()
    run = shell.record(program(name), *arguments, **OWN_TRACING, **QUIET)
    assert counts(run.summary) == counts(shell.ask("summary", "own"))
    assert run.summary["tasks"] > 0 and run.summary["complete"] and run.summary["graph"]["span_ns"] > 0
    assert not warnings_of(run.summary)
    return run


@pytest.mark.parametrize("command", [["branching", 50], ["choice"], ["merge_sort"], ["BT_reduction"]], ids=str)
def test_ptg(shell, command):
    run = record(shell, *command)
    (graph,) = (shell.directory / "own").glob("*.dot")
    nodes = set(re.findall(r"^(\w+) \[.*tooltip=", graph.read_text(), re.MULTILINE))
    edges = {edge for edge in re.findall(r"^(\w+) -> (\w+)", graph.read_text(), re.MULTILINE) if set(edge) <= nodes}
    assert run.summary["edges"] == len(edges) > 0


def test_parameters_have_their_names(shell):
    run = record(shell, "branching", 50)
    first = {task["id"] for task in table(shell, run.trace, "tasks") if task["kernel"] == "TA"}
    fields = [field for field in table(shell, run.trace, "fields") if field["task"] in first]
    assert {field["name"] for field in fields} == {"k", "nt", "zero", "dc_dataid"}
    assert sorted(int(field["integer_value"]) for field in fields if field["name"] == "k") == list(range(50))


@pytest.mark.parametrize("name", ["dtd_test_war", "dtd_test_task_inserting_task", "dtd_test_task_insertion"])
def test_dtd(shell, name):
    run = record(shell, name)
    if name == "dtd_test_war":
        # A writer, five readers, a writer, and the flush.
        assert (run.summary["edges"], run.summary["graph"]["depth"]) == (5 + 5 + 1, 4)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    directory = tmp_path_factory.mktemp("trial")
    (source,) = re.findall(r"^CMAKE_HOME_DIRECTORY:\w+=(.*)", (PARSEC / "CMakeCache.txt").read_text(), re.MULTILINE)
    includes = [f"-I{root}{part}" for root in (PARSEC, source) for part in ("", "/parsec/include")]
    compiler = PARSEC / "parsec/interfaces/ptg/ptg-compiler/parsec-ptgpp"
    for command in (
        [compiler, "-E", "-i", ROOT / "tests/parsec/trial.jdf", "-o", "trial", "-f", "trial"],
        ["mpicc.openmpi", "trial.c", *includes, f"-L{PARSEC}/parsec", f"-Wl,-rpath,{PARSEC}/parsec", "-lparsec", "-lm"],
    ):
        subprocess.run(command, cwd=directory, check=True)
    return directory / "a.out"


def edges_of_dot_files(shell):
    """Between ranks, with tasks as `edges_between_ranks` has them."""
    ours = table(shell, "T", "tasks")
    fields = {}
    for field in table(shell, "T", "fields"):
        fields.setdefault(field["task"], {})[field["name"]] = field["integer_value"]
    tasks, edges = {}, set()
    for path in (shell.directory / "own").glob("*.dot"):
        rank, text = int(path.stem.rpartition("-")[2]), path.read_text()
        edges |= set(re.findall(r"^(\w+) -> (\w+)", text, re.MULTILINE))
        nodes = re.findall(r'^(\w+) \[.*label="<\S+> (.*)",tooltip="tpid=(\d+):', text, re.MULTILINE)
        own = sorted((task for task in ours if int(task["process"]) == rank), key=lambda task: int(task["number"]))
        assert len(nodes) == len(own)
        if all("{" not in label for _, label, _ in nodes):
            # DTD numbers its tasks as they are created, which for a tile's first writer is after its first user.
            for kernel in {task["kernel"] for task in own}:
                of_kernel = [(int(pool), node) for node, label, pool in nodes if label.rpartition("(")[0] == kernel]
                of_kernel.sort(key=lambda entry: (entry[0], int(entry[1].rpartition("_")[2])))
                numbers = [int(task["number"]) for task in own if task["kernel"] == kernel]
                tasks.update({node: (rank, n) for (_, node), n in zip(of_kernel, numbers, strict=True)})
            continue
        for node, label, _ in nodes:
            kernel, values = re.match(r"(\w+)\((.*?)\)", label).groups()
            names = PARAMETERS[kernel]
            (number,) = [
                int(task["number"])
                for task in own
                if task["kernel"] == kernel and ", ".join(fields[task["id"]][name] for name in names.split()) == values
            ]
            tasks[node] = rank, number
    return {(tasks[a], tasks[b]) for a, b in edges if a in tasks and b in tasks and tasks[a][0] != tasks[b][0]}


@pytest.mark.parametrize(
    "ranks, command",
    [
        (2, ["trial", "relay"]),
        (2, ["trial", "dtd"]),
        (3, ["trial", "dtd"]),
        (2, ["bw_test", "-n", 3, "-f", 2, "-l", 100]),
        (2, ["ctlgat"]),
        (2, ["testing_stencil_1D", "-M", 40, "-N", 40, "-t", 10, "-T", 10, "-I", 5]),
        (4, ["check_multisize_bcast"]),
        (2, ["dtd_test_pingpong"]),
        (2, ["dtd_test_broadcast"]),
        (2, ["dtd_test_allreduce"]),
    ],
    ids=str,
)
def test_edges_between_ranks_are_those_of_the_dot_files(shell, trial, ranks, command):
    (shell.directory / "own").mkdir()
    path = trial if command[0] == "trial" else program(command[0])
    run = jobs.record(shell, "openmpi", ranks, path, *command[1:], **OWN_TRACING, **QUIET)
    assert edges_between_ranks(shell, "T") == edges_of_dot_files(shell) != set()
    assert (run.job["unmatched_sends"], run.job["unmatched_receives"]) == (0, 0) and not warnings_of(run.summary)


@pytest.mark.parametrize("mode, kernel", [("relay", "STEP"), ("dtd", "add")])
def test_path_and_replay_cross_ranks(shell, trial, mode, kernel):
    jobs.record(shell, "openmpi", 2, trial, mode, **QUIET)
    assert_is_a_relay(shell, "T", kernel, 10)


def test_ranks_are_the_jobs_on_another_communicator(shell, trial):
    jobs.record(shell, "openmpi", 2, trial, "mirrored", **QUIET)
    chain = in_order_of_time(shell, "T", "STEP")
    assert [rank for rank, _ in chain] == [1, 0] * 5
    assert edges_between_ranks(shell, "T") == set(zip(chain, chain[1:]))


def test_own_writers_show_values_as_they_were_after_the_task(shell, trial):
    trace = shell.record(trial, "relay", **QUIET).trace
    assert [shell.ask("why", trace, k + 1)["fields"] for k in range(10)] == [
        {"writer_calls": k + 1, "total": k * (k + 1) / 2, "parity": "odd" if k % 2 else "even", "k": k}
        for k in range(10)
    ]
    trace = shell.record(trial, "dtd", **QUIET).trace
    fields = [shell.ask("why", trace, f"add#{k + 1}")["fields"] for k in range(10)]
    assert [(one["k"], one["done"]) for one in fields] == [(k, k + 1) for k in range(10)]


def test_recursive_tasks_know_their_parents(shell, trial):
    run = shell.record(trial, "recursive", **QUIET)
    tasks = {number: shell.ask("why", run.trace, number) for number in range(1, 15)}
    levels = {number: task["fields"]["level"] for number, task in tasks.items()}
    assert sorted(levels.values()) == [0] * 2 + [1] * 4 + [2] * 8
    assert all(levels.get(task["parent"], -1) == levels[number] - 1 for number, task in tasks.items())
    parents = sorted(task["parent"] for task in tasks.values() if task["parent"])
    assert parents == sorted(2 * [number for number, level in levels.items() if level < 2])
    assert run.summary["graph"]["span_ns"] > 20 * MS and not warnings_of(run.summary)
