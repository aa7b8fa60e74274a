#include "cli/recording_options.hpp"

#include <fmt/format.h>
#include <taskscope/monitor.h>
#include <cmath>

#include "base/error.hpp"
#include "base/masking.hpp"
#include "base/number.hpp"

namespace taskscope::cli {
namespace {

constexpr double kSmallestCap = 64 << 10;
constexpr double kLargestCap = 1e18;
constexpr std::size_t kMaxLabelBytes = 1000;

std::size_t parse_size(const std::string& text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    std::string unit = text.substr(digits);
    if (unit.ends_with("iB")) unit.resize(unit.size() - 2);
    if (unit.ends_with('B')) unit.pop_back();
    const std::size_t power =
        unit.empty() ? 0 : std::string_view(" KMGT").find(static_cast<char>(std::toupper(unit[0])));
    const auto number = parse_number<double>(std::string_view(text).substr(0, digits));
    const double bytes =
        number && unit.size() <= 1 && power != std::string_view::npos ? *number * std::pow(1024, power) : 0;
    if (bytes < kSmallestCap || bytes > kLargestCap)
        throw UsageError("--max-size takes a size of at least 64K, as in 500M or 2G, not '{}'", text);
    return static_cast<std::size_t>(bytes);
}

std::vector<std::string> between_commas(const std::vector<std::string>& lists, std::string_view option) {
    std::vector<std::string> entries;
    for (const std::string& list : lists) {
        for (std::size_t at = 0; at <= list.size();) {
            const std::size_t end = std::min(list.find(',', at), list.size());
            if (end == at) throw UsageError("{} has an empty name in '{}'", option, list);
            entries.push_back(list.substr(at, end - at));
            at = end + 1;
        }
    }
    return entries;
}

}  // namespace

void RecordingOptions::declare(Options& options) {
    options.flag("--paused", settings_.paused,
                 "Start with profiling off, until the program calls taskscope_profiling_set");
    options.repeated("--only", "A,B", only_, "Record only the kernels and regions that match these patterns");
    options.repeated("--skip", "A,B", skip_, "Leave out the kernels and regions that match these patterns");
    options.optional("--max-size", "SIZE", max_size_,
                     "Stop recording a process when its file reaches this size, as in 500M");
    options.flag("--statistics-only", settings_.statistics_only, "Keep totals per kernel and worker, and no timeline");
    options.repeated("--counters", "A,B", counters_, "Count these PAPI events per kernel");
    options.repeated("--tool", "LIBRARY", settings_.tools, "Tell this library of every event");
    options.flag("--every-call", settings_.every_call,
                 "Log each short call and parallel region, in place of their totals");
    options.flag("--no-blas", no_blas_, "Do not record calls to BLAS, LAPACK and PLASMA");
    options.flag("--no-cuda", no_cuda_, "Do not record the GPU, or NVTX ranges");
    options.flag("--no-sampling", no_sampling_, "Do not sample functions, page faults and the time off a core");
    options.flag("--stacks", settings_.stacks, "Sample the callers of each function too");
    options.optional("--label", "TEXT", label_, "Keep this with the trace, for `history`");
    options.flag("--probe", settings_.probe, "First measure how this machine's cores slow one another, for `predict`");
}

launch::RecordingSettings RecordingOptions::parsed() const {
    launch::RecordingSettings settings = settings_;
    settings.label = masked_command(label_.value_or(""));
    if (settings.label.size() > kMaxLabelBytes) throw UsageError("--label takes at most {} bytes", kMaxLabelBytes);
    settings.blas = !no_blas_;
    settings.cuda = !no_cuda_;
    settings.sampling = !no_sampling_ && !settings.statistics_only;
    if (settings.stacks && !settings.sampling)
        throw UsageError("--stacks needs sampling; leave out {}", no_sampling_ ? "--no-sampling" : "--statistics-only");
    settings.filter = {between_commas(only_, "--only"), between_commas(skip_, "--skip")};
    if (max_size_) settings.max_bytes = parse_size(*max_size_);
    const std::vector<std::string> events = between_commas(counters_, "--counters");
    if (events.size() > TASKSCOPE_MAX_EVENTS)
        throw UsageError("--counters takes at most {} events", int{TASKSCOPE_MAX_EVENTS});
    if (!events.empty() && settings.statistics_only)
        throw UsageError("--counters needs a full trace; leave out --statistics-only");
    settings.counters = fmt::to_string(fmt::join(events, ","));
    return settings;
}

}  // namespace taskscope::cli
