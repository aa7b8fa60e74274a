"""PyTorch's traces: real ones, and some that are made here with known flaws. cuda_cases.py has live recording."""

import json
import random

import pytest
from harness import BUILD, on_workers

US = 1000
EPOCH_US = 1_700_000_000_000_000


class Program:
    """A host thread and a device that keep time, in microseconds."""

    def __init__(self, tells_syncs=True):
        self.events, self.free, self.now, self.count, self.tells_syncs = [], {}, 0, 0, tells_syncs

    def slice(self, category, name, begin, length, pid=50, tid=50, **args):
        event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "args": args}
        self.events.append({**event, "ts": EPOCH_US + begin, "dur": length})

    def call(self, name, until=0):
        self.count += 1
        begin, self.now = self.now, max(self.now + 5, until)
        self.slice("cuda_runtime", name, begin, self.now - begin, correlation=self.count)

    def on_device(self, category, name, begin, length, stream, **args):
        self.slice(category, name, begin, length, 0, stream, device=0, stream=stream, correlation=self.count, **args)

    def launch(self, name, length, stream=7, not_before=0):
        self.call("cudaLaunchKernel")
        begin = max(self.now + 3, self.free.get(stream, 0) + 1, not_before)
        self.on_device("kernel", name, begin, length, stream)
        self.free[stream] = begin + length

    def copy(self, memory, length, stream=7):
        begin = max(self.now + 8, self.free.get(stream, 0) + 1)
        self.free[stream] = begin + length
        self.call("cudaMemcpyAsync", begin + length + 2 if memory == "Pageable" else 0)
        self.on_device("gpu_memcpy", f"Memcpy HtoD ({memory} -> Device)", begin, length, stream, bytes=12_000_000)

    def follow(self, stream, other):
        self.call("cudaEventRecord")
        self.call("cudaStreamWaitEvent")
        self.free[stream] = max(self.free.get(stream, 0), self.free.get(other, 0))
        if self.tells_syncs:
            recording = {"wait_on_stream": other, "wait_on_cuda_event_record_corr_id": self.count - 1}
            self.on_device("cuda_sync", "Stream Wait Event", self.now, 0, stream, **recording)

    def wait(self, stream=None):
        ends = list(self.free.values()) if stream is None else [self.free.get(stream, 0)]
        self.call("cudaDeviceSynchronize" if stream is None else "cudaStreamSynchronize", max(ends, default=0) + 2)
        if self.tells_syncs and stream is not None:
            self.on_device("cuda_sync", "Stream Sync", self.now, 0, stream)

    def work(self, length):
        self.slice("cpu_op", "prepare", self.now, length)
        self.now += length

    def save(self, path, **head):
        self.wait()
        path.write_text(json.dumps({**head, "traceEvents": self.events}))
        return path


def saved_us(shell, trace, *words):
    answer = shell.ask("predict", trace, *words)
    return (answer["observed_ns"] - answer["predicted_ns"]) / US


def test_alexnet(shell, shared):
    trace = shared / "corpus/chrome/pytorch_alexnet.json.gz"
    summary = shell.ask("summary", trace)
    gpu, first = summary["gpu"], summary["findings"][0]
    assert (summary["tasks"], gpu["understood_stream_waits"], gpu["joining_stream_waits"]) == (98, 20, 6)
    assert summary["time"]["unknown_ns"] < 0.05 * summary["wall_ns"] == 0.05 * sum(summary["time"].values())
    assert first["id"] == "slow-gpu-calls"
    assert "first CUDA call, cudaDeviceGetStreamPriorityRange, took 29.9 s" in first["text"]
    steady = shell.ask("summary", trace, "--from", first["action"].split("--from ")[1].rstrip("."))
    assert steady["replay_error"] < 0.05 and steady["tasks"] > 30 and steady["wall_ns"] < 0.01 * summary["wall_ns"]
    assert "for ampere_sgemm_32x32_sliced1x4_tn#6 to finish" in shell.taskscope("why", trace, "last").stdout
    assert shell.taskscope("diff", trace, trace).returncode == 0


