"""Foreign traces whose every figure is known: tests/samples, and what samples.py writes."""

import gzip
import json
import os
import pty
import re
import subprocess
import time

import pytest
import samples
from harness import TASKSCOPE

MS = 1_000_000
US = 1000
TEXT_SAMPLES = ["starpu.paje", "simgrid.paje", "starpu.rec", "starpu.dot", "flows.json"]


def times(rows):
    return {row["name"]: (row["count"], row["total_ns"]) for row in rows}


def oddities(check):
    found = {}
    for anomaly in check["anomalies"]:
        if anomaly["kind"] != "ignored":
            found[anomaly["kind"]] = found.get(anomaly["kind"], 0) + anomaly["count"]
    return found


def figures(summary):
    keys = ["complete", "wall_ns", "tasks", "edges", "messages", "transfers", "graph", "counters"]
    return [summary[key] for key in keys] + [times(summary["kernels"]), times(summary["regions"])]


def sample(name):
    return (samples.DIRECTORY / name).read_bytes()


def saved(shell, content, name="trace"):
    path = shell.directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def chrome(shell, *events):
    return saved(shell, json.dumps([{"pid": 1, "tid": 1, **event} for event in events]))


def refusal(shell, *words):
    done = shell.taskscope("summary", *words, timeout=30)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def parsec_directory(directory):
    directory.mkdir()
    for rank, (profile, graph) in enumerate(samples.parsec_ranks()):
        (directory / f"lu-{rank}.prof").write_bytes(profile)
        (directory / f"lu-{rank}.dot").write_bytes(graph)
    return directory


def test_starpu_files_together_are_one_trace(shell):
    summary = shell.ask("summary", samples.starpu_directory(shell.directory / "run"))
    assert (summary["tasks"], summary["edges"], summary["wall_ns"]) == (4, 3, 13 * MS)
    assert [summary["graph"][key] for key in ("work_ns", "span_ns", "depth")] == [10 * MS, 9 * MS, 3]
    assert times(summary["kernels"]) == {"gemm": (1, 4 * MS), "trsm": (2, 4 * MS), "potrf": (1, 2 * MS)}
    assert (summary["kernels"][0]["source"], summary["kernels"][0]["flops"]) == ("cholesky.c:40", 4_000_000)
    workers = [(w["name"], w["kind"], w["tasks"], w["sleeping_ns"]) for w in summary["workers"]]
    assert workers == [("CPU0", "cpu", 3, 2500 * US), ("CUDA0_0", "cuda", 1, 11 * MS)]
    assert (summary["transfers"]["bytes"], summary["time"]["transfer_ns"]) == (4096, 500 * US)


@pytest.mark.parametrize(
    "names, edges, span_ns",
    [
        (["tasks.rec"], 2, 9 * MS),
        (["paje.trace"], None, None),
        (["dag.dot"], 3, None),
        (["paje.trace", "dag.dot"], 3, 9 * MS),
        (["tasks.rec", "dag.dot"], 3, 9 * MS),
    ],
)
def test_each_starpu_file_tells_what_it_can(shell, names, edges, span_ns):
    summary = shell.ask("summary", samples.starpu_directory(shell.directory / "run", names))
    assert (summary["tasks"], summary["edges"], summary["graph"]["span_ns"]) == (4, edges, span_ns)
    assert times(summary["kernels"])["trsm"] == (2, None if names == ["dag.dot"] else 4 * MS)
    assert (summary["time"]["submission_ns"] is None) == ("tasks.rec" not in names)
    assert (summary["transfers"]["count"] is None) == ("paje.trace" not in names)
    assert (summary["wall_ns"] is None) == (names == ["dag.dot"])


def test_answers_that_need_edges_say_why_they_are_missing(shell):
    trace = samples.DIRECTORY / "starpu.paje"
    for words in (["summary", trace], ["why", trace, "gemm"], ["predict", trace]):
        done = shell.taskscope(*words)
        assert "unavailable, because paje.trace holds no dependencies" in " ".join((done.stdout + done.stderr).split())
        assert "0 edges" not in done.stdout
    assert shell.ask("predict", trace)["predicted_ns"] is None
    assert shell.ask("diff", trace, trace)["a"]["edges"] is None


