// What lies inside the time of threads, kernels and regions, by the samples; and the functions that took it.
#pragma once

#include <array>
#include <map>
#include <set>

#include "engine/analysis/observed_path.hpp"

namespace taskscope {

// On a core, preempted and blocked add up to the total; so do user and system to the first.
struct CoreUse {
    Ns total_ns = 0;
    std::array<double, wire::kSampleKinds> amounts{};

    double& operator[](SampleKind kind) { return amounts[static_cast<std::size_t>(kind)]; }
    double operator[](SampleKind kind) const { return amounts[static_cast<std::size_t>(kind)]; }
    void add(const CoreUse& other, double share = 1);

    Ns on_core_ns() const { return total_ns - preempted_ns() - blocked_ns(); }
    Ns preempted_ns() const;
    Ns blocked_ns() const { return off_core_ns(SampleKind::Blocked); }
    Ns off_core_ns(SampleKind kind) const;
    // Nothing if no sample fell on a core.
    std::optional<Ns> system_ns() const;
    std::optional<Ns> user_ns() const;
    std::int64_t page_faults() const { return std::llrint((*this)[SampleKind::Faults]); }
};

struct FunctionKey {
    std::string name;
    std::string module;
    std::uint64_t start = 0;

    auto operator<=>(const FunctionKey&) const = default;
};

struct FunctionTimes {
    std::string source;
    Ns self_ns = 0;
    Ns with_callees_ns = 0;
    Ns serial_ns = 0;
    Ns path_ns = 0;
    std::int64_t page_faults = 0;
    // By "file:line" and the functions inlined there, innermost first, each with the "file:line" of its call.
    std::map<std::pair<std::string, std::vector<std::pair<std::string, std::string>>>, Ns> lines_ns;
};

struct ThreadUse {
    std::string name;
    CoreUse use;
    std::map<std::string, Ns> functions_ns;  // by name

    std::string hottest_function() const;  // empty if none was seen
};

// By name. One that is missing had no sample.
struct NamedUse {
    std::map<std::string, CoreUse> uses;
    std::set<std::string> untold;  // they also ran where no sample can be placed

    std::optional<CoreUse> of(const std::string& name, Ns total_ns) const;
};

struct SampledProfile {
    std::optional<SamplingMethod> method;  // the poorest of any process; nothing before the first is merged
    std::string lacking;                   // why that is not Events
    bool has_callers = false;
    bool places_executing = true;  // polling can only where workers do little else
    bool has_path = false;
    CoreUse executing;  // of the workers that were seen
    CoreUse waiting;    // idle, or in MPI
    CoreUse serial;     // the main thread outside phases, and outside folds
    NamedUse kernels;
    NamedUse parallel_regions;
    NamedUse regions;
    std::map<std::pair<std::size_t, std::uint32_t>, ThreadUse> threads;  // by process and id
    std::map<FunctionKey, FunctionTimes> functions;

    bool has_events() const { return method == SamplingMethod::Events; }
    bool has_threads() const { return method.value_or(SamplingMethod::None) != SamplingMethod::None; }
    bool splits_executing() const { return has_threads() && places_executing && executing.total_ns > 0; }
    // Most time first.
    std::vector<const std::pair<const FunctionKey, FunctionTimes>*> functions_by(Ns FunctionTimes::*time) const;
    // Takes the other's threads as those of this process.
    void merge(const SampledProfile& other, std::size_t process);
};

// Whether its samples tell what each moment was spent on.
bool has_usable_events(const Process& process);
SampledProfile sampled_profile_of(const Process& process, const Phases& phases);
// The path must have its stops.
void add_path(SampledProfile& profile, const Trace& trace, const Available<ObservedPath>& walked);

}  // namespace taskscope
