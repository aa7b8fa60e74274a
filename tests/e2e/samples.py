"""Small foreign traces with known contents. Those that are text lie in tests/samples; the others are written here."""

import shutil
import struct
from pathlib import Path

import otf2
from otf2.enums import CollectiveOp, GroupType, Paradigm, RegionRole

DIRECTORY = Path(__file__).resolve().parents[1] / "samples"
STARPU_NAMES = {"paje.trace": "starpu.paje", "tasks.rec": "starpu.rec", "dag.dot": "starpu.dot"}


def starpu_directory(directory, names=STARPU_NAMES):
    directory.mkdir()
    for name in names:
        shutil.copy(DIRECTORY / STARPU_NAMES[name], directory / name)
    return directory


BLOCK = 512
TASK_PAYLOAD = "dc_key{uint64_t};priority{int32_t};trc{int32_t};k{int32_t};alpha{float}"
MESSAGE_PAYLOAD = "src{int32_t};dst{int32_t};tid{uint64_t};msg_size{int32_t}"
KEYWORDS = [("N/A", "", 0), ("PARSEC RUNTIME::RELEASE_DEPS", "", 0), ("lu::GETRF", TASK_PAYLOAD, 24)]
KEYWORDS += [("MPI_DATA_PLD_SND", MESSAGE_PAYLOAD, 20), ("MPI_DATA_PLD_RCV", MESSAGE_PAYLOAD, 20)]


def parsec_profile(rank, streams):
    """`streams` maps a thread's name to its intervals: keyword, id, begin, end, and the payload of the end."""
    blocks = [b""]

    def chain(kind, records):
        groups = [[]]
        for record in records:
            if 25 + sum(map(len, groups[-1])) + len(record) > BLOCK:
                groups.append([])
            groups[-1].append(record)
        first = len(blocks) * BLOCK
        for group in groups:
            here = len(blocks) * BLOCK
            following = -1 if group is groups[-1] else here + BLOCK
            blocks.append(struct.pack("<qqqB", here, following, len(group), kind) + b"".join(group))
        return first

    def stream(name, intervals):
        events = []
        for keyword, number, begin, end, payload in intervals:
            events.append(struct.pack("<HHIQQ", 2 * keyword, 0, 1, number, begin))
            if end is not None:
                events.append(struct.pack("<HHIQQ", 2 * keyword + 1, len(payload) > 0, 1, number, end) + payload)
        return struct.pack("<qQ128sqi", 0, len(events), name.encode(), chain(1, events), 0)

    def keyword(name, convertor, size):
        fixed = struct.pack("<64s128sii", name.encode(), b"fill:#00AA11", len(convertor), size)
        return fixed + convertor.encode() + bytes(3)

    keywords = chain(2, [keyword(*entry) for entry in KEYWORDS])
    infos = chain(4, [struct.pack("<ii", 8, 5) + b"hostnamenode7" + bytes(3)])
    threads = chain(3, [stream(*entry) for entry in streams.items()])
    blocks[0] = struct.pack(
        "<q32sqi128siqi4xqiiq",
        *(0, b"#PARSEC BINARY PROFILE \x0c", 0x0123456789ABCDEF, BLOCK, b"lu"),
        *(len(KEYWORDS), keywords, 1, infos, rank, len(streams), threads),
    )
    return b"".join(block.ljust(BLOCK, b"\0") for block in blocks)


def parsec_ranks():
    """A profile and a graph for each rank. Tasks 0 to 11 are a chain, and only the last runs on rank 1."""

    def task(k, begin, end, code=0):
        return 2, k, begin, end, struct.pack("<Qiiif", k, 100 - k, code, k, 0.5)

    def graph(nodes, edges):
        lines = [f'GETRF_1_{k} -> GETRF_1_{k + 1} [label="A=>A"]' for k in edges]
        lines += [f'GETRF_1_{k} [label="<0/0> GETRF",tooltip="tpid=1:tcid=0:tcname=GETRF:tid={k}"];' for k in nodes]
        return "\n".join(["digraph G {", *lines, "}\n"]).encode()

    worker = "PaRSEC Thread 0 of VP 0 Bound on 0x1"
    message = struct.pack("<iiQi", 0, 1, 10, 800)
    chain = [task(k, 1000 * k, 1000 * k + 900) for k in range(11)] + [(1, 0, 10_900, 10_950, b"")]
    retried = [task(11, 13_000, 13_100, -1), task(11, 13_500, 14_000)]
    first = parsec_profile(0, {"Comm thread": [(3, 0, 11_000, 11_500, message)], worker: chain})
    second = parsec_profile(1, {worker: retried, "Comm thread": [(4, 0, 11_200, 12_000, message)]})
    return (first, graph(range(11), range(11))), (second, graph([11], [10]))


