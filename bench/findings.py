"""Each finding's predicted gain, beside the gain measured by running the mended twin."""

import statistics

from flaws import planted_flaws
from harness import print_table, summary_of

RUNS = 5


def main() -> None:
    rows = []
    for flaw in planted_flaws():
        flawed = [summary_of(flaw.command, flaw.settings) for _ in range(RUNS)]
        mended = [summary_of([*flaw.command, "mended"], flaw.settings) for _ in range(RUNS)]
        first = [run["findings"][0] for run in flawed if run["findings"] and run["findings"][0]["id"] == flaw.finding]
        clear = sum(all(finding["id"] != flaw.finding for finding in run["findings"]) for run in mended)
        gains = [finding["gain_ns"] for finding in first if finding["gain_ns"] is not None]
        wall_ns = statistics.median(run["wall_ns"] for run in flawed)
        measured_ns = wall_ns - statistics.median(run["wall_ns"] for run in mended)
        predicted = (
            f"{'at most ' if first[0]['at_most'] else ''}{statistics.median(gains) / 1e6:.0f}"
            if gains
            else "none stated"
        )
        rows.append(
            [
                f"`{flaw.program}`",
                flaw.runtime,
                f"{len(first)}/{RUNS}",
                f"{clear}/{RUNS}",
                f"{wall_ns / 1e6:.0f}",
                predicted,
                f"{measured_ns / 1e6:.0f}",
            ]
        )
    print_table(
        "Planted flaws",
        ["Program", "Runtime", "Ranked first", "Twin clear", "Run ms", "Predicted gain ms", "Measured gain ms"],
        rows,
    )


if __name__ == "__main__":
    main()
