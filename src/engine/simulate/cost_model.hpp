// How long each strand takes in a replay.
#pragma once

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

class CostModel {
public:
    CostModel(const ReplayModel& model, const Costs& costs, bool network)
        : model_(model), costs_(costs), network_(network) {}

    Ns claim_delay_ns() const { return costs_.latencies ? costs_.claim_delay_ns : 0; }

    // From when its worker takes it. One that `wakes` was idle, and may have `claimed` it after its delay.
    Ns length_ns(StrandId strand, bool wakes, bool claimed) const {
        const auto of = [&](const Weights& weights) { return weights.empty() ? 0 : weights[strand]; };
        const StrandPlan& plan = model_.plans[strand];
        Ns total_ns = costs_.work_ns[strand] + of(model_.start_ns);
        if (plan.runtime_after && (costs_.task_creation || !plan.spawns)) total_ns += model_.runtime_ns[strand];
        if (costs_.fetches) total_ns += of(model_.fetch_ns);
        if (costs_.locks) total_ns += of(model_.lock_ns);
        if (network_) total_ns += of(costs_.call_ns.empty() ? model_.call_ns : costs_.call_ns);
        if (!costs_.latencies || (!costs_.team_latencies && plan.role == StrandRole::Pinned)) return total_ns;
        const Latency latency = model_.latency_of(strand);
        const Ns waking_ns = std::max<Ns>(0, latency.wake_ns - (claimed ? claim_delay_ns() : 0));
        return total_ns + of(model_.own_latency_ns) + (wakes ? waking_ns : latency.dispatch_ns);
    }

private:
    const ReplayModel& model_;
    const Costs& costs_;
    bool network_;
};

}  // namespace taskscope
