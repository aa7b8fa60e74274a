"""What the benchmarks share: running programs, traced or not, and printing tables."""

import json
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TASKSCOPE_BUILD", ROOT / "build"))
TASKSCOPE = BUILD / "bin" / "taskscope"
STARPU_EXAMPLES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "starpu/examples")

Command = Sequence[str | Path | int | float]
Settings = Mapping[str, str | int]


def output_of(command: Command, settings: Settings | None = None, cwd: Path | None = None) -> str:
    environment = {**os.environ, "STARPU_SILENT": "1", **{name: str(value) for name, value in (settings or {}).items()}}
    done = subprocess.run([str(word) for word in command], env=environment, cwd=cwd, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


@contextmanager
def scratch() -> Iterator[Path]:
    directory = Path(tempfile.mkdtemp(prefix="taskscope-bench-"))
    try:
        yield directory
    finally:
        shutil.rmtree(directory)


def record(trace: Path, command: Command, settings: Settings | None = None, options: Sequence[str] = ()) -> str:
    return output_of([TASKSCOPE, "run", "-q", *options, "-o", trace, "--", *command], settings)


def ask(command: str, *arguments: str | Path | int, settings: Settings | None = None) -> Any:
    return json.loads(output_of([TASKSCOPE, command, "--json", *arguments], settings))


def summary_of(command: Command, settings: Settings) -> Any:
    with scratch() as directory:
        record(directory / "trace", command, settings)
        return ask("summary", directory / "trace")


def on_workers(count: int) -> dict[str, str | int]:
    """Idle workers give up their core, so that sleeping tasks can stand in for more cores than the machine has."""
    return {
        "OMP_NUM_THREADS": count,
        "OMP_WAIT_POLICY": "passive",
        "STARPU_NCPU": count,
        "STARPU_NOPENCL": 0,
        "STARPU_WORKERS_NOBIND": 1,
        "OPENBLAS_NUM_THREADS": 1,
    }


def interleaved(rounds: int, contenders: Mapping[str, Callable[[], Sequence[float]]]) -> dict[str, list[float]]:
    """The median of each figure of each contender. They take turns, so that a drift of the machine hits all alike."""
    samples: dict[str, list[Sequence[float]]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    return {name: [statistics.median(column) for column in zip(*rows)] for name, rows in samples.items()}


def print_row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print_row(cells)
