"""What holds for any trace of the programs in tests/cuda, whether it was just recorded or is stored."""

import json

import pytest
from harness import BUILD

MS = 1_000_000
DEVICE_FINDINGS = {"launch-bound", "needless-sync", "pageable-copies", "exposed-transfers"}
FLAWS_AND_TWINS = [
    ("launch-bound", ["launch_bound"], ["launch_bound", "graph"]),
    ("needless-sync", ["needless_sync"], ["needless_sync", "async"]),
    ("pageable-copies", ["pageable_copies"], ["pageable_copies", "pinned"]),
    ("exposed-transfers", ["pageable_copies", "pinned"], ["pageable_copies", "overlapped"]),
]


def timed_part(shell, trace):
    return shell.ask("summary", trace, "--region", "timed")


def gain_ms(shell, trace, speedup):
    answer = shell.ask("predict", trace, "--region", "timed", "--speedup", speedup)
    return (answer["observed_ns"] - answer["predicted_ns"]) / MS


def named_edges(shell, trace):
    query = "select a.kernel||'>'||b.kernel from edges, tasks a, tasks b where a.id=predecessor and b.id=successor"
    return [edge for (edge,) in shell.ask("sql", trace, query)["rows"]]


def assert_diamond(shell, trace):
    summary = timed_part(shell, trace)
    (device,) = summary["gpu"]["devices"]
    assert [device[key] for key in ("streams", "kernels", "copies", "copied_bytes")] == [5, 10, 1, 4096]
    edges = set(named_edges(shell, trace))
    assert edges >= set("fork>left fork>right left>join right>join join>legacy legacy>resumed".split())
    assert not edges & {"aside>legacy", "left>right", "join>aside"} and summary["gpu"]["inferred_edges"] == 0
    assert 14 * MS <= summary["graph"]["span_ns"] <= 15.5 * MS and summary["replay_error"] < 0.05
    gains = {"right": 2, "left": 0, "aside": 0, "resumed": 0.5, "after_event": 0.5, "after_stream": 0.5}
    assert {name: gain_ms(shell, trace, f"{name}=2") for name in gains} == pytest.approx(gains, abs=0.2)


def decoded(shell, capture):
    """`capture` is the text that tests/cuda/capture.cpp writes."""
    lines = shell.call(BUILD / "tests/cuda/decode_capture", stdin=capture).stdout.splitlines()
    return sorted(map(json.loads, lines), key=lambda record: record["correlation"])


def assert_records_of_a_diamond(shell, capture):
    kernel, copy, event_record, stream_wait, blocking_stream, legacy_stream = 1, 2, 4, 5, 9, 10
    records = decoded(shell, capture)

    def column(kind, field):
        return [record[field] for record in records if record["kind"] == kind]

    assert [length / MS for length in column(kernel, "ns")] == pytest.approx([2, 3, 5, 1, 4, 2, 1, 1, 1, 1], abs=0.01)
    trunk, left, right, _, apart, legacy = column(kernel, "stream")[:6]
    assert set(column(blocking_stream, "stream")) & {trunk, left, right, apart} == {trunk, left, right}
    assert set(column(legacy_stream, "stream")) == {legacy}
    assert column(event_record, "stream") == [trunk, left, right, left]
    assert column(stream_wait, "stream") == [left, right, trunk, trunk]
    assert column(stream_wait, "object")[1:] == column(event_record, "object")[:3]
    assert (column(copy, "name"), column(copy, "bytes")) == (["Memcpy DtoH (Device -> Pageable)"], [4096])


def assert_graph_diamond(shell, trace):
    summary, edges = timed_part(shell, trace), named_edges(shell, trace)
    assert summary["tasks"] == 10 and 18 * MS <= summary["graph"]["span_ns"] <= 19.5 * MS
    assert [edges.count(edge) for edge in ("fork>left", "fork>right", "left>join", "right>join")] == [2] * 4
    assert {"before>fork", "join>fork", "join>after"} <= set(edges) and summary["gpu"]["inferred_edges"] == 0


def assert_runtime_user(shell, trace):
    summary = shell.ask("summary", trace)
    regions = {region["name"] for region in summary["regions"]}
    assert regions >= {"cudaMemsetAsync", "cudaStreamWaitEvent", "cudaStreamSynchronize", "cudaMemcpy"}
    assert summary["gpu"]["devices"][0]["memsets"] == 1
    assert summary["gpu"]["joining_stream_waits"] == 1 and summary["gpu"]["inferred_edges"] == 0
    assert summary["time"]["unknown_ns"] < 0.05 * summary["wall_ns"]


def assert_starpu_cholesky(shell, trace):
    """Of 8 by 8 tiles. Further tasks start and stop cuBLAS."""
    summary = shell.ask("summary", trace)
    counts = {kernel["name"]: kernel["count"] for kernel in summary["kernels"]}
    assert [counts[name] for name in ("POTRF", "TRSM", "SYRK", "GEMM")] == [8, 28, 28, 56] and summary["edges"] == 252
    owners = {}
    for group in shell.ask("summary", trace, "--by", "gpu_kernel")["groups"]:
        owners.setdefault(group["kernel"], []).append(group["value"] or "")
    for task, kernel in {"POTRF": "rf_", "SYRK": "syrk", "GEMM": "gemm"}.items():
        assert any(owners[task]) and all(kernel in name for name in owners[task] if name), owners


def promised_over_real_gain(shell, finding, flawed, mended):
    """It asserts that the finding is made of the one trace, and not of the other."""
    before, after = timed_part(shell, flawed), timed_part(shell, mended)
    (found,) = [own for own in before["findings"] if own["id"] == finding]
    assert {own["id"] for own in after["findings"]} & DEVICE_FINDINGS <= {"exposed-transfers"} - {finding}
    assert before["time"]["unknown_ns"] < 0.05 * before["wall_ns"]
    return found["gain_ns"] / (before["wall_ns"] - after["wall_ns"])
