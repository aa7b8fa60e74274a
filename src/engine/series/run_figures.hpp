// The little that is kept of each run when many are compared.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

struct KernelFigures {
    std::string name;
    std::string source;
    std::uint64_t count = 0;
    Ns total_ns = 0;
    std::optional<CoreUse> use;
    bool is_dense = false;
};

// The id of the program's code outside tasks and parallel regions.
inline constexpr const char* kOtherCode = "";

struct RunFigures {
    std::string path;
    std::string command;
    std::vector<std::string> environment;  // sorted
    std::string host;
    std::string processor;
    std::string date;
    std::string label;
    std::string commit;
    std::vector<Runtime> runtimes;
    std::size_t cores = 0;
    bool complete = true;
    bool exceeds_cache = true;
    bool calls_blas = false;
    bool has_scheduled_loops = false;  // the runtime shares some out, so they may be `schedule(runtime)`
    std::size_t workers = 0;
    std::size_t workers_per_process = 0;
    Ns wall_ns = 0;
    PerCause<Ns> time;
    Ns useful_ns = 0;          // in the program's code, over all workers
    std::uint64_t events = 0;  // tasks, and executions of loops
    std::optional<Efficiency> efficiency;
    std::map<std::string, KernelFigures> kernels;  // and parallel regions, by id
    std::vector<std::string> findings;             // their ids, best first

    bool uses(std::string_view runtime) const;
    Ns total_ns_of(const std::string& id) const;
};

RunFigures figures_of(const Summary& summary);

// Runs that differ only by chance.
struct Repeats {
    std::vector<RunFigures> runs;

    // The faster, of two in the middle.
    const RunFigures& median_run() const;
    template <typename Figure>
    std::vector<double> each(Figure figure) const {
        std::vector<double> values;
        values.reserve(runs.size());
        for (const RunFigures& run : runs) values.push_back(static_cast<double>(std::invoke(figure, run)));
        return values;
    }
    std::vector<double> totals_ns_of(const std::string& id) const {
        return each([&](const RunFigures& run) { return run.total_ns_of(id); });
    }
    Ns median_ns() const;
};

// Whether the second are the larger at 95%, by Welch's test on logarithms. A single value must be larger by far.
bool is_clearly_larger(const std::vector<double>& first, const std::vector<double>& second);
// The relative standard deviation of wall times, the median over the groups; nothing if none has a repeat.
std::optional<double> noise_of(std::span<const Repeats* const> groups);

}  // namespace taskscope
