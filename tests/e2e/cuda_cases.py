"""Live recording of CUDA programs; scripts/cuda runs it. With TASKSCOPE_GPU=1 the driver and CUPTI are the real ones,
and otherwise the stand-ins of tests/cuda."""

import ctypes
import json
import os
import shutil
import statistics
from pathlib import Path

import gpu_truths as truths
import pytest
from gpu_truths import MS, gain_ms
from harness import BUILD, ROOT, STARPU_EXAMPLES, TASKSCOPE

RELEASES = sorted(path.parent for path in (BUILD / "tests/cuda").glob("release*/libraries.txt"))
ON_GPU = os.environ.get("TASKSCOPE_GPU") == "1"
only_on_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
only_stand_in = pytest.mark.skipif(ON_GPU, reason="needs a machine without a GPU")


def real_cupti(release):
    libraries = Path((release / "libraries.txt").read_text())
    return next(path for place in (".", "../extras/CUPTI/lib64") for path in (libraries / place).glob("libcupti.so"))


def settings_for(release):
    if ON_GPU:
        return {"TASKSCOPE_CUPTI": real_cupti(release), "CUDA_MODULE_LOADING": "EAGER"}
    return {"LD_LIBRARY_PATH": release / "stand-ins", "TASKSCOPE_CUPTI": release / "stand-ins/libcupti.so"}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def record(shell, *words, release=RELEASES[-1], **settings):
    return shell.record_unchanged(release / "programs", *words, **{**settings_for(release), **settings})


def timed(shell, *words, **options):
    """The trace of the calmest of three runs, and the summary of its timed part."""
    traces = [record(shell, *words, **options).trace for _ in range(3)]
    return min(((trace, truths.timed_part(shell, trace)) for trace in traces), key=lambda pair: pair[1]["wall_ns"])


def test_events_the_legacy_stream_and_the_hosts_waits_are_edges(shell, release):
    truths.assert_diamond(shell, timed(shell, "diamond", release=release)[0])


def test_cuptis_own_records_can_be_captured_and_decoded(shell, release):
    settings = {**settings_for(release), "CUDA_INJECTION64_PATH": release / "stand-ins/libcapture.so"}
    done = shell.call(release / "programs", "diamond", LD_PRELOAD=settings["TASKSCOPE_CUPTI"], **settings)
    truths.assert_records_of_a_diamond(shell, done.stderr)


@pytest.mark.parametrize("in_order", [0, 1])
def test_polling_is_waiting_and_leaves_few_records(shell, in_order):
    trace, summary = timed(shell, "diamond", "polling", STAND_IN_IN_ORDER=in_order)
    assert gain_ms(shell, trace, "after_event=2") == pytest.approx(0.5, abs=0.2)
    counts = {region["name"]: region["count"] for region in summary["regions"]}
    assert not in_order or counts["cuStreamQuery"] + counts["Query, repeated"] < 20


@only_stand_in
def test_the_runtimes_calls_serve_as_the_drivers_do(shell, release):
    summary = record(shell, "needless_sync", release=release, STAND_IN_RUNTIME=1).summary
    counts = {region["name"]: region["count"] for region in summary["regions"]}
    assert (counts["cudaLaunchKernel"], counts["cuDevicePrimaryCtxRetain"]) == (100, 1)
    assert summary["findings"][0]["id"] == "needless-sync"


def test_a_graphs_edges_pass_through_its_empty_nodes(shell, release):
    truths.assert_graph_diamond(shell, timed(shell, "graph_diamond", release=release)[0])


@pytest.mark.parametrize("finding, flawed, mended", truths.FLAWS_AND_TWINS)
def test_a_finding_fires_on_its_flaw_and_not_on_the_twin(shell, finding, flawed, mended):
    share = truths.promised_over_real_gain(shell, finding, timed(shell, *flawed)[0], timed(shell, *mended)[0])
    assert share == pytest.approx(1, abs=0.5 if ON_GPU else 0.3)


def test_a_wait_for_a_result_is_not_needless_but_is_the_cause(shell):
    _, summary = timed(shell, "needless_sync", "reading")
    assert summary["findings"] == [] and summary["time"]["synchronisation_ns"] > 0.35 * summary["wall_ns"]


def test_kernels_are_demangled_and_ranges_are_regions(shell):
    assert record(shell, "launch_bound").summary["kernels"][0]["name"] == "tiny(unsigned long)"
    regions = {region["name"]: region for region in record(shell, "needless_sync").summary["regions"]}
    assert [regions[name]["count"] for name in ("timed", "prepare", "cuLaunchKernel")] == [1, 100, 100]
    assert "cuCtxSetCurrent" not in regions and regions["prepare"]["min_ns"] > 0.39 * MS


def test_one_device_waits_for_another(shell):
    count = ctypes.c_int(2)
    if ON_GPU and (driver := ctypes.CDLL("libcuda.so.1")).cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    if count.value < 2:
        pytest.skip("needs two GPUs")
    _, summary = timed(shell, "two_devices")
    first, second = summary["gpu"]["devices"]
    assert (first["kernels"], second["kernels"], second["memsets"]) == (1, 1, 1)
    assert second["time"]["dependencies_ns"] == pytest.approx(5 * MS, rel=0.1)


def test_threads_that_take_turns_wait_for_one_another(shell):
    trace, summary = timed(shell, "turns")
    assert summary["tasks"] == 48 and gain_ms(shell, trace, "backward=2") == pytest.approx(12, rel=0.15)