def test_a_submission_that_was_not_observed_has_no_time(shell):
    trace = samples.DIRECTORY / "flows.json"
    assert shell.ask("why", trace, "last")["submit_ns"] is None
    assert "unavailable, because the trace does not say when" in shell.taskscope("why", trace, "last").stdout
    time_by_cause = shell.ask("summary", trace)["time"]
    assert time_by_cause["submission_ns"] is None and not time_by_cause["runtime_ns"]


def test_paje_states_links_and_variables(shell):
    summary = shell.ask("summary", samples.DIRECTORY / "simgrid.paje")
    assert ([p["rank"] for p in summary["processes"]], summary["messages"], summary["tasks"]) == ([0, 1], 1, 0)
    assert times(summary["regions"]) == {
        "compute": (2, 3500 * MS),
        "PMPI_Recv": (1, 1500 * MS),
        "PMPI_Send": (1, 250 * MS),
    }
    assert summary["counters"] == [{"name": "rank-0: load", "samples": 3, "min": 2.5, "max": 15, "last": 2.5}]


def test_plasma_kernels_under_eztrace_are_tasks(shell):
    summary = shell.ask("summary", samples.DIRECTORY / "eztrace.paje")
    assert times(summary["kernels"]) == {"gemm": (1, 12 * MS)}
    assert set(times(summary["regions"])) == {"Working", "wait", "QUARK_Insert_Task"}


def test_the_time_unit_of_paje_is_named(shell):
    trace = samples.DIRECTORY / "simgrid.paje"
    assert "seconds are assumed, as SimGrid writes them" in shell.ask("summary", trace)["warnings"][0]
    assert "seconds are assumed" in shell.taskscope("report", trace, "-o", "run.html").stderr
    told = shell.ask("summary", trace, "--time-unit", "us")
    assert (told["wall_ns"], told["warnings"]) == (3 * US, [])
    unsigned = saved(shell, sample("starpu.paje").replace(b"Memory Node", b"Node"))
    assert "the producer is unknown" in shell.ask("summary", unsigned)["warnings"][0]
    assert shell.taskscope("summary", trace, "--time-unit", "minutes").returncode == 2


def test_a_list_of_processes(shell):
    trace = samples.DIRECTORY / "simgrid.paje"
    assert len(shell.ask("summary", trace, "--process", "0-1")["processes"]) == 2
    assert [p["rank"] for p in shell.ask("summary", trace, "--process", "1")["processes"]] == [1]


def test_chrome_flows_are_edges_and_times_are_exact(shell):
    summary = shell.ask("summary", samples.DIRECTORY / "flows.json")
    assert times(summary["kernels"]) == {"solve": (2, 50 * US), "store": (2, 20 * US), "load": (1, 9999)}
    assert times(summary["regions"]) == {"main": (1, 100 * US), "read": (1, 40 * US), "dot": (1, 5 * US)}
    assert (summary["edges"], summary["graph"]["span_ns"], summary["graph"]["depth"]) == (4, 49_999, 4)
    assert {counter["name"] for counter in summary["counters"]} == {"memory: used", "memory: free"}


def test_a_flow_from_a_running_task_is_a_spawn(shell):
    trace = chrome(
        shell,
        {"ph": "X", "name": "parent", "ts": 0, "dur": 10},
        {"ph": "X", "name": "child", "ts": 6, "dur": 20, "pid": 2},
        {"ph": "s", "id": 1, "ts": 4},
        {"ph": "f", "id": 1, "ts": 6, "pid": 2},
    )
    summary = shell.ask("summary", trace)
    assert (len(summary["processes"]), summary["edges"], summary["graph"]["span_ns"]) == (1, 0, 24 * US)


def test_apex_tasks_on_their_own_threads_share_lanes(shell):
    summary = shell.ask("summary", samples.DIRECTORY / "apex.json")
    assert (summary["tasks"], summary["edges"], len(summary["workers"]), summary["complete"]) == (2, 1, 1, True)
    assert "does not say which thread ran each task" in summary["warnings"][0]