def test_the_real_traces_of_streams_and_of_ranks(shell, shared):
    streams = shell.ask("summary", shared / "cases/files/public/pytorch_event_sync.json.gz")
    assert (len(streams["workers"]), streams["tasks"], streams["edges"]) == (3, 6, 4)
    job = shell.ask("summary", shared / "cases/files/public/pytorch_2ranks")
    assert [process["rank"] for process in job["processes"]] == [0, 1] and job["communication"]["collectives"] == 5
    assert any("2 of the job's 128 ranks" in warning for warning in job["warnings"])


@pytest.mark.parametrize("name, tasks, wall_us", [("gpu_time_zero", 2, 220), ("gpu_overlong_kernel", 11, 10_110)])
def test_a_time_that_the_file_contradicts_is_an_oddity(shell, shared, name, tasks, wall_us):
    summary = shell.ask("summary", shared / f"cases/files/{name}.json")
    assert (summary["tasks"], summary["wall_ns"]) == (tasks, wall_us * US) and "1 oddity" in summary["warnings"][0]


def test_nccl_is_communication_and_the_device_ends_the_run(shell, shared):
    trace = shared / "cases/files/gpu_nccl.json"
    summary = shell.ask("summary", trace)
    assert (summary["time"]["communication_ns"], summary["kernels"][0]["total_ns"]) == (900 * US, 900 * US)
    assert [saved_us(shell, trace, "--speedup", f"{name}=2") for name in ("matmul", "nccl")] == [50, 450]


def test_whole_numbers_may_have_a_point(shell, shared):
    plain, pointed = shared / "cases/files/gpu_nccl.json", shell.directory / "pointed.json"
    pointed.write_text(json.dumps(json.loads(plain.read_text(), parse_int=float)))
    assert shell.ask("summary", pointed)["time"] == shell.ask("summary", plain)["time"]


def launches(program, mended):
    for _ in range(20 if mended else 200):
        program.work(20)
        program.launch("fused" if mended else "tiny", 50 if mended else 4)


def syncs(program, mended):
    for _ in range(50):
        program.work(300)
        program.launch("step", 300)
        if not mended:
            program.wait(7)


def memory(program, mended):
    for _ in range(10):
        program.copy(*(("Pinned", 1000) if mended else ("Pageable", 3000)))
        program.launch("step", 1000)


def overlap(program, mended):
    for _ in range(10):
        program.copy("Pinned", 1000, stream=8 if mended else 7)
        program.follow(7, 8)
        program.launch("step", 1000)


@pytest.mark.parametrize("tells_syncs", [True, False])
@pytest.mark.parametrize(
    "finding, write",
    [("launch-bound", launches), ("needless-sync", syncs), ("pageable-copies", memory), ("exposed-transfers", overlap)],
)
def test_a_finding_fires_on_its_flaw_and_not_on_the_twin(shell, finding, write, tells_syncs):
    summaries = []
    for mended in (False, True):
        write(program := Program(tells_syncs), mended)
        summaries.append(shell.ask("summary", program.save(shell.directory / f"{mended}.json")))
    before, after = summaries
    (found,) = [own for own in before["findings"] if own["id"] == finding]
    assert found["gain_ns"] == pytest.approx(before["wall_ns"] - after["wall_ns"], rel=0.1)
    assert finding not in [own["id"] for own in after["findings"]]


def test_idle_time_has_its_causes_and_names_the_hosts_work(shell):
    program = Program()
    program.launch("first", 1000)
    program.wait(7)
    program.work(3000)
    program.launch("second", 1000)
    (device,) = shell.ask("summary", program.save(shell.directory / "t.json"))["gpu"]["devices"]
    causes = [device["time"][f"{cause}_ns"] for cause in ("executing", "synchronisation", "submission")]
    assert causes == pytest.approx([2000 * US, 1000 * US, 2000 * US], abs=10 * US)
    assert device["host"][0] == {"name": "prepare", "idle_ns": pytest.approx(2000 * US, abs=10 * US)}


