"""The programs with a planted flaw, as examples/flaws/catalog.json lists them."""

import json
import os
import subprocess
from dataclasses import dataclass

from harness import BUILD, ROOT, Command, Settings, on_workers


@dataclass(frozen=True)
class PlantedFlaw:
    finding: str
    program: str
    runtime: str
    command: Command
    settings: Settings


def may_sample() -> bool:
    """Whether this kernel's policy allows perf_event_open. No package can change that."""
    return subprocess.run([BUILD / "tests/sampling/forbid_sampling", "probe"]).returncode == 0


def planted_flaws() -> list[PlantedFlaw]:
    flaws = []
    for entry in json.loads((ROOT / "examples/flaws/catalog.json").read_text()):
        if entry.get("sampled") and not may_sample():
            continue
        cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0))[: entry.get("cores")])
        for runtime in entry["runtimes"]:
            path = BUILD / "examples/flaws" / (entry["program"] + ("-clang" if runtime == "libomp" else ""))
            command: Command = ["taskset", "--cpu-list", cores, path] if "cores" in entry else [path]
            flaws.append(
                PlantedFlaw(
                    entry["finding"],
                    entry["program"],
                    runtime,
                    command,
                    {**on_workers(entry["workers"]), **entry.get("settings", {})},
                )
            )
    return flaws