def test_parsec_ranks_with_their_graphs_and_payloads(shell):
    run = parsec_directory(shell.directory / "run")
    summary = shell.ask("summary", run)
    assert times(summary["kernels"]) == {"lu::GETRF": (12, 11 * 900 + 600)}
    assert (summary["edges"], summary["messages"], summary["processes"][1]["host"]) == (11, 1, "node7")
    assert times(summary["regions"])["PARSEC RUNTIME::RELEASE_DEPS"] == (1, 50)
    assert shell.ask("why", run, "4")["fields"] == {"dc_key": 3, "priority": 97, "trc": 0, "k": 3, "alpha": 0.5}
    assert shell.ask("summary", run / "lu-0.prof")["edges"] == 10
    assert shell.ask("summary", run / "lu-0.dot")["tasks"] == 11
    packed = shell.ask("summary", saved(shell, gzip.compress((run / "lu-0.prof").read_bytes())))
    assert (packed["tasks"], packed["edges"]) == (11, None)


def test_otf2_tasks_leave_out_their_waits(shell):
    anchor = samples.write_otf2_tasks(shell.directory / "run")
    summary = shell.ask("summary", anchor)
    assert times(summary["kernels"]) == {"!$omp task @fib.c:7": (2, (10 + 18) * US)}
    assert (summary["kernels"][0]["source"], summary["edges"], len(summary["workers"])) == ("fib.c:7", None, 2)
    assert summary["counters"][0]["last"] == 1234
    assert figures(shell.ask("summary", anchor.parent)) == figures(summary)
    assert oddities(shell.ask("check", anchor)) == {"never_ended": 1}


def test_otf2_messages_are_matched_by_world_rank(shell):
    anchor = samples.write_otf2_messages(shell.directory / "run")
    summary = shell.ask("summary", anchor)
    assert (summary["messages"], summary["time"]["communication_ns"]) == (1, (2 + 1 + 33 + 2) * US)
    assert oddities(shell.ask("check", anchor)) == {"never_ended": 1, "never_begun": 1}
    (anchor.parent / "traces/1.evt").unlink()
    assert "1.evt" in shell.ask("summary", anchor)["warnings"][0]
    (anchor.parent / "traces.def").unlink()
    assert "traces.def" in refusal(shell, anchor)
    anchor.write_bytes(anchor.read_bytes()[:46] + bytes(3) + b"\xff" * 30)
    assert "byte 49: the anchor claims 4294967295 properties" in refusal(shell, anchor)


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


WAYS_TO_SAVE = {
    "gzip in two members": lambda text: gzip.compress(text[:99]) + gzip.compress(text[99:]),
    "zstd": zstd,
    "CRLF and a BOM": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "UTF-16": lambda text: text.decode().encode("utf-16"),
    "no last line end": lambda text: text.rstrip(),
    "blanks and padding": lambda text: b"\n" + text.replace(b"\n", b" \t\n") + bytes(100),
}


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_a_file_reads_the_same_however_it_is_saved(shell, name):
    expected = figures(shell.ask("summary", samples.DIRECTORY / name))
    for way, change in WAYS_TO_SAVE.items():
        assert figures(shell.ask("summary", saved(shell, change(sample(name))))) == expected, way
    piped = shell.taskscope("summary", "/dev/stdin", "--json", stdin=sample(name).decode(), LC_ALL="de_DE.UTF-8")
    assert figures(json.loads(piped.stdout)) == expected


@pytest.mark.parametrize("name", ["starpu.paje", "simgrid.paje", "starpu.rec"])
def test_decimal_commas(shell, name):
    with_commas = saved(shell, re.sub(rb"(\d)\.(\d)", rb"\1,\2", sample(name)))
    assert figures(shell.ask("summary", with_commas)) == figures(shell.ask("summary", samples.DIRECTORY / name))


def test_paje_lines_in_any_order(shell):
    lines = sample("simgrid.paje").decode().splitlines()
    start = lines.index("8 0 4 a 10")
    backwards = lines[:start] + sorted(lines[start:], key=lambda line: -float(line.split()[1]))
    shuffled = saved(shell, "\n".join(backwards) + "\n")
    assert figures(shell.ask("summary", shuffled)) == figures(shell.ask("summary", samples.DIRECTORY / "simgrid.paje"))
    assert set(oddities(shell.ask("check", shuffled))) == {"backward_step"}


