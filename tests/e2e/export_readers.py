"""Each export through the tool that its users read it with, reduced to what the summary also says."""

import json
import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import pandas
from google.protobuf import descriptor_pb2, message_factory
from harness import ROOT

STARPU_STATES = {"Idle", "Overhead", "FetchingInput", "Progressing", "Callback", "Executing"}


def tool(*words):
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, env={**os.environ, "LC_ALL": "C.UTF-8"}
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout[-500:]
    return done.stdout


def ns(milliseconds):
    return int(Decimal(milliseconds) * 1_000_000)


@dataclass
class Found:
    """None stands for what the format cannot hold."""

    tasks: dict = field(default_factory=dict)  # id: [kernel, own time]
    edges: list = field(default_factory=list)
    regions: list | None = field(default_factory=list)  # (name, duration)
    transfers: list | None = field(default_factory=list)  # bytes
    messages: list | None = field(default_factory=list)  # (duration, bytes)
    counters: dict | None = field(default_factory=lambda: defaultdict(list))  # name: values
    texts: list = field(default_factory=list)  # of the tasks' fields

    def add_slice(self, task, kernel, duration):
        self.tasks.setdefault(str(task), [kernel, 0])[1] += duration

    def add_edges(self, predecessors, task):
        self.edges += [(str(predecessor), str(task)) for predecessor in predecessors]


def paje(path):
    found = Found()
    for line in tool("pj_dump", "--user-defined", path).splitlines():
        kind, *cells = line.split(", ")
        state = re.fullmatch(r"State, .*?, (Task|Region), ([\d.]+), ([\d.]+), [\d.]+, [\d.]+, (.*)", line)
        if state and state[1] == "Task":
            kernel, task, rest = re.fullmatch(r"(.*), (\d+), \1(.*)", state[4]).groups()
            facts = rest.split(", ", 9)[1:]
            found.add_slice(task, kernel, ns(state[3]) - ns(state[2]))
            found.add_edges([word for ids in facts[6:8] if ids != "-" for word in ids.split()], task)
            found.texts += facts[8:]
        elif state:
            found.regions.append((state[4], ns(state[3]) - ns(state[2])))
        elif kind == "Link" and cells[1] == "Transfer":
            found.transfers.append(int(cells[-2]))
        elif kind == "Link":
            found.messages.append((ns(cells[3]) - ns(cells[2]), int(cells[-2].replace("-", "0"))))
        elif kind == "Variable":
            found.counters[cells[1]].append(float(cells[5]))
    return found


def otf2(path):
    anchor = path / "traces.otf2"
    roles = dict(re.findall(r"^REGION +(\d+) .* Role: (\w+)", tool("otf2-print", "-G", anchor), re.MULTILINE))
    found, stacks, in_flight = Found(), defaultdict(list), defaultdict(list)
    for record in re.split(r"\n(?=[A-Z])", tool("otf2-print", "--warnings-as-errors", anchor)):
        if not (parts := re.match(r"([A-Z_0-9]+) +(\d+) +(\d+) +(.*)", record, re.DOTALL)):
            continue
        kind, stack, time, rest = parts[1], stacks[parts[2]], int(parts[3]), parts[4]
        attributes = dict(re.findall(r'\("([\w ]+)" <\d+>; \w+; (.*?)\)(?=, \("|$)', rest, re.MULTILINE))
        if kind == "ENTER":
            stack.append((*re.match(r'Region: "(.*)" <(\d+)>', rest).groups(), time, attributes))
            found.texts.append(attributes.get("field note", ""))
        elif kind == "LEAVE":
            name, region, start, attributes = stack.pop()
            assert rest.rstrip().endswith(f"<{region}>")
            if roles[region] == "TASK":
                found.add_slice(attributes["task"], name, time - start)
            elif roles[region] == "FUNCTION":
                found.regions.append((name, time - start))
            elif roles[region] == "DATA_TRANSFER":
                found.transfers.append(int(attributes["bytes"]))
        elif kind == "PARAMETER_UINT64":
            found.add_edges([rest.split()[-1]], stack[-1][3]["task"])
        elif kind == "METRIC":
            name, value = re.search(r'\("(.*)" <\d+>; DOUBLE; (.*)\)', rest).groups()
            found.counters[name].append(float(value))
        elif kind in ("MPI_SEND", "MPI_RECV"):
            peer, channel, length = re.search(r"<(\d+)>\), (Communicator.*), Length: (\d+)", rest).groups()
            ends = (parts[2], peer) if kind == "MPI_SEND" else (peer, parts[2])
            in_flight[kind, ends, channel].append((time, int(length)))
    assert not any(stacks.values())
    for (kind, *key), sends in list(in_flight.items()):
        for send, receive in zip(sends, in_flight["MPI_RECV", *key], strict=True) if kind == "MPI_SEND" else ():
            assert send[1] == receive[1]
            found.messages.append((receive[0] - send[0], send[1]))
    return found


