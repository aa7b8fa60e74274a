// Tasks, from the events that create, schedule and complete them. A task may move between threads, and its number may
// be used again, so the events of a process are collected first and played in order of time.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import::otf2 {

struct TaskKey {
    std::uint32_t team = 0;
    std::uint32_t creator = 0;
    std::uint64_t generation = 0;  // 0 for a thread's own code

    auto operator<=>(const TaskKey&) const = default;
};

struct TaskEvent {
    enum class Kind : std::uint8_t { Create, Switch, Complete, EnterBody, BeginWait, EndWait, EndThread };

    Ns time_ns = 0;
    Kind kind = Kind::Create;
    std::uint32_t lane = 0;
    TaskKey key;
    NameId kernel;
};

// Adds the tasks and their runs.
void play_task_events(Pile<TaskEvent>& events, ProcessDraft& process, Draft& draft);

}  // namespace taskscope::import::otf2