@pytest.mark.parametrize(
    "name, cut_after, tasks",
    [
        ("starpu.paje", b'10 7.0 w0 WS "S', 1),
        ("starpu.rec", b"EndTime: 12", 3),
        ("starpu.dot", b'"task_5" [ style=filled, label="ge', 3),
        ("flows.json", b'"name": "sto', 3),
    ],
)
def test_a_file_that_is_cut_off_keeps_what_came_before(shell, name, cut_after, tasks):
    kept = b"".join(sample(name).partition(cut_after)[:2])
    summary = shell.ask("summary", saved(shell, kept))
    assert (summary["complete"], summary["tasks"]) == (False, tasks)
    assert "is cut off in line {}".format(kept.count(b"\n") + 1) in summary["warnings"][0]
    assert not shell.ask("summary", saved(shell, gzip.compress(sample(name))[:-12]))["complete"]


def test_names_stay_text(shell):
    name = "π\x1b[2J=1+1 'é'"
    trace = saved(shell, sample("starpu.paje").replace(b"gemm", name.encode()))
    assert name in times(shell.ask("summary", trace)["kernels"])
    assert "π\\x1b[2J=1+1 'é'" in shell.taskscope("summary", trace).stdout


@pytest.mark.parametrize(
    "name, old, new, message",
    [
        ("simgrid.paje", b"13 1.25 2 a", b"99 1.25 2 a", "trace:{line}: no %EventDef defines the event '99'"),
        ("simgrid.paje", b"13 1.25 2 a", b"13 soon 2 a", "trace:{line}: 'soon' is not a time"),
        ("simgrid.paje", b"13 1.25 2 a", b"13 1.25 2", "trace:{line}: this PajePopState has no Container"),
        ("simgrid.paje", b"13 1.25 2 a", b"13 1e15 2 a", "trace:{line}: '1e15' seconds is beyond the limit"),
        ("simgrid.paje", b"8 0 4 a 10", b"8 0 4 a ten", "trace:{line}: 'ten' is not a number"),
        ("starpu.rec", b"EndTime: 5.5", b"EndTime: late", "trace:{line}: in EndTime, 'late' is not a time"),
        ("starpu.rec", b"EndTime: 5.5", b"EndTime 5.5", "trace:{line}: 'EndTime 5.5' is not of the form"),
        ("starpu.rec", b"DependsOn: 4", b"DependsOn: x", "trace:{line}: in DependsOn, 'x' is not a job id"),
        ("starpu.dot", b'"task_2"->"task_4"', b'"task_2"->->', "trace:{line}: a name was expected, not '->'"),
        ("flows.json", b'"dur": 5,', b'"dur" 5,', "trace:{line} (byte "),
        ("flows.json", b'"dur": 5,', b'"dur": "long",', "trace, event 8: 'long' is not a time"),
    ],
)
def test_what_is_broken_is_named_with_its_place(shell, name, old, new, message):
    line = sample(name).partition(old)[0].count(b"\n") + 1
    assert message.format(line=line) in refusal(shell, saved(shell, sample(name).replace(old, new)))


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "it is empty"),
        (b"time,name\n1,a\n", "of no known format"),
        (b'{"name": "package"}', "has no traceEvents"),
        (b'[{"name": "package"}]', "no entry has"),
        (b"digraph { a -> b }", "not one of StarPU's or PaRSEC's"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xff\xff\xff", "byte 11: the gzip data is damaged"),
        (samples.parsec_ranks()[0][0][:600], "byte 537: the file is cut off"),
    ],
    ids=range(7),
)
def test_what_is_no_trace_is_refused(shell, content, message):
    assert message in refusal(shell, saved(shell, content))


