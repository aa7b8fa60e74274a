// Finds a thread's samples in one stretch of time after another.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

class SampleCursor {
public:
    explicit SampleCursor(const SampledThread& thread) : rest_(thread.samples) {}

    // Calls `visit(sample, amount)` with what each has in the interval. No call's interval may begin before the last.
    template <typename Visit>
    void over(const Interval& interval, Visit visit) {
        while (!rest_.empty() && rest_.front().interval.end_ns < interval.begin_ns) rest_ = rest_.subspan(1);
        for (const Sample& sample : rest_) {
            if (sample.interval.begin_ns >= interval.end_ns) break;
            if (const double amount = sample.amount_in(interval); amount > 0) visit(sample, amount);
        }
    }

private:
    std::span<const Sample> rest_;
};

// Null if it was not seen, or if it stands for a device.
inline const SampledThread* samples_of(const Process& process, const Thread& thread) {
    return thread.worker && thread.worker->kind != "cpu" ? nullptr : process.samples.thread(thread.system_id);
}

// Then it is a sum, and no sample can be placed in it.
inline bool lies_in_fold(const Thread& thread, const Interval& interval) {
    return !thread.folds.empty() && thread.is_folded_at(interval.begin_ns + interval.duration_ns() / 2);
}

}  // namespace taskscope
