// Adds up a process's records as they come, in memory that depends on the tasks in flight and not on the run's length.
//
// Each stream must come in order, but the streams may interleave anyhow: a task can end before its submission is seen.
#pragma once

#include <tsl/robin_map.h>
#include <deque>

#include "base/hash.hpp"
#include "record/live/statistics.hpp"

namespace taskscope::live {

struct Work {
    Ns own_ns = 0;
    std::optional<double> flops;
    std::optional<double> bytes;
};

// A call into MPI that has not returned.
struct OpenCall {
    wire::Word name = 0;
    wire::Word site = 0;
    std::int32_t peer = -1;
    std::int32_t tag = -1;
    wire::Tick since = 0;
};

class Tally {
public:
    void calibrate(double ns_per_tick) { ns_per_tick_ = ns_per_tick; }
    void add(std::uint32_t stream, wire::Tick first_tick, std::uint64_t first_task_sequence,
             std::span<const wire::Word> words);

    // Counts the tasks that ended before this tick. Every record up to it must have been added.
    void settle(wire::Tick until);
    // Each worker is taken to go on as it last was until `now`.
    const Statistics& as_of(wire::Tick now);

    std::optional<OpenCall> open_call() const;
    std::uint64_t lost_records() const { return lost_records_; }

private:
    enum class Doing : std::uint8_t { Nothing, Task, Runtime, Waiting, Sleeping, Assisting, Other };

    struct Frame {
        Doing doing;
        std::uint64_t task;
        Work work;
    };
    struct OpenRegion {
        wire::Word name;
        wire::Tick begin;
        Work work;
    };
    struct Stream {
        wire::Tick tick = 0;
        std::uint64_t next_task = 0;
        std::uint64_t last_submitted = 0;
        wire::Word system_id = 0;
        bool dedicated = false;
        WorkerTotals* worker = nullptr;  // null unless it is one now
        std::vector<Frame> frames;
        std::vector<OpenRegion> regions;
        std::map<std::uint64_t, wire::Tick> launched;
        std::optional<OpenCall> call;
    };
    // Small, because a program may submit millions of tasks before it runs one.
    struct Submitted {
        wire::Word submission;  // its kernel, kind and flags
        double stated_flops;    // or 0
    };
    struct Task {
        std::uint64_t whole = 0;
        Work work;
    };
    struct Ended {
        std::uint64_t task;
        wire::Tick tick;
        WorkerTotals* worker;
    };
    struct Whole {
        wire::Word submission = 0;
        wire::Word folded_executions = 0;
    };
    using Tasks = tsl::robin_map<std::uint64_t, Task, MixedHash>;
    using Wholes = tsl::robin_map<std::uint64_t, Whole, MixedHash>;

    void advance(Stream& stream, wire::Tick tick);
    void apply(std::uint32_t id, Stream& stream, const wire::Record& record);
    static void follow_calls(Stream& stream, const wire::Record& record);
    void submit(Stream& stream, wire::Word submission);
    void begin_task(std::uint32_t id, Stream& stream, std::uint64_t task);
    void leave_task(Stream& stream, bool finished);
    void complete_task(Stream& stream, std::uint64_t task);
    void become_worker(std::uint32_t id, Stream& stream);
    void end_region(Stream& stream);
    static void credit_to_task(Stream& stream, const Work& call);
    void add_fold(Stream& stream, const wire::Record& record);
    // With `folded`, the work is the sum of so many.
    void count(Subject subject, wire::Word name, const Work& work, std::uint64_t folded = 0);
    const Whole* whole_of(std::uint64_t part) const;
    std::optional<wire::Word> submission_of(std::uint64_t id) const;
    Ns span_ns(wire::Tick from, wire::Tick to) const;

    double ns_per_tick_ = 1;
    bool reports_sleep_ = false;
    std::uint64_t lost_records_ = 0;
    Statistics statistics_;
    std::map<std::uint32_t, Stream> streams_;
    tsl::robin_map<std::uint64_t, Submitted, MixedHash> submitted_;
    Tasks tasks_;  // that have begun
    std::vector<Ended> ended_;
    // Nothing says when a team or a batch has had its last part, so old ones are forgotten by generations.
    Wholes wholes_;
    Wholes older_wholes_;
};

}  // namespace taskscope::live
