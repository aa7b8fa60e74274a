// The argument names the case. Work is sleep.
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <string_view>

namespace {

std::atomic<int> g_done;

void work(unsigned milliseconds) {
    usleep(1000 * milliseconds);
    ++g_done;
}

void group_then_loop() {
    tbb::task_group group;
    for (int i = 0; i < 100; ++i) group.run([] { work(1); });
    group.wait();
    tbb::parallel_for(
        0, 64, [](int /*index*/) { work(1); }, tbb::simple_partitioner());
}

void nested() {
    tbb::task_group outer;
    outer.run([] {
        tbb::task_group inner;
        inner.run([] { work(100); });
        inner.wait();
        work(100);
    });
    outer.wait();
    work(100);
}

void diamond() {
    using Node = tbb::flow::continue_node<tbb::flow::continue_msg>;
    tbb::flow::graph graph;
    const auto body = [](const tbb::flow::continue_msg& /*message*/) { work(100); };
    Node top(graph, body);
    Node left(graph, body);
    Node right(graph, body);
    Node bottom(graph, body);
    for (Node* side : {&left, &right}) {
        tbb::flow::make_edge(top, *side);
        tbb::flow::make_edge(*side, bottom);
    }
    top.try_put({});
    graph.wait_for_all();
}

void exception() {
    tbb::task_group group;
    group.run([] { throw std::runtime_error("caught"); });
    try {
        group.wait();
    } catch (const std::runtime_error& error) {
        std::puts(error.what());
    }
    group.cancel();
    group.run([] { work(1); });
    group.wait();
    work(100);
}

void suspension() {
    tbb::task_group group;
    for (int i = 0; i < 8; ++i) {
        group.run([] {
            tbb::task::suspend([](tbb::task::suspend_point point) { tbb::task::resume(point); });
            work(1);
        });
    }
    group.wait();
}

void locked() {
    std::mutex mutex;
    tbb::parallel_for(
        0, 16,
        [&](int /*index*/) {
            const std::lock_guard guard(mutex);
            work(20);
        },
        tbb::simple_partitioner());
}

}  // namespace

int main(int count, char** arguments) {
    const std::string_view name = count > 1 ? arguments[1] : "";
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
    tbb::task_arena(2).execute([&] {
        if (name == "group_then_loop") group_then_loop();
        if (name == "nested") nested();
        if (name == "diamond") diamond();
        if (name == "exception") exception();
        if (name == "suspension") suspension();
        if (name == "locked") locked();
    });
    std::printf("%d\n", g_done.load());
}
