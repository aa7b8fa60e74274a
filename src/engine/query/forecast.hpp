// Answers `predict`: one prediction for each worker count asked for.
#pragma once

#include "engine/simulate/replay.hpp"

namespace taskscope {

struct ProcessAnalysis;

struct ForecastRequest {
    std::vector<std::size_t> workers;                      // empty: as observed
    std::vector<std::pair<std::string, double>> speedups;  // by kernel name
};

// "1,2,4" or "1-8". Throws UsageError.
std::vector<std::size_t> parse_worker_counts(const std::string& text);
// "gemm=2". Throws UsageError.
std::pair<std::string, double> parse_speedup(const std::string& text);

struct Forecast {
    Ns observed_ns = 0;
    std::size_t observed_workers = 0;
    std::vector<std::pair<std::string, double>> speedups;  // with full names
    std::optional<double> replay_error;
    std::vector<Prediction> predictions;  // empty if there is no model
    std::string unavailable;              // why there are no predicted times; empty if there are
    std::vector<std::string> notes;
};

// Throws InputError for an unknown kernel.
Forecast forecast(const Process& process, const Available<StrandGraph>& graph, const ForecastRequest& request);
// Reuses the replay of a summary.
Forecast forecast(const ProcessAnalysis& analysis, const ForecastRequest& request);

}  // namespace taskscope
