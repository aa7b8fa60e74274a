"""Writes the first inputs of each fuzzer into DIRECTORY/NAME: the tests' samples, and our own exports of them."""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/e2e"), str(ROOT / "bench")]

import nsight_exports  # noqa: E402
import otf2_programs  # noqa: E402
import samples  # noqa: E402
from harness import TASKSCOPE, output_of  # noqa: E402

SEPARATOR = b"\n==next file==\n"


def archive_files(archive):
    names = ["traces.otf2", "traces.def", "traces/0.def", "traces/0.evt", "traces/1.def", "traces/1.evt"]
    return [(archive / name).read_bytes() for name in names]


def seeds():
    text = {path.name: path.read_bytes() for path in samples.DIRECTORY.iterdir()}
    for name, content in text.items():
        fuzzer = {".paje": "paje", ".json": "chrome"}.get(Path(name).suffix)
        if fuzzer:
            yield fuzzer, [content]
            yield fuzzer, [gzip.compress(content, mtime=0)]
    yield "paje", [subprocess.run(["zstd", "-c"], input=text["simgrid.paje"], capture_output=True, check=True).stdout]
    yield "chrome", [text["flows.json"].decode().encode("utf-16")]
    yield "chrome", [b'[{"executor":"1","data":[{"worker":0,"level":0,"data":[{"span":[0,9],"name":"a"}]}]}]']
    rec, dot, paje = text["starpu.rec"], text["starpu.dot"], text["starpu.paje"]
    for parts in ([rec, dot, paje], [rec], [b"", dot], [b"", dot, paje]):
        yield "starpu", parts
    (profile_0, graph_0), (profile_1, graph_1) = samples.parsec_ranks()
    for parts in ([graph_0, profile_0, graph_1, profile_1], [b"", profile_0], [graph_0]):
        yield "parsec", parts
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield "otf2", archive_files(samples.write_otf2_tasks(scratch / "tasks").parent)
        yield "otf2", archive_files(samples.write_otf2_messages(scratch / "messages").parent)
        yield "nsight", [nsight_exports.pipeline(scratch / "nsight").read_bytes()]
        yield "otf2", archive_files(otf2_programs.random_job(scratch / "job", 1).parent)
        run = samples.starpu_directory(scratch / "run")
        for fuzzer, form in [
            ("paje", "paje"),
            ("chrome", "chrome"),
            ("perfetto", "perfetto"),
            ("starpu", "rec"),
            ("starpu", "dot"),
            ("otf2", "otf2"),
        ]:
            output_of([TASKSCOPE, "export", run, "--format", form, "-o", scratch / form])
            yield fuzzer, archive_files(scratch / form) if form == "otf2" else [(scratch / form).read_bytes()]


def main():
    for number, (fuzzer, parts) in enumerate(seeds()):
        directory = Path(sys.argv[1]) / fuzzer
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"seed-{number}").write_bytes(SEPARATOR.join(parts))


if __name__ == "__main__":
    main()
