// Why a task started when it did.
#pragma once

#include "engine/analysis/data_volumes.hpp"
#include "engine/analysis/message_waits.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/query/task_index.hpp"
#include "engine/query/task_messages.hpp"

namespace taskscope {

struct Delay {
    enum class Kind : std::uint8_t { Submission, Predecessor, BusyWorker, Transfer, Runtime, Message };

    Kind kind = Kind::Runtime;
    Interval interval;
    TaskId culprit;  // the submitter, the last predecessor, or what the worker was running
    std::string text;
};

std::string_view name_of(Delay::Kind kind);

struct Explanation {
    TaskId task;
    std::string worker;
    // They follow each other, from when the task could first have been submitted to its start. None is empty.
    std::vector<Delay> delays;
    std::string verdict;
    std::vector<TaskId> predecessors;  // tasks of the program, looking through joins and control tasks
    std::vector<IncomingMessage> messages;
    Ns ready_ns = kUnobserved;
    DataVolume volume;  // left to a caller that explains only one task
};

// Unavailable for a task that never started.
// A caller that explains many tasks passes `messages`, which is otherwise worked out each time.
Available<Explanation> explain_start(const Process& process, const StrandGraph& graph, const Exclusions& turns,
                                     const TaskIndex& index, TaskId task, const MessageWaits* messages = nullptr);

// The same delays without their texts, for a task that ran.
std::vector<Delay> delays_of(const Process& process, const StrandGraph& graph, const Exclusions& turns,
                             const MessageWaits& messages, TaskId task);
// There must be one.
const Delay& longest_of(const std::vector<Delay>& delays);

// Follows `links` from `task` through tasks that are not the program's, and stops at `limit` results.
std::vector<TaskId> neighbours_of(const TaskTable& tasks, const Grouped<TaskId, TaskId>& links, TaskId task,
                                  std::size_t limit);

inline constexpr std::size_t kMaxNeighbours = 1000;

}  // namespace taskscope
