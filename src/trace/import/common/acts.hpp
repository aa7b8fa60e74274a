// For a format that tells what each thread did, and not only what ran on it: its submissions, waits, loops and locks.
// Played to a ThreadBuilder, they make the same graph as our own records do.
#pragma once

#include <functional>

#include "trace/import/common/pile.hpp"
#include "trace/model/thread_builder.hpp"

namespace taskscope::import {

using NameId = Id<struct NameTag>;

struct Act {
    enum class Kind : std::uint8_t {
        Submit,     // task; detail: its flags
        BeginTask,  // task
        BeginPart,  // task; value: its team
        EndTask,
        SuspendTask,
        BeginWait,      // detail: the WaitKind
        WaitFor,        // task
        WaitForThread,  // value: its lane
        EndWait,
        BeginGroup,
        EnterRuntime,
        LeaveRuntime,
        RunAlone,
        EndLoop,      // name, since_ns
        AcquireLock,  // after waiting: name, since_ns; value: the lock
        ReleaseLock   // the same
    };

    Ns time_ns = 0;
    Kind kind = Kind::Submit;
    std::uint8_t detail = 0;
    TaskId task;
    NameId name;
    std::uint64_t value = 0;
    Ns since_ns = 0;
};

struct Stage {
    TaskTable& tasks;  // with the kind and kernel of each
    std::span<ThreadBuilder* const> threads;
    std::function<LabelId(NameId)> label;
    Ns origin_ns = 0;
};

// Both lists must be in order of time. A state ends, at the latest, with the next act.
void play(Pile<Act>& acts, Pile<State>& states, ThreadBuilder& builder, const Stage& stage);

}  // namespace taskscope::import