def test_a_launch_into_a_full_queue_is_a_wait(shell):
    program = Program()
    for _ in range(3000):
        program.launch("step", 100)
        program.events[-2]["dur"] += (held := max(0, program.free[7] - 1024 * 101 - program.now))
        program.now += held
    trace = program.save(shell.directory / "t.json")
    assert saved_us(shell, trace, "--speedup", "step=2") == pytest.approx(150_000, rel=0.01)


def test_a_kernel_that_is_let_in_early_does_not_shorten_the_one_before(shell):
    program = Program()
    program.launch("primary", 2000)
    program.free[7] -= 1900
    program.launch("secondary", 2000)
    trace = program.save(shell.directory / "t.json")
    times = {kernel["name"]: kernel["total_ns"] for kernel in shell.ask("summary", trace)["kernels"]}
    assert times == {"primary": 2000 * US, "secondary": 101 * US}
    assert saved_us(shell, trace, "--speedup", "primary=2") == 1000


def test_a_late_rank_is_blamed_for_the_wait_in_nccl(shell):
    (job := shell.directory / "job").mkdir()
    for rank in (0, 1):
        program = Program()
        for step in range(5):
            program.launch("forward", 1000 + 3000 * rank)
            program.launch("ncclDevKernel_AllReduce_Sum_f32", 4600 * (step + 1) - program.free[7] - 1)
        program.save(job / f"{rank}.json", distributedInfo={"rank": rank, "world_size": 2})
    summary = shell.ask("summary", job)
    assert summary["communication"]["collectives"] == 5 and summary["findings"][0]["gain_ns"] > 5000 * US
    assert saved_us(shell, job, "--speedup", "forward=2") == pytest.approx(10_000, rel=0.02)
    (job / "again.json").write_text((job / "1.json").read_text())
    assert "a second trace of rank 1" in shell.taskscope("summary", job).stderr


def random_program(seed, speed):
    chance, program = random.Random(seed), Program()
    for _ in range(120):
        stream, other, length = chance.randrange(7, 10), chance.randrange(7, 10), 20 * chance.randrange(1, 30)
        actions = [
            lambda: program.launch("fast", length // speed, stream),
            lambda: program.launch("other", length, stream),
            lambda: program.follow(stream, other),
            lambda: program.wait(stream),
            lambda: program.work(length // 4),
        ]
        chance.choices(actions, [4, 4, 2, 1, 2])[0]()
    return program


@pytest.mark.parametrize("seed", range(8))
def test_any_programs_causes_add_up_and_a_faster_kernel_gains_what_was_predicted(shell, seed):
    before, after = (random_program(seed, speed).save(shell.directory / f"{speed}.json") for speed in (1, 4))
    summary = shell.ask("summary", before)
    assert sum(summary["time"].values()) == summary["wall_ns"] and summary["time"]["unknown_ns"] == 0
    predicted_ns = shell.ask("predict", before, "--speedup", "fast=4")["predicted_ns"]
    assert predicted_ns == pytest.approx(shell.ask("summary", after)["wall_ns"], rel=0.01)


def test_starpus_tasks_own_the_kernels_that_they_launch(shell):
    run = shell.record(BUILD / "tests/starpu/kernel_owners", **on_workers(2))
    regions = {region["name"]: region["count"] for region in run.summary["regions"]}
    assert (run.summary["tasks"], regions["prologue"], regions["multiply"]) == (6, 6, 6)
    (group,) = shell.ask("summary", run.trace, "--by", "gpu_kernel")["groups"]
    assert "multiply" in json.dumps(group) and group["count"] == 6
