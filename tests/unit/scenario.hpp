// Builds a Process by hand, through the same builders that importers use.
#pragma once

#include <gtest/gtest.h>
#include <random>

#include "engine/query/summary.hpp"
#include "trace/model/matching.hpp"
#include "trace/model/process_builder.hpp"

namespace taskscope {

class Scenario {
public:
    // A thread of the program, which runs no tasks.
    ThreadBuilder& main_thread() {
        ThreadBuilder& thread = builder_.add_thread();
        thread.begin_thread(++threads_, true);
        return thread;
    }

    ThreadBuilder& worker(const std::string& kind = "cpu") {
        ThreadBuilder& thread = builder_.add_thread();
        thread.begin_thread(++threads_, false);
        thread.begin_worker({workers_, "worker " + std::to_string(workers_), kind, 0, true});
        ++workers_;
        return thread;
    }

    TaskId submit(ThreadBuilder& thread, Ns time_ns, const std::string& kernel, TaskKind kind = TaskKind::Explicit,
                  std::uint8_t flags = 0) {
        const TaskId task = builder_.add_tasks(1);
        thread.at(time_ns).submit(task, builder_.add_label({kernel}), kind, flags);
        return task;
    }

    TaskId begin_part(ThreadBuilder& thread, Ns time_ns, TaskId whole) {
        const TaskId task = builder_.add_tasks(1);
        thread.at(time_ns).begin_part(task, whole);
        return task;
    }

    static void run(ThreadBuilder& thread, TaskId task, Ns begin_ns, Ns end_ns) {
        thread.at(begin_ns).begin_task(task);
        thread.at(end_ns).end_task();
    }

    static void wait(ThreadBuilder& thread, WaitKind kind, Ns begin_ns, Ns end_ns) {
        thread.at(begin_ns).begin_wait(kind);
        thread.at(end_ns).end_wait();
    }

    static void depends(ThreadBuilder& thread, TaskId task, TaskId predecessor) {
        thread.facts().depends.push_back({task, predecessor});
    }

    ProcessBuilder& builder() { return builder_; }
    Process finish(Ns end_ns) { return builder_.finish(end_ns); }

private:
    ProcessBuilder builder_;
    std::uint32_t threads_ = 0;
    std::uint32_t workers_ = 0;
};

template <typename... Processes>
Trace trace_of(Processes... processes) {
    Trace trace;
    (trace.processes.push_back(std::move(processes)), ...);
    match_messages(trace);
    return trace;
}

inline std::vector<std::string> ranked_ids(const OpenTrace& open) {
    std::vector<std::string> ids;
    for (const Finding& finding : open.findings()->ranked) ids.push_back(finding.flaw.id);
    return ids;
}

// A rank with one thread, and no tasks.
class Rank {
public:
    explicit Rank(std::int32_t rank, std::uint32_t ranks = 2) : thread_(scenario_.main_thread()) {
        lists().rank = rank;
        lists().ranks = ranks;
    }

    void send(Interval call, std::int32_t peer, std::int64_t tag = 0) {
        lists().sends.push_back({block(call), 1, tag, 8, peer});
    }
    void receive(Interval call, std::int32_t peer, std::int64_t tag = 0) {
        lists().receives.push_back({block(call), 1, tag, 8, peer});
    }
    void collective(Interval call, Pattern pattern = Pattern::AllToAll, std::int32_t root = kNoRank,
                    std::vector<std::int32_t> sources = {}) {
        lists().collectives.push_back(
            {block(call), 1, lists().collectives.size(), lists().ranks, root, LabelId(0), pattern, std::move(sources)});
    }
    Process finish(Ns end_ns) { return scenario_.finish(end_ns); }

private:
    CommunicationFacts& lists() { return thread_.facts().communication; }

    Request block(Interval call) {
        thread_.at(call.begin_ns).begin_state(StateKind::Communicating);
        thread_.at(call.end_ns).end_state();
        return {call.begin_ns, call.end_ns, call};
    }

    Scenario scenario_;
    ThreadBuilder& thread_;
};

class Dice {
public:
    explicit Dice(std::uint32_t seed) : engine_(seed) {}
    Ns operator()(Ns least, Ns most) {
        return least + static_cast<Ns>(engine_() % static_cast<std::uint64_t>(most - least + 1));
    }
    std::size_t index(std::size_t count) { return engine_() % count; }

private:
    std::mt19937 engine_;
};

//            0    2    4    6    8   10   12 13
//  main      [----AB---CD wait for all........]
//  worker 0       [A--------[B--------] [D----]
//  worker 1               [C-----]                 edges: A-B, B-D, C-D
struct RunningExample {
    TaskId a;
    TaskId b;
    TaskId c;
    TaskId d;
    Process process;

    RunningExample() {
        Scenario scenario;
        ThreadBuilder& main = scenario.main_thread();
        ThreadBuilder& first = scenario.worker();
        ThreadBuilder& second = scenario.worker();
        a = scenario.submit(main, 2, "A");
        b = scenario.submit(main, 2, "B");
        c = scenario.submit(main, 4, "C");
        d = scenario.submit(main, 4, "D");
        Scenario::depends(main, b, a);
        Scenario::depends(main, d, b);
        Scenario::depends(main, d, c);
        Scenario::wait(main, WaitKind::All, 4, 13);
        Scenario::run(first, a, 2, 6);
        Scenario::run(first, b, 6, 10);
        Scenario::run(first, d, 11, 13);
        Scenario::run(second, c, 5, 8);
        process = scenario.finish(13);
    }
};

}  // namespace taskscope
