"""Real traces, against what other readers found in them. TASKSCOPE_CORPUS names their directory."""

import ast
import csv
import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

if "TASKSCOPE_CORPUS" not in os.environ:
    pytest.skip("TASKSCOPE_CORPUS is not set", allow_module_level=True)

CORPUS = Path(os.environ["TASKSCOPE_CORPUS"])
TRUTH = defaultdict(dict)
with (CORPUS / "TRUTH.tsv").open() as table:
    for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
        TRUTH[row["file"]][row["measure"]] = row["value"]

# What `check` calls the measures that count a file's contents.
CONTENTS = {
    "containers (with implicit root)": "containers",
    "states": "states",
    "links": "links",
    "variable intervals": "variable values",
    "events": "events",
    "locations": "locations",
    "enter events": "enters",
    "leave events": "leaves",
    "sends (MPI_SEND+MPI_ISEND)": "sends",
    "metric events": "metric events",
    "array entries": "entries",
    "pid/tid pairs with X or B events": "threads with slices",
    "events ph=none": "entries without a phase",
}
ABOUT_OTHER_READERS = {"pj_dump exit status on the untouched file", "valid JSON"}
# The true totals add up every level of these.
RECURSIVE = {"ParseDeclarationOrFunctionDefinition"}
UNIT_NS = {"seconds": 1e9, "milliseconds": 1e6, "microseconds": 1e3}


def counted_runs(producer):
    return sorted(path.parent.name for path in (CORPUS / producer).glob("*/counts.txt"))


def by_name(summary):
    rows = summary["kernels"] + summary["regions"]
    assert len({row["name"] for row in rows}) == len(rows), "a name is both a kernel and a region"
    return {row["name"]: row for row in rows}


def counts(rows):
    return {row["name"]: row["count"] for row in rows}


@pytest.mark.parametrize("file", TRUTH)
def test_truth(shell, file):
    summary, check = shell.ask("summary", CORPUS / file), shell.ask("check", CORPUS / file)
    rows = by_name(summary)
    most = max((row["count"] for row in rows.values()), default=0)
    assert summary["complete"]
    for measure, value in TRUTH[file].items():
        named = re.fullmatch(r"(?:state|X) (count|total)[^[]*\[(.*)\].*", measure)
        if named:
            # The true value comes from a copy in which this '#' had to be replaced.
            row = rows[named[2].replace("!0_2", "!0#2")]
            unit_ns = UNIT_NS[check["time_unit"]]
            if named[1] == "count":
                assert row["count"] == int(value), measure
            elif named[2] in RECURSIVE:
                assert row["mean_ns"] == pytest.approx(float(value) * unit_ns / row["count"], abs=1), measure
                assert row["total_ns"] < float(value) * unit_ns
            else:
                assert row["total_ns"] / unit_ns == pytest.approx(float(value), abs=1e-6), measure
        elif measure == "most-called region":
            assert {name for name, row in rows.items() if row["count"] == most} == set(value.split(" | "))
        elif measure == "most-called region count":
            assert most == int(value)
        elif measure not in ABOUT_OTHER_READERS:
            content = CONTENTS.get(measure, measure.replace("events ph=", "events of phase "))
            assert check["contents"][content] == int(value), measure
        if measure in ("links", "sends (MPI_SEND+MPI_ISEND)"):
            assert summary["messages"] == int(value)
        if measure == "enter events":
            assert sum(row["count"] for row in rows.values()) == int(value)


def read_records(path):
    blocks = path.read_text().strip().split("\n\n")
    return [dict(line.split(": ", 1) for line in block.splitlines() if ": " in line) for block in blocks]


@pytest.mark.parametrize("name", counted_runs("starpu"))
def test_starpu_counts(shell, name):
    run = CORPUS / "starpu" / name
    text = (run / "counts.txt").read_text()
    kernels = ast.literal_eval(re.search(r"executed by name (.*)", text)[1])
    for trace in (run, run / "tasks.rec", run / "paje.trace", run / "dag.dot"):
        assert counts(shell.ask("summary", trace)["kernels"]) == kernels, trace
    check = shell.ask("check", run)
    assert check["contents"]["records"] == int(re.search(r"records (\d+)", text)[1])
    assert check["contents"]["entries of DependsOn"] == int(re.search(r"DependsOn total (\d+)", text)[1])
    assert {anomaly["kind"] for anomaly in check["anomalies"]} <= {"ignored"}

    bodies = {record["JobId"]: record for record in read_records(run / "tasks.rec") if "StartTime" in record}
    entries = [
        (before, job) for job in bodies for before in bodies[job].get("DependsOn", "").split() if before in bodies
    ]
    assert len(entries) == int(re.search(r"executed->executed (\d+)", text)[1])
    assert shell.ask("summary", run / "tasks.rec")["edges"] == (len(set(entries)) or None)
    work_ms = sum(float(record["EndTime"]) - float(record["StartTime"]) for record in bodies.values())
    for trace in (run, run / "paje.trace"):
        assert sum(k["total_ns"] for k in shell.ask("summary", trace)["kernels"]) == pytest.approx(
            work_ms * 1e6, abs=500
        )