def test_limits_are_enforced(shell):
    paje = sample("simgrid.paje")
    for content, message in [
        (paje + b"#" * (17 << 20), "longer than the limit of 16 MiB"),
        (paje + b"12 3 2 a 5\n" * 10_001, "limit of 10,000 intervals open"),
        (b'[{"ph":"X","args":' + b"[" * 1_000_000, "deeper than the limit of 256"),
        (b"[" + b'{"ph":"B","ts":1},' * 10_001, "event 10001: the limit of 10,000 intervals open"),
        (b'digraph { "task_1" ' + b"{" * 1000, "deeper than the limit of 256"),
        (b'[{"ph":"X","ts":1,"dur":1.7e15}]', "more than the limit of 31 years"),
    ]:
        assert message in refusal(shell, saved(shell, content))


def test_a_directory_of_several_traces_is_refused(shell):
    assert "holds several traces; name one of them" in refusal(shell, samples.DIRECTORY.parent / "samples")


def test_check_gives_place_and_count(shell):
    text = sample("starpu.rec").decode()
    text = text.replace("StartTime: 4.0", "StartTime: 3.0").replace("EndTime: 5.5", "EndTime: 4.4")
    trace = saved(shell, text.replace("EndTime: 12.0\n", "").replace("DependsOn: 4", "DependsOn: 4 77"))
    check = shell.ask("check", trace)
    assert oddities(check) == {"gap": 1, "end_before_begin": 1, "overlap": 1, "never_ended": 2, "backward_edge": 1}
    places = {anomaly["kind"]: anomaly["place"] for anomaly in check["anomalies"]}
    assert places["end_before_begin"].endswith(":{}".format(text[: text.rindex("Name: trsm")].count("\n") + 1))
    assert places["overlap"] == "trsm on worker 0 at 2.000000 ms"
    assert places["backward_edge"] == "trsm at 2.000000 ms, 1.00 ms before the end of potrf at 1.000000 ms"
    assert [shell.taskscope("check", trace, *flag).returncode for flag in ([], ["--strict"])] == [0, 3]
    assert sum("taskscope check" in warning for warning in shell.ask("summary", trace)["warnings"]) == 1
    done = shell.taskscope("why", trace, "potrf")
    assert (done.returncode, done.stderr.count("\n")) == (0, 1) and "the trace has 6 oddities" in done.stderr


def test_check_of_chrome_events(shell):
    trace = chrome(
        shell,
        {"ph": "E", "ts": 1},
        {"ph": "X", "name": "a", "ts": 2, "dur": 10},
        {"ph": "X", "name": "b", "ts": 8, "dur": 10},
        {"ph": "X", "name": "c", "ts": 30, "dur": -1},
        {"ph": "B", "name": "d", "ts": 40},
        {"ph": "f", "id": 1, "ts": 50},
    )
    assert oddities(shell.ask("check", trace)) == {
        "never_begun": 2,
        "overlap": 1,
        "end_before_begin": 1,
        "never_ended": 1,
    }
    assert times(shell.ask("summary", trace)["regions"]) == {name: (1, 10 * US) for name in "abd"}


def test_check_of_our_own_traces(shell):
    stored = samples.DIRECTORY.parent / "traces/v1-starpu.tks"
    done = shell.taskscope("check", stored, "--strict")
    assert done.returncode == 0 and "Nothing is lost or odd." in done.stdout
    check = shell.ask("check", saved(shell, stored.read_bytes()[:-40], "cut.tks"))
    assert (check["format"], check["complete"], check["anomalies"][0]["kind"]) == ("taskscope", False, "gap")


def test_a_foreign_trace_is_never_overwritten(shell):
    trace = saved(shell, sample("flows.json"))
    assert shell.taskscope("report", trace, "-o", trace).returncode == 1
    assert trace.read_bytes() == sample("flows.json")


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(on_terminal):
    screen, device = pty.openpty() if on_terminal else os.pipe()
    with subprocess.Popen(
        [TASKSCOPE, "check", "/dev/stdin"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=device,
        env={"TERM": "xterm"},
    ) as process:
        os.close(device)
        process.stdin.write(sample("simgrid.paje") + b"# more than the start that is looked at first\n" * 40_000)
        process.stdin.flush()
        if on_terminal:
            assert b"reading /dev/stdin" in os.read(screen, 1000)
        else:
            time.sleep(0.6)
    assert process.returncode == 0 and (on_terminal or os.read(screen, 1000) == b"")
    os.close(screen)