def perfetto_packets(path):
    """TASKSCOPE_PERFETTO_PROTO may name Perfetto's own perfetto_trace.proto."""
    schema = Path(os.environ.get("TASKSCOPE_PERFETTO_PROTO", ROOT / "tests/export/perfetto.proto"))
    tool("protoc", "-I", schema.parent, "-o", path.with_suffix(".schema"), schema)
    files = descriptor_pb2.FileDescriptorSet.FromString(path.with_suffix(".schema").read_bytes()).file
    trace = message_factory.GetMessages(files)[f"{files[0].package}.Trace".lstrip(".")].FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    return trace.packet


def perfetto(path):
    found, strings, tracks, stacks, flows, now = Found(), defaultdict(dict), {}, defaultdict(list), {}, 0
    ends = defaultdict(dict)
    for packet in perfetto_packets(path):
        for table, entries in packet.interned_data.ListFields():
            strings[table.name].update({entry.iid: entry.name for entry in entries})
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if not packet.HasField("track_event"):
            continue
        assert packet.timestamp >= now
        event, now = packet.track_event, packet.timestamp
        track, stack = tracks[event.track_uuid], stacks[event.track_uuid]
        assert track.HasField("counter") == (event.type == event.TYPE_COUNTER)
        facts = {strings["debug_annotation_names"][a.name_iid]: a.ListFields()[-1][1] for a in event.debug_annotations}
        if event.type == event.TYPE_COUNTER:
            found.counters[track.name].append(event.counter_value + event.double_counter_value)
        elif event.type == event.TYPE_INSTANT:
            flows.update({flow: now for flow in event.flow_ids})
            assert all(flows.pop(flow) < now for flow in event.terminating_flow_ids)
            ends[facts["message"]][strings["event_names"][event.name_iid]] = (now, facts.get("bytes", 0))
        elif event.type == event.TYPE_SLICE_BEGIN:
            stack.append(
                (
                    strings["event_categories"][event.category_iids[0]],
                    strings["event_names"][event.name_iid],
                    now,
                    facts,
                )
            )
            flows.update({flow: facts["task"] for flow in event.flow_ids})
            others = f"{facts.get('ends_after', '')} {facts.get('starts_after', '')}".split()
            found.add_edges([flows.pop(flow) for flow in event.terminating_flow_ids] + others, facts.get("task"))
            found.texts.append(facts.get("field note", ""))
        else:
            category, name, start, facts = stack.pop()
            add_by_category(found, category, name, now - start, facts)
    found.messages = [(message["receive"][0] - message["send"][0], message["send"][1]) for message in ends.values()]
    assert not flows and not any(stacks.values())
    return found


def add_by_category(found, category, name, duration, facts):
    if category == "task":
        found.add_slice(facts["task"], name, duration)
    elif category == "region":
        found.regions.append((name, duration))
    elif category == "transfer":
        found.transfers.append(facts["bytes"])


def chrome(path):
    events = json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]
    found, slices, open_until, starts = Found(), defaultdict(list), defaultdict(list), {}
    for event in events:
        thread = (event["pid"], event["tid"])
        if event["ph"] == "X" and event["cat"] != "message":
            start, end, ends = event["ts"], event["ts"] + event["dur"], open_until[thread]
            while ends and ends[-1] <= start:
                ends.pop()
            assert not ends or end <= ends[-1], "slices must nest"
            ends.append(end)
            facts = event.get("args", {})
            add_by_category(found, event["cat"], event["name"], int(event["dur"] * 1000), facts)
            found.texts.append(facts.get("fields", {}).get("note", ""))
            if event["cat"] == "task":
                slices[thread].append((start, end, facts["task"]))
                found.add_edges(f"{facts.get('ends_after', '')} {facts.get('starts_after', '')}".split(), facts["task"])
        elif event["ph"] == "C":
            found.counters[event["name"]].append(float(event["args"]["value"]))
        elif event["ph"] == "s":
            starts[event["id"]] = event

    def task_at(event):
        return [task for start, end, task in slices[event["pid"], event["tid"]] if start <= event["ts"] <= end][-1]

    for event in (event for event in events if event["ph"] == "f"):
        start = starts.pop(event["id"])
        assert start["ts"] <= event["ts"], "flows go forward in time"
        if event["cat"] == "message":
            found.messages.append((int((event["ts"] - start["ts"]) * 1000), start["args"]["bytes"] or 0))
        else:
            found.add_edges([task_at(start)], task_at(event))
    assert not starts
    return found


