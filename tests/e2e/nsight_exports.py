"""Writes the tables of `nsys export --type sqlite` that we read, with the columns of release 2024. Times are in us."""

import sqlite3

PID = 1 << 48 | 4321 << 24
TABLES = {
    "StringIds": "id value",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start end globalTid correlationId nameId",
    "CUPTI_ACTIVITY_KIND_KERNEL": "start end deviceId contextId streamId correlationId globalPid demangledName",
    "CUPTI_ACTIVITY_KIND_MEMCPY": "start end deviceId contextId streamId correlationId globalPid bytes copyKind"
    " srcKind dstKind",
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION": "start end contextId streamId correlationId globalPid syncType eventId",
    "CUPTI_ACTIVITY_KIND_CUDA_EVENT": "deviceId contextId streamId correlationId globalPid eventId",
    "NVTX_EVENTS": "start end eventType text globalTid textId",
    "SCHED_EVENTS": "start cpu isSchedIn globalTid",
}


class Export:
    def __init__(self, path):
        self.database, self.strings, self.calls = sqlite3.connect(path), 0, 0
        for table, columns in TABLES.items():
            self.database.execute(f"CREATE TABLE {table} ({', '.join(f'[{name}]' for name in columns.split())})")

    def add(self, table, *row):
        self.database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def string(self, text):
        self.strings += 1
        self.add("StringIds", self.strings, text)
        return self.strings

    def call(self, name, begin, end):
        self.calls += 1
        self.add("CUPTI_ACTIVITY_KIND_RUNTIME", begin * 1000, end * 1000, PID | 4321, self.calls, self.string(name))

    def operation(self, kind, begin, end, stream, *rest):
        self.add(f"CUPTI_ACTIVITY_KIND_{kind}", begin * 1000, end * 1000, 0, 1, stream, self.calls, PID, *rest)

    def synchronise(self, kind, stream, event=0):
        self.add("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", 0, 0, 1, stream, self.calls, PID, kind, event)

    def close(self):
        self.database.commit()
        self.database.close()


def pipeline(path):
    """A pageable copy, a kernel, and on another stream a second kernel that waits for an event of the first."""
    export = Export(path)
    export.add("NVTX_EVENTS", 0, 9_100_000, 59, "step", PID | 4321, None)
    export.add("SCHED_EVENTS", 5, 0, 1, PID | 4321)
    export.call("cudaMemcpy_v3020", 0, 2010)
    export.operation("MEMCPY", 10, 2000, 7, 1 << 24, 1, 0, 2)
    export.call("cudaLaunchKernel_v7000", 2020, 2025)
    export.operation("KERNEL", 2030, 6030, 7, export.string("fill(float*)"))
    export.call("cudaEventRecord_v3020", 2030, 2031)
    export.add("CUPTI_ACTIVITY_KIND_CUDA_EVENT", 0, 1, 7, export.calls, PID, 9)
    export.call("cudaStreamWaitEvent_v3020", 2032, 2033)
    export.synchronise(2, 8, 9)
    export.call("cudaLaunchKernel_v7000", 2040, 2045)
    export.operation("KERNEL", 6080, 9080, 8, export.string("sum(float*)"))
    export.call("cudaStreamSynchronize_v3020", 2050, 9090)
    export.synchronise(3, 8)
    export.close()
    return path