@pytest.mark.parametrize(
    "variant, settings, tasks, cause",
    [
        ("subscribes-early", {}, 0, "uses CUPTI itself"),
        ("subscribes-late", {}, 8, "took CUPTI over"),
        ("", {"TASKSCOPE_CUPTI": "absent.so"}, 0, "CUPTI was not found"),
        ("", {"CUDA_INJECTION64_PATH": "another.so"}, 0, "names another tool"),
        pytest.param("", {"STAND_IN_VERSION": 140000}, 0, "is none of CUDA 12.4", marks=only_stand_in),
        pytest.param("", {"STAND_IN_DROPPED": 3}, 16, "3 records of the GPU were dropped", marks=only_stand_in),
    ],
)
def test_the_program_is_unharmed_and_the_summary_says_what_is_unseen(shell, variant, settings, tasks, cause):
    summary = record(shell, "ending", variant, **settings).summary
    assert summary["tasks"] == tasks and any(cause in warning for warning in summary["warnings"])
    assert tasks == 0 or summary["graph"]["span_ns"] is None


def test_records_that_were_never_delivered_are_said_to_be_missing(shell):
    summary = shell.record(RELEASES[-1] / "programs", "ending", "vanishes", **settings_for(RELEASES[-1])).summary
    assert any("GPU's last records" in warning for warning in summary["warnings"])


def test_it_can_be_switched_off(shell):
    release = RELEASES[-1]
    shell.taskscope("run", "--no-cuda", "-o", "t", "--", release / "programs", "diamond", **settings_for(release))
    assert shell.ask("summary", "t")["gpu"] is None


def test_doctor_finds_the_gpus(shell):
    text = shell.taskscope("doctor", RELEASES[-1] / "programs", **settings_for(RELEASES[-1])).stdout
    assert "can be observed, through version" in text and "uses CUDA" in text


@only_stand_in
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_without_a_driver_the_real_runtime_behaves_as_untraced(shell, release, linking):
    run = shell.record_unchanged(release / linking)
    assert run.stdout == "cudaErrorInsufficientDriver\n"
    assert any("no CUDA driver" in warning for warning in run.summary["warnings"])
    assert " ".join(shell.taskscope("doctor", release / linking).stdout.split()).count("no CUDA driver") == 2


@only_stand_in
def test_the_real_cupti_does_no_harm_with_a_driver_that_it_cannot_use(shell, release):
    run = record(shell, "diamond", release=release, TASKSCOPE_CUPTI=real_cupti(release), STAND_IN_OLD_DRIVER=1)
    cause = "newer than the driver" if release == RELEASES[-1] else "CUPTI answered CUPTI_ERROR"
    assert any(cause in warning for warning in run.summary["warnings"])


@only_on_gpu
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_either_runtime_is_seen(shell, release, linking):
    run = shell.record_unchanged(release / linking, **settings_for(release))
    truths.assert_runtime_user(shell, run.trace)


@only_on_gpu
def test_a_training_step_has_the_kernels_that_pytorchs_profiler_sees(shell):
    if shell.call("python3", "-c", "import torch; assert torch.cuda.is_available()").returncode != 0:
        pytest.skip("needs PyTorch with CUDA")
    script = ROOT / "tests/cuda/training.py"
    shell.build("python3", script, "profile.json")
    events = json.loads((shell.directory / "profile.json").read_text())["traceEvents"]
    theirs = [event["dur"] * 1000 for event in events if event.get("cat") == "kernel"]
    run = shell.record("python3", script)
    (device,) = shell.ask("summary", run.trace, "--region", "steps")["gpu"]["devices"]
    assert device["kernels"] == len(theirs) and device["time"]["executing_ns"] == pytest.approx(sum(theirs), rel=0.15)
    assert run.summary["time"]["unknown_ns"] < 0.05 * run.summary["wall_ns"]


@only_on_gpu
def test_starpus_tasks_own_their_kernels(shell):
    program = shutil.which("cholesky_implicit") or STARPU_EXAMPLES / "cholesky_implicit"
    if "libcublas" not in shell.call("ldd", program).stdout:
        pytest.skip("needs StarPU's cholesky_implicit, built with CUDA, in PATH")
    run = shell.record(program, "-size", 7680, "-nblocks", 8, STARPU_NCUDA=1, STARPU_SCHED="dmdas")
    truths.assert_starpu_cholesky(shell, run.trace)


@only_on_gpu
def test_the_cost_of_a_launch_is_printed(shell, capsys):
    """It is a benchmark, so it asserts only that all launches were seen."""
    command, settings = [RELEASES[-1] / "programs", "launch_bound"], settings_for(RELEASES[-1])
    tracers = {"none": [], "taskscope": [TASKSCOPE, "run", "-q", "--"]}
    if shutil.which("nsys"):
        tracers["Nsight Systems"] = ["nsys", "profile", "-t", "cuda", "-s", "none", "-f", "true", "-o", "peer"]
    times = {name: [] for name in tracers}
    for name, words in list(tracers.items()) * 7:
        output = shell.call(*words, *command, **settings)
        times[name] += [int(line) for line in (output.stderr + output.stdout).splitlines() if line.isdigit()]
    with capsys.disabled():
        print({name: f"{statistics.median(each)} ns a launch" for name, each in times.items()})
    assert shell.ask("summary")["tasks"] == 5000
