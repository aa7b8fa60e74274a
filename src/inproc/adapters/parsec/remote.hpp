// Dependencies between ranks. Each output of a task that another rank needs is recorded as one message, in place of
// PaRSEC's own MPI calls. Both ends name it by the producer's key, so they match in whatever order they come.
#pragma once

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/parsec/objects.hpp"

namespace taskscope::adapters::parsec {

// A call that releases one dependency. PTG's function and DTD's have the same arguments.
class Release {
public:
    explicit Release(const Call& call) : call_(call) {}

    bool crosses_ranks() const { return from() != to(); }
    // A rank that passes a broadcast on is neither.
    bool leaves_this_rank() const;
    bool reaches_this_rank() const;

    // Both record a message only for the first of its consumers.
    void send(TaskState& producer) const;
    // Returns the control task that consumers depend on. The message was awaited since `origin`, which may be none.
    taskscope_task receive(TaskState& producer, taskscope_task origin) const;

private:
    int from() const { return call_.argument<int>(5); }
    int to() const { return call_.argument<int>(6); }
    std::int32_t output() const;
    std::uint64_t bytes() const;

    const Call& call_;
};

}  // namespace taskscope::adapters::parsec