def write_otf2_tasks(directory):
    """As Score-P records them: task 1 creates task 2 and waits while another thread runs it; task 3 never ends."""
    with otf2.writer.open(str(directory), timer_resolution=1_000_000) as archive:
        define = archive.definitions
        process = define.location_group("Process", system_tree_parent=define.system_tree_node("node7"))
        places = [define.location(f"OMP thread {number}", group=process) for number in range(2)]
        first, second = (archive.event_writer_from_location(place) for place in places)
        define.group("", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.OPENMP, members=places)
        team = define.comm("team", define.group("", GroupType.COMM_GROUP, Paradigm.OPENMP, members=places))
        main = define.region("main")
        body = define.region(
            "!$omp task @fib.c:7", region_role=RegionRole.TASK, source_file="/a/fib.c", begin_line_number=7
        )
        wait = define.region("!$omp taskwait", region_role=RegionRole.TASK_WAIT)
        cycles = define.metric("cycles", unit="#")
        first.enter(0, main)
        first.thread_task_create(1, team, 0, 1)
        first.thread_task_switch(10, team, 0, 1)
        first.enter(10, body)
        first.thread_task_create(12, team, 0, 2)
        first.enter(15, wait)
        first.leave(40, wait)
        first.leave(45, body)
        first.thread_task_complete(45, team, 0, 1)
        first.thread_task_switch(46, team, 0, 0)
        first.thread_task_create(47, team, 0, 3)
        first.metric(48, cycles, 1234)
        first.leave(60, main)
        second.thread_task_switch(20, team, 0, 2)
        second.enter(20, body)
        second.leave(38, body)
        second.thread_task_complete(38, team, 0, 2)
        second.thread_task_switch(50, team, 0, 3)
        second.enter(50, body)
    return directory / "traces.otf2"


def write_otf2_messages(directory):
    """Rank 1 waits 30 us for rank 0, on a communicator that numbers them the other way round."""
    with otf2.writer.open(str(directory), timer_resolution=1_000_000) as archive:
        define = archive.definitions
        node = define.system_tree_node("node7")
        groups = [define.location_group(f"MPI Rank {rank}", system_tree_parent=node) for rank in range(2)]
        places = [define.location("Master thread", group=group) for group in groups]
        sender, receiver = (archive.event_writer_from_location(place) for place in places)
        define.group("", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=places)
        mirror = define.comm("mirror", define.group("", GroupType.COMM_GROUP, Paradigm.MPI, members=places[::-1]))
        main, send, post, wait, barrier = map(
            define.region, ["main", "MPI_Send", "MPI_Irecv", "MPI_Wait", "MPI_Barrier"]
        )
        for rank in (sender, receiver):
            rank.enter(0, main)
        sender.enter(40, send)
        sender.mpi_send(40, 0, mirror, 5, 64)
        sender.leave(42, send)
        receiver.enter(5, post)
        receiver.mpi_irecv_request(5, 77)
        receiver.leave(6, post)
        receiver.enter(10, wait)
        receiver.mpi_irecv(43, 1, mirror, 5, 64, 77)
        receiver.leave(43, wait)
        for rank in (sender, receiver):
            rank.enter(50, barrier)
            rank.mpi_collective_begin(50)
            rank.mpi_collective_end(51, CollectiveOp.BARRIER, mirror, 0xFFFFFFFF, 0, 0)
            rank.leave(51, barrier)
        sender.leave(60, main)
        receiver.leave(55, send)
    return directory / "traces.otf2"
