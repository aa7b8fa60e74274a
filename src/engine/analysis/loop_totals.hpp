// What a summary keeps of each parallel loop. docs/loops.md defines the figures.
#pragma once

#include <string>
#include <vector>

#include "trace/model/loops.hpp"

namespace taskscope {

struct LoopTotals {
    std::string name;
    std::string source;
    std::string region;  // the name of its parallel region
    std::string caller;  // of the function that has that region; may be empty
    std::uint64_t count = 0;
    std::uint32_t threads = 0;  // at most
    LoopSchedule schedule = LoopSchedule::Unknown;
    std::uint32_t chunk = 0;
    std::optional<std::uint64_t> iterations = 0;
    std::uint64_t requests = 0;
    // Over all threads.
    Ns work_ns = 0;
    Ns requests_ns = 0;
    // By the clock on the wall. The first three add up to its length.
    Ns mean_work_ns = 0;
    Ns imbalance_ns = 0;
    Ns runtime_ns = 0;
    Ns mean_requests_ns = 0;  // part of the runtime's
    bool is_weighed = false;  // false if its threads always did more than compute; then only its work is known

    Ns length_ns() const { return mean_work_ns + imbalance_ns + runtime_ns; }
    Ns per_execution(Ns time_ns) const { return time_ns / static_cast<Ns>(std::max<std::uint64_t>(count, 1)); }
    // "dynamic,4"; empty if it is not known.
    std::string schedule_text() const;
    void add(const LoopTotals& more);

    template <typename Archive>
    void serialize(Archive& archive) {
        archive(name, source, region, caller, count, threads, schedule, chunk, iterations, requests, work_ns,
                requests_ns, mean_work_ns, imbalance_ns, runtime_ns, mean_requests_ns, is_weighed);
    }
};

// Empty if it is not known.
std::string_view name_of(LoopSchedule schedule);

// By name. The longest come first.
void merge_loops(std::vector<LoopTotals>& ours, const std::vector<LoopTotals>& theirs);

}  // namespace taskscope
