"""How fast, and in how much memory, large foreign traces are summarised, beside programs that only parse them."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import ROOT, TASKSCOPE, Command, ask, interleaved, print_table, scratch

FILE_BYTES = 110_000_000
WORKERS = 16
KERNELS = ["gemm", "syrk", "trsm", "potrf"]

# Each piece of text, with the number of tasks and regions in it.
Pieces = Iterator[tuple[str, int]]


def paje_header(sample: str) -> str:
    """The event and type definitions of one of the tests' samples."""
    text = (ROOT / "tests/samples" / sample).read_text()
    return text[: text.index("# The run")]


def starpu_paje(chance: random.Random) -> Pieces:
    """As starpu_fxt_tool writes it: about 30 lines for each task."""
    details = "".join(f"% {name} string\n" for name in "Size Params Footprint Tag SubmitOrder X Y NumaNodes".split())
    header = paje_header("starpu.paje").replace("% Iteration string\n", "% Iteration string\n" + details)
    yield header + "7 0 p P 0 program\n7 0 mn0 Mn p MEMNODE0\n7 0 sched Sc p scheduler\n", 0
    for worker in range(WORKERS):
        yield f"7 0 t{worker} T mn0 T{worker}\n7 0 w{worker} W t{worker} CPU{worker}\n", 0
    now, job = 100.0, 0
    while True:
        job += 1
        on, kernel = f"w{job % WORKERS}\tWS", chance.choice(KERNELS)
        lines = [("10", f'{on}\t"{state}"') for state in ("P", "Sc", "B", "B", "Fi", "B", "B", "B")]
        lines += [("13", f"sched\t{name}\t{chance.randrange(200)}.000000") for name in ("nready", "nsubmitted") * 2]
        lines += [("9", f"{event}\tp\t{job}") for event in ("pu", "po")]
        data = f'110592\t"M96x96x4_M96x96x4_M96x96x4"\t7fb79c97\t{job:016x}\t{job}\t0\t0\t"-1_-1_-1"'
        lines += [("10", f'{on}\t"{kernel}"'), ("20", f'{on}\t"{kernel}"\t{job}\t0.001769\t{job // 1000}\t{data}')]
        lines += [("10", f'{on}\t"{state}"') for state in ("B", "Po", "B")]
        lines += [("11", f"{on}\tSc"), ("12", on)] * 3
        text = ""
        for number, rest in lines:
            now += chance.randrange(500, 3000) / 1e6
            text += f"{number}\t{now:.9f}\t{rest}\n"
        yield text, 15


def simgrid_paje(chance: random.Random) -> Pieces:
    """Ranks that compute and pass messages round a ring."""
    yield paje_header("simgrid.paje"), 0
    for index in range(WORKERS):
        yield f'6 0 r{index} 1 0 "rank-{index}"\n', 0
    now, key = 0.0, 0
    while True:
        key += 1
        rank, peer = f"r{key % WORKERS}", f"r{(key + 1) % WORKERS}"
        lines = [("12", f"2 {rank} 5"), ("13", f"2 {rank}"), ("12", f"2 {rank} 6"), ("15", f"3 0 PTP {rank} {key}")]
        lines += [("13", f"2 {rank}"), ("12", f"2 {peer} 7"), ("16", f"3 0 PTP {peer} {key}"), ("13", f"2 {peer}")]
        text = ""
        for number, rest in lines:
            now += chance.randrange(1, 300) / 1e6
            text += f"{number} {now:.6f} {rest}\n"
        yield text, 3


def chrome_slices(chance: random.Random) -> Pieces:
    """Nested complete events, with the members that a browser gives them."""
    yield '{"traceEvents":[{}', 0
    now = 9_632_410_711
    while True:
        thread, length = chance.randrange(WORKERS), chance.randrange(20, 900)
        text = ""
        for depth, name in enumerate(["RunTask", "FunctionCall", f"Layout{chance.randrange(40)}"]):
            arguments = '{"src_file":"../../base/task/sequence.cc","src_func":"PostTask"}' if depth == 0 else "{}"
            text += (
                f',\n{{"args":{arguments},"cat":"toplevel","dur":{length - 2 * depth},"name":"{name}","ph":"X",'
                f'"pid":6543,"tdur":{length},"tid":{thread},"ts":{now + depth},"tts":{now % 999_983}}}'
            )
        now += length
        yield text, 3


def chrome_tasks(chance: random.Random) -> Pieces:
    """Tasks, each with a flow from the one before it: the summary then also builds and replays a graph."""
    yield '{"traceEvents":[{}', 0
    now, task = 1_744_403_504_658_669, 0
    while True:
        task += 1
        length, here = chance.randrange(20, 900), f'"pid":1,"tid":{task % WORKERS}'
        flow = f',\n{{"name":"dependency","cat":"flow",{here},'
        text = f',\n{{"name":"{chance.choice(KERNELS)}","cat":"cpu","ph":"X",{here},"ts":{now}.250,"dur":{length}.500}}'
        text += f'{flow}"ph":"f","bp":"e","id":{task - 1},"ts":{now + 1}.000}}' if task > 1 else ""
        text += f'{flow}"ph":"s","id":{task},"ts":{now + length}.000}}'
        now += length + 2
        yield text, 1


# pj_dump prints all that it read, unless it is told to be quiet.
PJ_DUMP = ["pj_dump", "pj_dump --quiet"]
CASES: list[tuple[str, Callable[[random.Random], Pieces], str, list[str]]] = [
    ("Paje, StarPU", starpu_paje, "", PJ_DUMP),
    ("Paje, SimGrid", simgrid_paje, "", PJ_DUMP),
    ("Chrome JSON, slices", chrome_slices, "]}", ["jq empty"]),
    ("Chrome JSON, tasks and flows", chrome_tasks, "]}", ["jq empty"]),
]


def write_trace(path: Path, pieces: Pieces, ending: str) -> int:
    intervals = size = 0
    with path.open("w") as file:
        while size < FILE_BYTES:
            text, count = next(pieces)
            size += file.write(text)
            intervals += count
        file.write(ending)
    return intervals


def measure(command: Command) -> list[float]:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024]


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    rows = []
    for name, make, ending, peers in CASES:
        with scratch() as directory:
            trace = directory / "trace"
            written = write_trace(trace, make(random.Random(1)), ending)
            summary = ask("summary", trace)
            read = summary["tasks"] + sum(region["count"] for region in summary["regions"])
            if read != written:
                raise SystemExit(f"{name}: {written} intervals were written, and {read} read")
            contenders = {peer: partial(measure, [*peer.split(), trace]) for peer in peers}
            results = interleaved(rounds, {"ours": partial(measure, [TASKSCOPE, "summary", trace]), **contenders})
            wall, cpu, peak = results["ours"]
            size = trace.stat().st_size
            for peer in peers:
                peer_wall, peer_cpu, peer_peak = results[peer]
                rows.append(
                    [name, f"{size / 1e6:.0f}", f"{wall:.2f}", f"{cpu:.2f}", f"`{peer}`", f"{peer_wall / wall:.1f}"]
                    + [f"{peer_cpu / cpu:.1f}", f"{peak / size:.2f}", f"{peer_peak / size:.1f}"]
                )
    print_table(
        "The whole summary of a foreign trace, against a peer that only reads it",
        ["Trace", "MB", "Seconds", "CPU seconds", "Peer", "Times as fast", "In CPU time", "Memory / file", "Peer's"],
        rows,
    )


if __name__ == "__main__":
    main()