def rec(path):
    tool("recfix", "--check", path)
    found = Found(regions=None, transfers=None, messages=None, counters=None)
    for text in filter(str.strip, tool("recsel", path).split("\n\n")):
        record = dict(line.split(": ", 1) for line in text.splitlines())
        if "Name" in record:
            whole = ns(record["EndTime"]) - ns(record["StartTime"])
            found.add_slice(record["JobId"], record["Name"], ns(record["OwnTime"]) if "OwnTime" in record else whole)
            found.texts.append(record.get("Parameters", ""))
        found.add_edges(f"{record.get('DependsOn', '')} {record.get('EndDependencies', '')}".split(), record["JobId"])
    return found


def dot(path):
    graph = json.loads(tool("dot", "-Kosage", "-Tjson", path))
    found = Found(regions=None, transfers=None, messages=None, counters=None)
    nodes = graph.get("objects", [])
    for node in (node for node in nodes if "duration_ns" in node and node["duration_ns"]):
        (drawn,) = [step["text"] for step in node["_ldraw_"] if step["op"] == "T"]
        found.add_slice(node["name"], drawn, int(node["duration_ns"]))
        found.texts.append(node.get("tooltip", ""))
    found.edges = [(nodes[edge["tail"]]["name"], nodes[edge["head"]]["name"]) for edge in graph.get("edges", [])]
    return found


def starvz(directory):
    """The steps of StarVZ's first phase before R, which split at every comma and take columns by position."""
    lines = (directory / "paje.trace").read_text().splitlines(keepends=True)
    kept = [line for line in lines if re.match(r"%|[0-7]\b", line)]
    timed = sorted((line for line in lines if re.match(r"([89]|\d\d) ", line)), key=lambda line: ns(line.split()[1]))
    ordered, entities = directory.with_name("sorted.trace"), directory.with_name("entities.csv")
    ordered.write_text("".join(kept + timed))
    found = Found(regions=None)
    for line in tool("pj_dump", "-n", "--user-defined", f"--entity-hierarchy={entities}", ordered).splitlines():
        assert len(line.encode()) < 500
        row = [cell.strip() for cell in line.split(",")]
        if row[0] == "State" and len(row) > 8:
            assert (row[2], len(row)) == ("Worker State", 20) and re.fullmatch(r"(\d+_)?[A-Z]+\d+", row[1])
            assert row[7] not in STARPU_STATES
            found.add_slice(row[12], row[7], ns(row[4]) - ns(row[3]))
        elif row[0] == "State":
            assert row[7] in STARPU_STATES
        elif row[0] == "Variable":
            found.counters[row[1]].append(float(row[6]))
        elif row[0] == "Link":
            (found.messages if row[9].startswith("mpicom") else found.transfers).append(int(row[6].replace("NA", "0")))
    # It has a height for these two only.
    states = pandas.read_csv(entities, skipinitialspace=True).query("Nature == 'State'")
    assert set(states.Type) <= {"Worker State", "Communication Thread State"}
    header, *rows = [line.split(",") for line in tool("rec2csv", directory / "tasks.rec").replace('"', "").splitlines()]
    assert {"JobId", "SubmitOrder", "SubmitTime", "StartTime", "EndTime"} <= set(header)
    assert {len(row) for row in rows} == {len(header)}
    assert {row[header.index("JobId")] for row in rows} >= found.tasks.keys()
    handles = {word for row in rows for word in dict(zip(header, row)).get("Handles", "").split()}
    assert handles <= set(tool("recsel", "-CP", "Handle", directory / "data.rec").split())
    arrows = [line for line in (directory / "dag.dot").read_text().splitlines() if "->" in line]
    found.edges = [tuple(re.sub(r'\s|"|task_', "", line).split("->")) for line in arrows]
    return found


def of_tables(table):
    found = Found()
    for task in table("tasks").itertuples():
        found.add_slice(task.id, task.kernel, task.duration_ns)
    found.edges = [(str(edge.predecessor), str(edge.successor)) for edge in table("edges").itertuples()]
    found.regions = [(region.name, region.duration_ns) for region in table("regions").itertuples()]
    found.transfers = list(table("transfers").bytes)
    found.messages = [(m.receive_ns - m.send_ns, m.bytes) for m in table("messages").fillna(0).itertuples()]
    found.texts = [str(text) for text in table("fields").text_value]
    for sample in table("counters").itertuples():
        found.counters[sample.name].append(sample.value)
    return found


def csv_tables(path):
    return of_tables(lambda name: pandas.read_csv(path / f"{name}.csv"))


def sqlite(path):
    assert tool("sqlite3", path, "PRAGMA integrity_check") == "ok\n"

    def table(name):
        columns = tool("sqlite3", path, f"SELECT name FROM pragma_table_info('{name}')").split()
        return pandas.DataFrame(
            json.loads(tool("sqlite3", "-json", path, f"SELECT * FROM {name}") or "[]"), columns=columns
        )

    return of_tables(table)


READERS = {
    "paje": paje,
    "otf2": otf2,
    "perfetto": perfetto,
    "chrome": chrome,
    "rec": rec,
    "dot": dot,
    "csv": csv_tables,
    "sqlite": sqlite,
}
