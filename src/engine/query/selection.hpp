// The part of a trace that a question is about.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Counting from 1, and both included.
struct PhaseRange {
    std::size_t first = 0;
    std::size_t last = 0;
};

// Several limits together keep only the time that meets them all.
struct Selection {
    std::vector<std::size_t> processes;  // indexes in the trace, sorted; empty for all
    std::optional<PhaseRange> phase;
    std::optional<std::string> region;
    std::optional<Ns> from_ns;
    std::optional<Ns> to_ns;
    std::optional<int> time_unit;  // of a foreign trace: nanoseconds, as a power of ten

    bool limits_time() const { return phase || region || from_ns || to_ns; }
    std::string description() const;
};

// "3" or "0,2-5". Throws UsageError.
std::vector<std::size_t> parse_process_list(const std::string& text);

// "3" or "3-7". Throws UsageError.
PhaseRange parse_phase_range(const std::string& text);

// Of one process, or of a piece of one. It may be empty.
std::vector<Interval> window_of(const Process& process, const Selection& selection);
// For a run in which that is so. Throws InputError.
[[noreturn]] void refuse_empty_window(const Selection& selection, const std::string& file, Ns duration_ns,
                                      std::size_t phases);

// Among the ranks of a job, or several named processes, `from` and `to` count from the start of the first. Otherwise a
// limit on time refers to one process: the one named, or else the main one. The others are then dropped.
// Throws InputError for what the trace does not have.
void apply_selection(Trace& trace, const Selection& selection);

// The selection's `from` and `to` for one of several processes, the first of which started at `first_origin_ns`.
Interval shared_window(const Process& process, const Selection& selection, Ns first_origin_ns);

// The one of `names` that is `name`, or the only one that contains it. Throws InputError, listing near matches.
std::size_t find_name(const std::vector<std::string>& names, const std::string& name, std::string_view what);
// Of the names of all regions.
std::vector<LabelId> region_labels(const Process& process);
// Likewise. `what` is "kernel" or "region".
LabelId find_label(const Process& process, const std::vector<LabelId>& candidates, const std::string& name,
                   std::string_view what);

// Those of tasks, and of parallel regions too if asked.
std::vector<LabelId> kernel_labels(const Process& process, bool with_parallel_regions);

}  // namespace taskscope
