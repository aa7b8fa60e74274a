"""What the library's features cost the thread that uses them."""

from harness import BUILD, Command, interleaved, print_table
from overhead import traced, untraced

COMMAND: Command = [BUILD / "bench/library/costs", "2000000"]
SETTINGS = {"OPENBLAS_NUM_THREADS": 1}


def main() -> None:
    medians = interleaved(15, {"plain": lambda: untraced(COMMAND, SETTINGS), "run": lambda: traced(COMMAND, SETTINGS)})
    pair, loop, off, task, with_payload, call = medians["run"]
    costs = {
        "a region's begin and end, while profiling is off": off - loop,
        "a 32-byte payload": with_payload - task,
        "a wrapped call of cblas_daxpy": call - medians["plain"][-1],
    }
    rows = [[name, f"{cost:.2f}", f"{cost / pair:.2f}"] for name, cost in costs.items()]
    print_table(f"The library; two clock reads take {pair:.1f} ns", ["", "adds, ns", "in clock pairs"], rows)


if __name__ == "__main__":
    main()
