// When tasks lacked only a message: one that brings their input, or that must leave before they may overwrite it.
#pragma once

#include "engine/graph/strand_graph.hpp"

namespace taskscope {

class MessageWaits {
public:
    MessageWaits(const Process& process, const StrandGraph& graph);

    // Whether it is the control task of a message.
    bool holds_message(TaskId task) const { return !holders_.empty() && holders_[task] != 0; }
    // The receive whose control task it is, or none.
    Id<MessageEnd> receive_of(TaskId task) const { return receives_.empty() ? Id<MessageEnd>() : receives_[task]; }
    // Often empty.
    Interval awaited(TaskId task) const;

private:
    const Process& process_;
    const StrandGraph& graph_;
    Column<TaskId, std::uint8_t> holders_;  // these three are empty if no task has any
    Column<TaskId, Id<MessageEnd>> receives_;
    Column<TaskId, Ns> remote_release_ns_;
};

}  // namespace taskscope
