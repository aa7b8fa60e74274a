// Decides whether B is slower than A. The sample is the run, never the task: tasks of one run share its luck.
#pragma once

#include <map>

#include "trace/model/process.hpp"

namespace taskscope {

inline constexpr std::size_t kMinGateRuns = 5;

struct RunMeasure {
    Ns wall_ns = 0;
    struct Kernel {
        std::string name;
        double mean_ns = 0;
    };

    std::map<std::string, Kernel> kernels;  // and parallel regions, by id and size class
};

RunMeasure measure_run(const Trace& trace);

enum class Verdict : std::uint8_t { Pass, Regression, Inconclusive };

std::string_view name_of(Verdict verdict);

struct GateSettings {
    double tolerance = 0.02;
    bool paired = true;    // a[i] and b[i] ran back to back
    bool kernels = false;  // a kernel that got slower is a regression too
};

struct KernelRegression {
    std::string name;
    double change = 0;
};

// Changes are relative: 0.05 is 5% slower.
struct GateResult {
    Verdict verdict = Verdict::Inconclusive;
    GateSettings settings;
    double change = 0;
    double lower = 0;
    double upper = 0;
    std::vector<Ns> a_ns;
    std::vector<Ns> b_ns;
    std::optional<std::size_t> runs_needed;  // of each, if inconclusive and any sensible number would settle it
    std::vector<KernelRegression> slower_kernels;
    std::vector<std::string> unmatched_kernels;  // not in every run of both sides
};

GateResult judge(const std::vector<RunMeasure>& a, const std::vector<RunMeasure>& b, const GateSettings& settings);

}  // namespace taskscope
