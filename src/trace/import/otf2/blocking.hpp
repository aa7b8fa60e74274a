// Waits for locks and for other threads. Each is known only when it ends, and is then added to its lane as a whole.
#pragma once

#include "trace/import/otf2/thread_events.hpp"

namespace taskscope::import::otf2 {

class Blocking {
public:
    Blocking(ProcessDraft& process, Draft& draft) : process_(process), draft_(draft), threads_(process.lanes.size()) {}

    // Ignores the events that do not concern it.
    void play(const ThreadEvent& event);

private:
    struct Lock {
        NameId name;
        std::optional<std::uint32_t> holder;
        std::uint32_t depth = 0;
        Ns released_ns = kNoTime;
    };

    struct Thread {
        Ns asked_ns = kNoTime;  // for a lock
        NameId asked_in{0};
        std::vector<std::optional<std::uint64_t>> blocks;  // each with its lock, if no event of its own acquired it
        Ns waiting_since_ns = kNoTime;
    };

    struct Signal {
        Ns time_ns = kNoTime;
        std::uint32_t lane = 0;
        TaskId task;
    };

    void enter(const ThreadEvent& event);
    void leave(const ThreadEvent& event);
    void acquire(const ThreadEvent& event, std::uint64_t key);
    void release(const ThreadEvent& event, std::uint64_t key);
    void end_wait(const ThreadEvent& event, std::optional<Act> awaited);
    TaskId submit(const ThreadEvent& event, TaskId task);
    TaskId creation_of(const ThreadEvent& event);

    ProcessDraft& process_;
    Draft& draft_;
    std::vector<Thread> threads_;
    std::map<std::uint64_t, Lock> locks_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Ns> acquired_ns_;  // by lane and lock
    std::map<std::pair<std::uint32_t, std::uint64_t>, TaskId> creations_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> lanes_;
    Signal last_signal_;
};

}  // namespace taskscope::import::otf2
