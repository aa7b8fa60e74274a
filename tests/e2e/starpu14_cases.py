"""What only StarPU 1.4 has: FxT and the tool interface. scripts/debian13 runs this file."""

import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, STARPU_EXAMPLES, on_workers
from task_graphs import edges_between_ranks, table
from test_starpu import CALLS, CHOLESKY, FEATURES, MS, OPENCL_ONLY, STATISTICS, assert_equals_worker_statistics
from test_starpu_mpi import record_cholesky

KERNELS = {"POTRF": 10, "TRSM": 45, "SYRK": 45, "GEMM": 120}


def records_of(path):
    texts = path.read_text().strip().split("\n\n")
    return [
        {key: value.strip() for key, _, value in (line.partition(":") for line in text.splitlines())} for text in texts
    ]


def test_agrees_with_fxt_on_the_same_run(shell):
    run = shell.record(
        STARPU_EXAMPLES / "cholesky_implicit", *CHOLESKY, STARPU_FXT_TRACE=1, STARPU_FXT_PREFIX="./", **on_workers(2)
    )
    (raw,) = shell.directory.glob("prof_file_*")
    assert shell.call("starpu_fxt_tool", "-i", raw).returncode == 0
    records = records_of(shell.directory / "tasks.rec")
    theirs = sorted(
        (record for record in records if "StartTime" in record), key=lambda record: int(record["SubmitOrder"])
    )
    ours = table(shell, run.trace, "tasks")

    assert Counter(task["kernel"] for task in ours) == KERNELS
    assert [(task["kernel"], task["worker"], int(task["priority"] or 0)) for task in ours] == [
        (record["Name"], f"CPU {record['WorkerId']}", int(record["Priority"])) for record in theirs
    ]
    ids = {record["JobId"]: task["id"] for record, task in zip(theirs, ours)}
    edges = {
        (ids[job], ids[record["JobId"]])
        for record in theirs
        for job in record.get("DependsOn", "").split()
        if job in ids
    }
    assert {(edge["predecessor"], edge["successor"]) for edge in table(shell, run.trace, "edges")} == edges
    assert len(edges) == 495
    # FxT's own events lie between its readings of the clock and ours, and either may be preempted.
    ratios = sorted(
        int(task["duration_ns"]) / MS / (float(record["EndTime"]) - float(record["StartTime"]))
        for task, record in zip(ours, theirs)
    )
    assert 0.8 < ratios[len(ratios) // 2] < 1.2


def test_edges_between_ranks_are_those_of_fxt(shell):
    record_cholesky(shell, STARPU_FXT_TRACE=1, STARPU_FXT_PREFIX="./")
    assert shell.call("starpu_fxt_tool", "-i", *sorted(shell.directory.glob("prof_file_*"))).returncode == 0
    jobs = {record["JobId"]: record for record in records_of(shell.directory / "tasks.rec") if "Control" not in record}
    tasks = {}
    for rank in (0, 1):
        ran = [job for job, record in jobs.items() if "StartTime" in record and int(record["MPIRank"]) == rank]
        ran.sort(key=lambda job: int(jobs[job]["SubmitOrder"]))
        tasks.update({job: (rank, number) for number, job in enumerate(ran, 1)})
    before = {job: record.get("DependsOn", "").split() for job, record in jobs.items()}
    after = {job: [other for other in jobs if job in before[other]] for job in jobs}

    def tasks_beside(job, links):
        for other in links[job]:
            if other in tasks:
                yield tasks[other]
            elif jobs.get(other, {}).get("Name") == "_starpu_sync_task":
                yield from tasks_beside(other, links)

    transfers = records_of(shell.directory / "comms.rec")
    edges = {
        (producer, consumer)
        for transfer in transfers
        for producer in tasks_beside(transfer["SendJobId"], before)
        for consumer in tasks_beside(transfer["RecvJobId"], after)
    }
    assert edges_between_ranks(shell, "T") == edges and len(edges) > len(transfers) == 45
    ours = Counter((m["sender"], m["receiver"], m["tag"], m["bytes"]) for m in table(shell, "T", "messages"))
    assert ours == Counter((one["Src"], one["Dst"], one["Tag"], one["Size"]) for one in transfers)


@pytest.fixture
def user_tool(shell):
    flags = shell.call("pkg-config", "--cflags-only-I", "starpu-1.4").stdout.split()
    assert (
        shell.call("cc", "-shared", "-fPIC", *flags, ROOT / "tests/starpu/v14/user_tool.c", "-o", "tool.so").returncode
        == 0
    )
    return shell.directory / "tool.so"


@pytest.mark.parametrize("way", ["STARPU_PROF_TOOL", "LD_PRELOAD", "set by a script"])
def test_the_users_own_tool_still_runs(shell, user_tool, way):
    command = [STARPU_EXAMPLES / "cholesky_implicit", *CHOLESKY]
    if way == "set by a script":
        run = shell.record("env", f"STARPU_PROF_TOOL={user_tool}", *command, **on_workers(2))
    else:
        run = shell.record(*command, **on_workers(2), **{way: user_tool})
    assert "the tool saw 220 tasks and 2 drivers" in run.stderr
    assert (run.summary["tasks"], run.summary["edges"]) == (220, 495)


def test_a_missing_tool_is_named(shell):
    run = shell.record(FEATURES, "reuse", STARPU_PROF_TOOL="./missing.so")
    assert "cannot load STARPU_PROF_TOOL: ./missing.so" in run.stderr and run.summary["tasks"] == 5


@pytest.fixture(scope="module")
def symbolic(tmp_path_factory):
    """Settings for a copy of StarPU whose calls to itself pass the loader by, as after -Bsymbolic-functions."""
    dynamic_section, symbol_section, relocation_section, function, bind_now_tag, relative = 6, 11, 4, 2, 24, 8
    (original,) = Path("/usr/lib").glob("x86_64*/libstarpu-1.4.so.?")
    copy = Path(shutil.copy(original, tmp_path_factory.mktemp("symbolic")))
    image = bytearray(copy.read_bytes())
    (headers,), (header_size, count) = struct.unpack_from("Q", image, 40), struct.unpack_from("HH", image, 58)
    sections = [struct.unpack_from("IIQQQQ", image, headers + i * header_size) for i in range(count)]

    def entries(kind, size):
        return [at for s in sections if s[1] == kind for at in range(s[4], s[4] + s[5], size)]

    symbols = [struct.unpack_from("IBBHQ", image, at) for at in entries(symbol_section, 24)]
    for at in entries(relocation_section, 24):
        _, info, _, defining_section, address = symbols[struct.unpack_from("I", image, at + 12)[0]]
        if defining_section and info % 16 == function:
            struct.pack_into("QQ", image, at + 8, relative, address)
    # Lazy binding takes no such relocations.
    spare = [at for at in entries(dynamic_section, 16) if image[at : at + 16] == bytes(16)]
    assert len(spare) >= 2
    struct.pack_into("Q", image, spare[0], bind_now_tag)
    copy.write_bytes(image)
    return {"LD_LIBRARY_PATH": copy.parent}


def assert_says_what_is_hidden(summary):
    assert summary["complete"] and any("-Bsymbolic-functions" in warning for warning in summary["warnings"])


@pytest.mark.parametrize(
    "command, settings, tasks, edges",
    [
        ([STARPU_EXAMPLES / "cholesky_implicit", *CHOLESKY], {}, 220, 495),
        ([STARPU_EXAMPLES / "cholesky_tag", *CHOLESKY], {"STARPU_SCHED": "modular-heft"}, 220, 495),
        ([CALLS, "parallel"], {"STARPU_SCHED": "peager", **on_workers(2)}, 10, 9),
        ([STARPU_EXAMPLES / "nf_vector"], {}, 1, 0),
        ([FEATURES, "reuse"], {}, 5, 0),
        ([CALLS, "declared"], {}, 21, 20),
        ([CALLS, "second_context"], {}, 4, 3),
    ],
    ids=lambda value: " ".join(Path(str(word)).name for word in value[:2]) if isinstance(value, list) else "",
)
def test_a_symbolic_library_gives_the_same_graph(shell, symbolic, command, settings, tasks, edges):
    summary = shell.record(*command, **{"OPENBLAS_NUM_THREADS": 1, **symbolic, **settings}).summary
    assert (summary["tasks"], summary["edges"]) == (tasks, edges)
    assert_says_what_is_hidden(summary)


@pytest.mark.parametrize(
    "command, span_ms", [([FEATURES, "acquire"], 90), ([CALLS, "waits"], 80), ([CALLS, "acquire_later"], 60)]
)
def test_a_symbolic_library_gives_the_same_waits(shell, symbolic, command, span_ms):
    run = shell.record(*command, **symbolic, **{**on_workers(2), **STATISTICS})
    assert run.summary["graph"]["task_span_ns"] >= 60 * MS and run.summary["graph"]["span_ns"] >= span_ms * MS
    assert_equals_worker_statistics(run)


def test_a_symbolic_library_gives_asynchronous_tasks_their_length(shell, symbolic):
    run = shell.record(CALLS, "asynchronous", **symbolic, **OPENCL_ONLY)
    (kernel,) = run.summary["kernels"]
    assert kernel["count"] == 6 and kernel["total_ns"] == pytest.approx(int(run.stdout), rel=0.2)
    assert_says_what_is_hidden(run.summary)


def test_the_adapter_can_be_built_elsewhere_and_chosen(shell):
    assert "no such file" in shell.taskscope("run", "--", FEATURES, "reuse", TASKSCOPE_STARPU_ADAPTER="a b.so").stderr
    shutil.copy(BUILD / "lib/own/libtaskscope-starpu-1.4.so", shell.directory / "a b.so")
    assert shell.record(FEATURES, "reuse", TASKSCOPE_STARPU_ADAPTER="a b.so").summary["tasks"] == 5
    refused = shell.call(ROOT / "scripts/starpu-adapter", shell.directory)
    assert refused.returncode == 1 and "found no starpu-1.4.pc" in refused.stderr
    assert "uses StarPU 1.4" in shell.taskscope("doctor", FEATURES).stdout
