// What was seen of a process's threads from outside: the code that they ran, and their time off a core.
#pragma once

#include <string>
#include <vector>

#include "base/column.hpp"
#include "base/id.hpp"
#include "base/time.hpp"
#include "inproc/wire/samples.hpp"

namespace taskscope {

using wire::SampleKind;
using wire::SamplingMethod;
using FunctionId = Id<struct FunctionTag>;
using SiteId = Id<struct SiteTag>;

struct SampledFunction {
    std::string name;
    std::string module;
    std::uint64_t start = 0;  // in its module; 0 for one that was inlined or interpreted
    std::string file;
    std::uint32_t line = 0;

    std::string source() const { return line > 0 && !file.empty() ? file + ":" + std::to_string(line) : file; }
};

struct CodeLine {
    FunctionId function;
    std::string file;  // empty if it is not known
    std::uint32_t line = 0;
};

struct CodeSite {
    SiteId caller;                // an earlier one; none without stacks
    std::vector<CodeLine> lines;  // never empty: those of inlined functions, innermost first, then the function's own

    FunctionId function() const { return lines.back().function; }
};

// The amount is spread over the interval. Where that is a single moment, the amount is true only on average.
struct Sample {
    Interval interval;
    std::int64_t amount = 0;
    SiteId site;
    SampleKind kind = SampleKind::User;

    bool is_moment() const { return interval.duration_ns() == 0; }
    double amount_in(const Interval& other) const {
        const auto whole = static_cast<double>(amount);
        if (is_moment()) return other.contains(interval.begin_ns) ? whole : 0;
        return whole * ratio(interval.overlap_ns(other), interval.duration_ns());
    }
};

struct SampledThread {
    std::uint32_t system_id = 0;
    std::string name;
    Interval lifetime;
    std::vector<Sample> samples;  // by begin
};

inline constexpr const char* kNotSampled = "no samples were taken or read";

struct Samples {
    SamplingMethod method = SamplingMethod::None;
    // Why the method is not Events, to follow "because".
    std::string lacking = kNotSampled;
    std::vector<SampledThread> threads;  // by id
    std::vector<Interval> losses;        // the kernel dropped events in these
    Column<FunctionId, SampledFunction> functions;
    Column<SiteId, CodeSite> sites;

    // Null if that thread was not seen.
    const SampledThread* thread(std::uint32_t system_id) const {
        const auto found = std::ranges::lower_bound(threads, system_id, {}, &SampledThread::system_id);
        return found != threads.end() && found->system_id == system_id ? &*found : nullptr;
    }
    const SampledFunction& function_at(SiteId site) const { return functions[sites[site].function()]; }
};

}  // namespace taskscope
