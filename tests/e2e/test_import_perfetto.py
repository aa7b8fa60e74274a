"""Perfetto's format, as its own library writes it in Chromium, and field by field."""

import re
import struct
import subprocess
import zlib

import pytest

US = 1000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    encoded = b""
    for number, value in fields:
        if number in (47, 48):
            encoded += varint(number << 3 | 1) + struct.pack("<Q", value)
        elif isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            body = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(body)) + body
    return encoded


def packet(*fields):
    return message((1, message((10, 1), *fields)))


def event(time_us, kind, track, *fields):
    return packet((8, time_us * US), (11, message((9, kind), (11, track), *fields)))


def task(track, name, begin, end, *flows):
    return event(begin, 1, track, (23, name), *flows) + event(end, 2, track)


THREADS = b"".join(
    packet((60, message((1, tid), (4, message((1, 9), (2, tid), (5, f"worker {tid}")))))) for tid in (1, 2)
)
DIAMOND = (
    task(1, "split", 0, 100, (47, 11), (47, 12))
    + task(1, "left", 100, 400, (48, 11), (47, 13))
    + task(2, "right", 110, 900, (48, 12), (47, 11))
    + task(1, "merge", 910, 1000, (48, 13), (48, 11))
)


def read(shell, content, command="summary"):
    (shell.directory / "trace").write_bytes(content)
    return shell.ask(command, "trace")


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "events",
    [DIAMOND, packet((50, zlib.compress(DIAMOND))), packet((133, zstd(DIAMOND)))],
    ids=["plain", "zlib", "zstd"],
)
def test_flows_are_edges_and_their_ids_are_used_again(shell, events):
    summary = read(shell, THREADS + events)
    assert (summary["tasks"], summary["edges"], summary["graph"]["span_ns"]) == (4, 4, 980 * US)
    assert [worker["name"] for worker in summary["workers"]] == ["worker 1", "worker 2"]
    assert summary["time"]["executing_ns"] == 1280 * US and summary["time"]["dependencies_ns"] > 600 * US


def test_interned_names_defaults_clocks_and_counters(shell):
    clocks = [(1, message((1, 6), (2, 5_000_000))), (1, message((1, 64), (2, 70), (3, 1), (4, 1000)))]
    start = packet((13, 1), (6, message(*clocks)), (59, message((58, 64), (11, message((11, 1))))))
    names = (12, message((2, message((1, 4), (2, "solve")))))
    slices = packet((8, 10), names, (11, message((9, 1), (10, 4)))) + packet((8, 25), (11, message((9, 2))))
    counter = packet((60, message((1, 3), (5, 1), (2, "bytes"), (8, message((4, 1024), (5, 1))))))
    values = b"".join(packet((8, 5_100_000), (58, 6), (11, message((9, 4), (11, 3), (30, 2)))) for _ in range(2))
    summary = read(shell, THREADS + start + slices + counter + values)
    assert [(region["name"], region["total_ns"]) for region in summary["regions"]] == [("solve", 25 * US)]
    assert (summary["wall_ns"], summary["counters"][0]["last"]) == (90 * US, 4096)


def test_damage_and_other_packets_are_counted_and_the_rest_is_used(shell):
    content = THREADS + packet((11, b"\x4a\x7f")) + packet((1, b"")) + DIAMOND
    assert {anomaly["kind"]: anomaly["count"] for anomaly in read(shell, content, "check")["anomalies"]} == {
        "repaired": 1,
        "ignored": 1,
    }
    whole, cut = read(shell, content), read(shell, content[:-3])
    assert whole["tasks"] == 4 and "the kernel's events (1)" in " ".join(whole["warnings"])
    assert cut["tasks"] >= 3 and not cut["complete"]


def test_a_packet_beyond_the_limit_is_refused(shell):
    (shell.directory / "trace").write_bytes(THREADS + b"\x0a" + varint(1 << 40))
    assert "packet 3: the limit of 67,108,864 bytes" in shell.taskscope("summary", "trace").stderr


def test_chromiums_own_trace_has_its_tasks(shell):
    trace = shell.directory / "browser.pftrace"
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    tracing = ["--trace-startup=toplevel,toplevel.flow", "--trace-startup-format=proto"]
    tracing += [f"--trace-startup-file={trace}", "--trace-startup-duration=0"]
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={shell.directory}/profile"]
    shell.build("chromium", *options, *offline, *tracing, "--dump-dom", "about:blank")
    decoded = subprocess.run(["protoc", "--decode_raw"], input=trace.read_bytes(), capture_output=True).stdout
    contents, summary = shell.ask("check", trace)["contents"], shell.ask("summary", trace)
    begins = re.findall(rb"^  11 {\n(?:    .*\n)*?    9: 1\n", decoded, re.MULTILINE)
    assert contents["events of phase B"] == len(begins) > 1000
    assert summary["tasks"] > 500 and len(summary["workers"]) > 5 and summary["time"]["submission_ns"] > 0
    assert 0 < summary["graph"]["span_ns"] <= summary["wall_ns"] < 120_000_000 * US
