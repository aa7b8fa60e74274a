// A thread that spins on a query, as StarPU's drivers do, makes a million records a second. Only the first failure
// tells anything, so those that follow it closely become one call.
#pragma once

#include <optional>
#include <utility>

#include "inproc/adapters/cuda/decoding.hpp"

namespace taskscope::adapters::cuda {

// It takes the activities of one buffer, in their order.
class PollFolder {
public:
    explicit PollFolder(void (*emit)(const taskscope_device_activity&)) : emit_(emit) {}
    PollFolder(const PollFolder&) = delete;
    PollFolder& operator=(const PollFolder&) = delete;
    ~PollFolder() {
        release(row_);
        release(sync_);
    }

    void add(const taskscope_device_activity& activity) {
        if (activity.kind == TASKSCOPE_DEVICE_CALL) return add_call(activity);
        if (activity.kind != TASKSCOPE_DEVICE_EVENT_SYNC && activity.kind != TASKSCOPE_DEVICE_STREAM_SYNC)
            return emit_(activity);
        if (row_ && activity.correlation == last_call_.correlation) return;
        release(sync_);
        sync_ = activity;
    }

private:
    static constexpr std::uint64_t kLongestPauseTicks = 30'000;  // 10 to 30 us, by the clock

    void add_call(const taskscope_device_activity& call) {
        const taskscope_device_activity last = std::exchange(last_call_, call);
        if (call.other != kNotReady || last.other != kNotReady || call.thread != last.thread ||
            call.begin - last.end > kLongestPauseTicks) {
            release(row_);
            return emit_(call);
        }
        if (sync_ && sync_->correlation == call.correlation) sync_.reset();
        if (!row_) row_.emplace(call).name = taskscope_intern("Query, repeated");
        row_->end = call.end;
    }

    void release(std::optional<taskscope_device_activity>& held) {
        if (held) emit_(*held);
        held.reset();
    }

    void (*emit_)(const taskscope_device_activity&);
    taskscope_device_activity last_call_{};
    std::optional<taskscope_device_activity> row_;
    std::optional<taskscope_device_activity> sync_;  // it may come before its call
};

}  // namespace taskscope::adapters::cuda
