// What a program measures beyond the times of its tasks: library calls, hardware events, monitors; and, in a trace that
// keeps statistics only, the totals that stand in for the tables.
#pragma once

#include <array>
#include <map>
#include <string>

#include "base/durations.hpp"
#include "trace/model/fields.hpp"
#include "trace/model/loops.hpp"

namespace taskscope {

struct Process;
struct ThreadFacts;

// The problem that a call to a numerical library solves.
struct CallShape {
    std::array<std::uint32_t, 3> sizes{};  // m, n, k; as many as the routine has, then zeros
    std::int64_t flops = 0;                // negative if they depend on the data
    std::int64_t bytes = 0;                // of its operands, each counted once if read and once if written

    std::string size_text() const;  // "96x96x96"
    std::optional<std::int64_t> known_flops() const { return flops >= 0 ? std::optional(flops) : std::nullopt; }
    bool states_a_problem() const { return (sizes[0] | sizes[1] | sizes[2]) != 0 || flops != 0 || bytes != 0; }
    auto operator<=>(const CallShape&) const = default;
};

using ShapeId = Id<struct ShapeTag>;

// Short calls of one routine, which were counted and not logged.
struct FoldedCalls {
    Ns begin_ns = 0;  // of the first
    LabelId name;
    TaskId caller;  // none inside a call that states a problem of its own
    std::uint32_t count = 0;
    ShapeId sums;  // with the sizes of the largest
    Ns estimated_ns = 0;
};

inline constexpr std::int64_t kUncounted = -1;  // the machine cannot count it
inline constexpr std::int64_t kNotAsked = -2;

struct EventCount {
    std::uint32_t event = 0;  // index in Measurements::events
    std::int64_t count = kUncounted;
};

// From a monitor's start to its stop, on one thread.
struct MonitorRun {
    Interval interval;
    LabelId name;
    std::int64_t cycles = kUncounted;
    std::uint32_t first_count = 0;  // in Thread::monitor_counts
    std::uint32_t count_count = 0;
};

struct Totals {
    struct Named {
        LabelId name;
        Durations durations;
        std::optional<double> flops;
        std::optional<double> bytes;
    };
    struct OfWorker {
        ThreadId thread;
        std::uint64_t tasks = 0;
        Ns executing_ns = 0;
        Ns sleeping_ns = 0;
    };

    std::vector<Named> kernels;
    std::vector<Named> parallel_regions;
    std::vector<Named> regions;
    std::vector<OfWorker> workers;
    std::uint64_t transfer_count = 0;
    std::uint64_t transfer_bytes = 0;
};

struct Measurements {
    std::vector<std::string> events;  // hardware or software events, by their PAPI names
    // For each event, what each task counted while it was the innermost; an empty column if none was asked for.
    std::vector<Column<TaskId, std::int64_t>> task_counts;

    TaskAttribute bytes;  // of a task's library calls
    TaskAttribute size;   // of its largest library call, as an index in `sizes`
    std::vector<std::string> sizes;

    std::map<TaskId, std::uint64_t> folded_teams;  // how many executions each stands for
    bool folded = false;                           // some thread has a fold
    LoopFacts loops;

    std::optional<Totals> totals;
    std::vector<LabelId> filtered_out;
    std::optional<Ns> capped_ns;  // when the trace reached its size cap
};

// Where the fields of a class lie in its payloads.
struct PayloadLayout {
    struct Place {
        std::uint32_t offset = 0;
        std::uint32_t bytes = 0;  // 0: up to the payload's end
    };

    ClassId task_class;
    std::vector<Place> places;
};

// What one thread contributes.
struct MeasurementFacts {
    struct Counted {
        TaskId task;
        EventCount count;
    };
    struct Payload {
        TaskId task;
        std::uint32_t size;
        const PayloadLayout* layout;  // the importer's, which outlives the builder's work
        std::size_t offset;
    };
    struct Switched {
        Ns time_ns;
        bool on;
    };

    BigVector<Payload> payloads;
    BigVector<char> payload_bytes;
    std::uint64_t refused_payloads = 0;
    BigVector<Counted> task_counts;
    std::map<TaskId, std::uint64_t> folded_teams;
    LoopFacts loops;
    std::vector<Switched> switches;  // of profiling, for the whole process
    bool marked = false;             // a sequence or an iteration, which children inherit
};

// Fills in the rest of the measurements, and cuts out the time when profiling was off. The tables must be complete.
void merge_measurements(std::span<ThreadFacts* const> threads, Process& process);

}  // namespace taskscope