@pytest.mark.parametrize("name", ["cholesky_implicit_10x10", "cholesky_tag_10x10"])
def test_starpu_cholesky_has_its_critical_path(shell, name):
    summary = shell.ask("summary", CORPUS / "starpu" / name)
    graph = summary["graph"]
    assert (summary["tasks"], summary["edges"], graph["depth"]) == (220, 495, 28)
    assert shell.ask("summary", CORPUS / "starpu" / name / "dag.dot")["edges"] == 495

    # Cholesky's graph follows from the tiles: each task waits for the last writer of each tile that it uses.
    written_at = defaultdict(float)
    bodies = [record for record in read_records(CORPUS / "starpu" / name / "tasks.rec") if "StartTime" in record]
    for record in sorted(bodies, key=lambda record: float(record["StartTime"])):
        tiles = record["Handles"].split()
        length_ms = float(record["EndTime"]) - float(record["StartTime"])
        written_at[tiles[-1]] = max(written_at[tile] for tile in tiles) + length_ms
    assert graph["span_ns"] == pytest.approx(max(written_at.values()) * 1e6, abs=1)


@pytest.mark.parametrize("name", counted_runs("parsec"))
def test_parsec_counts(shell, name):
    run = CORPUS / "parsec" / name
    text = (run / "counts.txt").read_text()
    summary, check = shell.ask("summary", run), shell.ask("check", run)
    intervals = Counter()
    for key, count in re.findall(r"^  \d+ '(.*)' begin (\d+)", text, re.M):
        intervals[key] += int(count)
    assert counts(by_name(summary).values()) == intervals
    for content, word in {"keys": "keys", "infos": "infos", "streams": "streams", "events": "events"}.items():
        assert check["contents"][content] == sum(map(int, re.findall(rf" {word} (\d+)", text)))
    assert summary["tasks"] == sum(map(int, re.findall(r" nodes (\d+)", text)))
    assert check["contents"]["edges of the graph"] == sum(map(int, re.findall(r" edges (\d+)", text)))
    pairs = {pair for graph in run.glob("*.dot") for pair in re.findall(r"(\w+) -> (\w+)", graph.read_text())}
    assert (summary["edges"], summary["messages"]) == (len(pairs), intervals["MPI_DATA_PLD_SND"])
    assert summary["graph"]["span_ns"] > 0


@pytest.mark.parametrize("name", counted_runs("otf2"))
def test_eztrace_counts(shell, name):
    run = CORPUS / "otf2" / name
    text = (run / "counts.txt").read_text()
    summary, contents = shell.ask("summary", run), shell.ask("check", run)["contents"]

    def total(*events):
        return sum(int(count) for event in events for count in re.findall(rf"^location \d+ {event}: (\d+)", text, re.M))

    assert (contents["enters"], contents["leaves"]) == (total("ENTER"), total("LEAVE"))
    assert (contents["receives"], contents["collectives"]) == (total("MPI_RECV"), total("MPI_COLLECTIVE_END"))
    assert contents["task switches"] == total("THREAD_TASK_SWITCH")
    assert (summary["tasks"], summary["messages"]) == (total("THREAD_TASK_CREATE"), total("MPI_SEND", "MPI_ISEND"))
    entered = {region: int(count) for region, count in re.findall(r"region ENTER (.*): (\d+)", text)}
    # EZTrace enters this one at every switch, also when it is back to the thread's own code.
    entered.pop("OpenMP task", None)
    assert counts(summary["regions"]) == entered


@pytest.mark.parametrize("file", ["starpu_apex_tasks.json.gz", "starpu_apex_threads.json.gz"])
def test_apex_has_the_graph_of_an_8_by_8_cholesky(shell, file):
    summary = shell.ask("summary", CORPUS / "chrome" / file)
    assert (summary["tasks"], summary["edges"], summary["graph"]["depth"]) == (120, 252, 22)


RUNS = [f"{producer}/{name}" for producer in ("starpu", "parsec", "otf2") for name in counted_runs(producer)]


@pytest.mark.parametrize("file", [*TRUTH, *RUNS, "starpu/cg_4/dag.dot"])
def test_every_command_takes_it(shell, file):
    trace = CORPUS / file
    for words in (["summary", "--all"], ["check"], ["diff", trace], ["report", "-o", "run.html"]):
        done = shell.taskscope(words[0], trace, *words[1:])
        assert done.returncode == 0 or "a graph alone holds no times" in done.stderr, done.stderr
        assert not re.search(r"\b(nan|inf)\b", done.stdout)
    for words in (["why", "last"], ["predict"]):
        done = shell.taskscope(words[0], trace, *words[1:])
        assert done.returncode == 0 or re.search("unavailable, because|has no tasks", done.stderr), done.stderr
