"""Writes OTF2 archives as Score-P does. Times are in microseconds."""

import random
from contextlib import contextmanager

import otf2
from otf2.enums import CollectiveOp, GroupType, Paradigm, RegionRole

NO_ROOT = 2**32 - 1


class Job:
    def __init__(self, archive, ranks, threads):
        self.define = define = archive.definitions
        node = define.system_tree_node("node")
        groups = [define.location_group(f"rank {rank}", system_tree_parent=node) for rank in range(ranks)]
        places = [[define.location(f"thread {n}", group=group) for n in range(threads)] for group in groups]
        self.writers = [[archive.event_writer_from_location(place) for place in own] for own in places]
        self.threads = self.writers[0]
        define.group("threads", GroupType.COMM_LOCATIONS, Paradigm.OPENMP, members=sum(places, []))
        self.teams = [self.communicator(f"team {i}", Paradigm.OPENMP, own) for i, own in enumerate(places)]
        if ranks > 1:
            masters = [own[0] for own in places]
            define.group("ranks", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=masters)
            self.world = self.communicator("world", Paradigm.MPI, masters)

    def communicator(self, name, paradigm, members):
        return self.define.comm(name, self.define.group(name, GroupType.COMM_GROUP, paradigm, members=members))

    @contextmanager
    def region(self, thread, name, begin, end, role=RegionRole.FUNCTION):
        paradigm = Paradigm.OPENMP if "omp" in name else Paradigm.MPI if "MPI" in name else Paradigm.USER
        region = self.define.region(name, region_role=role, paradigm=paradigm)
        thread.enter(begin, region)
        yield
        thread.leave(end, region)

    def call(self, *words):
        with self.region(*words):
            pass

    def parallel(self, begin, end, member, rank=0):
        """`member(number, thread)` writes what each does, and returns when it reaches the last barrier."""
        threads = self.writers[rank]
        threads[0].thread_fork(begin, Paradigm.OPENMP, len(threads))
        for number, thread in enumerate(threads):
            thread.thread_team_begin(begin + 1, self.teams[rank])
            with self.region(thread, "!$omp parallel @a.c:1", begin + 1, end - 1, RegionRole.PARALLEL):
                done = member(number, thread)
                if done is not None:
                    self.call(thread, "!$omp implicit barrier @a.c:9", done, end - 2, RegionRole.IMPLICIT_BARRIER)
            thread.thread_team_end(end - 1, self.teams[rank])
        threads[0].thread_join(end, Paradigm.OPENMP)

    def loop(self, thread, line, begin, done, end):
        with self.region(thread, f"!$omp for @a.c:{line}", begin, end, RegionRole.LOOP):
            self.call(thread, f"!$omp implicit barrier @a.c:{line}", done, end, RegionRole.IMPLICIT_BARRIER)

    def collective(self, rank, name, operation, begin, end, root=NO_ROOT):
        thread = self.writers[rank][0]
        with self.region(thread, name, begin, end):
            thread.mpi_collective_begin(begin)
            thread.mpi_collective_end(end, operation, self.world, root, 8, 8)

    def message(self, sender, receiver, sent, posted, received):
        with self.region(self.writers[sender][0], "MPI_Send", sent, sent + 2):
            self.writers[sender][0].mpi_send(sent + 1, receiver, self.world, 5, 64)
        with self.region(self.writers[receiver][0], "MPI_Recv", posted, received):
            self.writers[receiver][0].mpi_recv(received, sender, self.world, 5, 64)


@contextmanager
def job(directory, ranks=1, threads=1):
    with otf2.writer.open(str(directory), timer_resolution=1_000_000) as archive:
        yield Job(archive, ranks, threads)


def random_job(directory, seed):
    """Ranks that take turns at loops, messages and collectives."""
    draw = random.Random(seed)
    ranks, threads = draw.randint(2, 4), draw.randint(1, 3)
    with job(directory, ranks, threads) as run:
        now = [10] * ranks
        for rank in range(ranks):
            run.call(run.writers[rank][0], "MPI_Init", 0, 10)
        for step in ["loop", *draw.choices(["loop", "message", "allreduce", "bcast"], k=20), "allreduce"]:
            now = [time + draw.randint(3, 500) for time in now]
            if step == "loop":
                for rank, begin in enumerate(now):
                    done = [begin + draw.randint(10, 3000) for _ in range(threads)]
                    now[rank] = max(done) + 10
                    run.parallel(begin, now[rank], lambda number, thread: done[number], rank)
            elif step == "message":
                sender, receiver = draw.sample(range(ranks), 2)
                received = max(now[sender], now[receiver]) + draw.randint(3, 30)
                run.message(sender, receiver, now[sender], now[receiver], received)
                now[receiver] = received
            else:
                ends = [(max(now) if step == "allreduce" else max(now[0], own)) + draw.randint(3, 30) for own in now]
                operation, root = (CollectiveOp.BCAST, 0) if step == "bcast" else (CollectiveOp.ALLREDUCE, NO_ROOT)
                for rank in range(ranks):
                    run.collective(rank, f"MPI_{step.title()}", operation, now[rank], ends[rank], root)
                now = ends
    return directory / "traces.otf2"
