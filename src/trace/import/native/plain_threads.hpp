// The threads of a process without a task runtime become its workers.
//
// Whether they do, and who ended each wait, shows only when all their events are known. So these are read first, and
// made into a script for each thread, which is played to its builder among its other records. A wake-up becomes a
// control task, which the waker submits and the sleeper waits for.
#pragma once

#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {

class PlainThreads {
public:
    PlainThreads();

    // If the process has a runtime after all, it removes the streams that exist only for their threads' events.
    void read(const FrameFile& file, const Metadata& metadata, const Process& process, Stretch& stretch);

    // Before the threads are decoded, and after. `threads` has a builder for each part of the stretch.
    void write_scripts(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads);
    void finish(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads) const;
    // Null if it has none.
    ThreadScript* script_of(std::size_t thread) { return scripts_.empty() ? nullptr : &scripts_[thread]; }

    struct Event;
    struct Stream;
    ~PlainThreads();

private:
    std::vector<Stream> streams_;  // empty unless the threads are workers
    std::vector<ThreadScript> scripts_;
    std::vector<TaskId> creations_;  // by thread
};

// Beside a process that has a runtime, the others are launchers and helpers, whose threads are no workers.
void demote_threads_beside_runtimes(Trace& trace);

}  // namespace taskscope::native
