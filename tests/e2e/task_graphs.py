"""A recorded graph, as the CSV export gives it."""

import csv
import io


def table(shell, trace, name):
    exported = shell.taskscope("export", trace, "--format", "csv", "--table", name)
    assert exported.returncode == 0, exported.stderr
    return list(csv.DictReader(io.StringIO(exported.stdout)))


def edges_between_ranks(shell, trace):
    """Each task is its rank and its number there."""
    tasks = {task["id"]: (int(task["process"]), int(task["number"])) for task in table(shell, trace, "tasks")}
    edges = {(tasks[edge["predecessor"]], tasks[edge["successor"]]) for edge in table(shell, trace, "edges")}
    return {(producer, consumer) for producer, consumer in edges if producer[0] != consumer[0]}


def time_on_path_ns(summary, name):
    (kernel,) = [kernel for kernel in summary["kernels"] if kernel["name"] == name]
    return kernel["critical_path_share"] * summary["wall_ns"], kernel["total_ns"]
