"""Needs Taskflow, which Debian lacks: TASKFLOW_PREFIX names the directory that holds include/taskflow."""

import os

from harness import BUILD, ROOT

MS = 1_000_000
PROGRAM = """
#include <taskscope/taskflow.hpp>
#include <unistd.h>
int main() {
    tf::Executor executor(2);
    executor.make_observer<taskscope::TaskflowObserver>();
    tf::Taskflow flow;
    tf::Task last = flow.emplace([] { usleep(20000); }).name("head");
    for (int i = 0; i < 4; ++i) {
        tf::Task next = flow.emplace([] { usleep(20000); }).name("long");
        last.precede(next, flow.emplace([] { usleep(1000); }).name("short"));
        last = next;
    }
    executor.run_n(flow, 2).wait();
}
"""


def test_the_observer_and_the_profile(shell):
    flags = [f"-I{os.environ['TASKFLOW_PREFIX']}/include", f"-I{ROOT}/include", f"-L{BUILD}/lib", "-ltaskscope"]
    shell.build("c++", "-std=c++20", "-pthread", "-xc++", "-", *flags, f"-Wl,-rpath,{BUILD}/lib", stdin=PROGRAM)
    run = shell.record("./a.out", TF_ENABLE_PROFILER="profile.json")
    for summary in (run.summary, shell.ask("summary", "profile.json")):
        assert {row["name"]: row["count"] for row in summary["kernels"]} == {"head": 2, "long": 8, "short": 8}
    assert "18 tasks, 21 edges" in run.stderr
    assert 200 * MS <= run.summary["graph"]["span_ns"] <= run.summary["wall_ns"]
