// Answers `predict`: one prediction for each worker count asked for.
#pragma once

#include "engine/predict/prediction.hpp"
#include "engine/query/open_trace.hpp"

namespace taskscope {

struct ForecastRequest {
    std::vector<std::size_t> workers;                      // empty: as observed
    std::vector<std::pair<std::string, double>> speedups;  // by kernel name
    bool balance = false;
    bool instant_network = false;
    bool with_range = true;
    std::optional<ScalingFit> fit;
};

// "1,2,4" or "1-8". Throws UsageError.
std::vector<std::size_t> parse_worker_counts(const std::string& text);
// "gemm=2". Throws UsageError.
std::pair<std::string, double> parse_speedup(const std::string& text);

struct Forecast {
    Ns observed_ns = 0;
    std::size_t observed_workers = 0;
    std::vector<std::pair<std::string, double>> speedups;  // with full names
    bool balance = false;
    bool instant_network = false;
    std::size_t ranks = 0;  // of a job; its worker counts are those of each rank
    std::optional<double> replay_error;
    std::vector<Prediction> predictions;  // empty if there is no model
    std::string unavailable;              // why there are no predicted times; empty if there are
    std::vector<std::string> notes;
    std::optional<ScalingFit> fit;
    bool probed = false;  // `run --probe` measured how the machine's cores slow one another

    // What the prediction's widest doubt is about, and how to narrow it; empty if it has no range.
    std::string limit_of(const Prediction& prediction) const;
};

// Throws InputError for an unknown kernel.
Forecast forecast(const OpenTrace& open, const ForecastRequest& request);
// Whether any process has workers whose number could be changed.
bool has_task_runtime(const Trace& trace);

}  // namespace taskscope
