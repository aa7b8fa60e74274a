#include "engine/predict/prediction.hpp"

#include "base/parallel.hpp"
#include "engine/analysis/lock_profile.hpp"
#include "engine/simulate/balance.hpp"
#include "engine/simulate/divide_loops.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr double kAssumedNoise = 0.05;
constexpr double kAssumedVirtualNoise = 0.10;
constexpr double kLeastNoise = 0.02;
constexpr double kDeviationsOfNoise = 2;
// The most that a doubling of the workers is taken to add to each task, and to each barrier.
constexpr double kTaskCostNs = 400;
constexpr double kBarrierCostNs = 2000;
// Of a correction that was measured on another input, or on fewer workers.
constexpr double kUnsureShare = 0.5;
// A program that is on a core for less has times that the machine hardly moves.
constexpr double kLeastComputing = 0.2;
// Where tasks wait for children, the schedule also turns on races that differ from run to run.
constexpr std::array kClaimFactors{0.0, 0.02, 0.1, 10.0};

template <typename FactorOf>
void scale_tasks(const Process& process, Costs& costs, FactorOf factor_of) {
    for (const StrandId strand : process.strands.ids())
        costs.work_ns.scale(strand, factor_of(process.strands.task[strand]));
}

class Predictor {
public:
    Predictor(const RunModel& model, const Baseline& baseline, const WhatIf& what_if)
        : model_(model), baseline_(baseline), what_if_(what_if), fit_(what_if.fit), undivided_(model.observed_costs()) {
        for (const ReplayModel& part : model.parts) observed_ = std::max(observed_, part.observed.workers);
    }

    Prediction predict() {
        undivided_.network = !what_if_.instant_network;
        for (const auto& [name, factor] : what_if_.speedups) speed_up(model_, undivided_, name, factor);
        if (what_if_.balance) balance_ranks(model_, undivided_);
        divide_and_bound();
        if (!baseline_.trusted()) return result_;
        std::optional<Ns> time_ns = replay(costs_);
        if (!time_ns) return result_;
        time_ns = same_speed_ns_ = std::max(result_.bound_ns, *time_ns);
        busy_ = busy_workers(result_.workers, same_speed_ns_);
        if (fit_ != nullptr) {
            apply_fit();
            time_ns = replay(costs_);
            result_.bound_ns = std::min(result_.bound_ns, time_ns.value_or(kNever));
        }
        result_.predicted_ns = time_ns;
        if (time_ns && !what_if_.exposures.empty()) add_range(*time_ns);
        return result_;
    }

private:
    using Variation = std::function<void(std::size_t part, Costs&)>;

    void divide_and_bound() {
        costs_ = undivided_;
        result_.bound_ns = 0;
        for (std::size_t i = 0; i < model_.parts.size(); ++i) {
            Costs& own = costs_.parts[i];
            const Process& process = model_.parts[i].process;
            // Before loops are divided, which leaves out the members that the run did not have.
            const LockBound lock = lock_bound_of(process, [&](StrandId strand) { return own.work_ns[strand]; });
            result_.bound_ns = std::max(result_.bound_ns, lock.held_ns);
            if (what_if_.workers && has_workers_to_vary(process))
                result_.divided_loops |= change_workers(model_.parts[i], own, *what_if_.workers);
            result_.workers = std::max(result_.workers, own.workers);
        }
        result_.bound_ns = std::max(result_.bound_ns, lower_bound_ns(model_, costs_));
    }

    std::optional<Ns> replay(const RunCosts& costs) const {
        const std::optional<Ns> time_ns = predicted_ns(model_, baseline_, costs);
        return time_ns ? std::optional(scaled(*time_ns, 1 + runtime_share_)) : std::nullopt;
    }

    // On average, while the main thread is not alone.
    double busy_workers(std::size_t workers, Ns time_ns) const {
        double most = 1;
        for (const ReplayModel& part : model_.parts) {
            const Process& process = part.process;
            Ns shared_ns = 0;
            Ns alone_ns = 0;
            for (const TaskId task : process.tasks.ids()) {
                if (process.tasks.kind[task] != TaskKind::Thread) shared_ns += process.own_ns(task);
            }
            for (const Thread& thread : process.threads)
                alone_ns += thread.main && thread.own_task ? process.own_ns(thread.own_task) : 0;
            most = std::max(most, ratio(shared_ns, std::max<Ns>(1, time_ns - alone_ns)));
        }
        return std::min(most, static_cast<double>(workers));
    }

    template <typename FactorOf>
    void scale_by_curves(const Process& process, Costs& costs, FactorOf factor_of_curve) const {
        const auto factor_of = [&](const std::string& name) {
            const auto curve = fit_->slowdowns.find(name);
            return curve != fit_->slowdowns.end() ? factor_of_curve(curve->second) : 1;
        };
        const double outside = factor_of("");
        Column<LabelId, double> by_label;
        for (const Label& label : process.labels) by_label.push_back(factor_of(label.name));
        scale_tasks(process, costs, [&](TaskId task) {
            return process.tasks.kind[task] == TaskKind::Thread ? outside : by_label[process.tasks.kernel[task]];
        });
    }

    double slowdown_of(const ScalingFit::Curve& curve) const {
        return fit_->slowdown_at(curve, result_.workers, busy_);
    }

    void apply_fit() {
        for (std::size_t i = 0; i < model_.parts.size(); ++i) {
            scale_by_curves(model_.parts[i].process, undivided_.parts[i],
                            [&](const ScalingFit::Curve& curve) { return slowdown_of(curve); });
        }
        divide_and_bound();
        runtime_share_ = fit_->at(fit_->runtime_shares, result_.workers);
    }

    // The count nearest to ours at which the program's speed is known, and its busy workers.
    std::pair<std::size_t, double> known_point() const {
        if (fit_ == nullptr) return {observed_, busy_workers(observed_, model_.observed_ns)};
        const std::size_t count = fit_->nearest_count(result_.workers);
        return {count, count == result_.workers ? busy_ : fit_->at(fit_->busy_workers, count)};
    }

    void vary_scheduling() {
        const auto any = [&](auto has) { return std::ranges::any_of(model_.parts, has); };
        if (!any([](const ReplayModel& part) { return part.has_queued_strands; })) return;
        for (const Scheduling policy : std::span(kAllSchedulings).subspan(1))
            variations_.emplace_back(Assumption::Scheduling,
                                     [policy](std::size_t, Costs& c) { c.scheduling = policy; });
        if (!any([](const ReplayModel& part) { return part.observed.claim_delay_ns > 0; })) return;
        for (const double factor : kClaimFactors) {
            variations_.emplace_back(Assumption::Scheduling, [factor](std::size_t, Costs& costs) {
                costs.claim_delay_ns = scaled(costs.claim_delay_ns, factor);
            });
        }
    }

    void vary_contention(double known_busy) {
        variations_.emplace_back(Assumption::Hardware, [this, known_busy](std::size_t part, Costs& costs) {
            const Exposure& exposure = what_if_.exposures[part];
            const Contention& contention = exposure.contention;
            const Process& process = model_.parts[part].process;
            const double dense = contention.of_arithmetic(busy_) / contention.of_arithmetic(known_busy);
            const double other = contention.of_memory(busy_) / contention.of_memory(known_busy);
            scale_tasks(process, costs, [&](TaskId task) {
                if (process.tasks.kind[task] == TaskKind::Thread) return 1.0;
                const auto flops = static_cast<double>(process.tasks.flops[task].value_or(0));
                const double slowdown = is_dense_arithmetic(flops, process.own_ns(task)) ? dense : other;
                return 1 + exposure.of(process, task).user * (slowdown - 1);
            });
        });
    }

    // Past the last measured count, a rise may slacken.
    void vary_extrapolation() {
        variations_.emplace_back(Assumption::Hardware, [this](std::size_t part, Costs& costs) {
            scale_by_curves(model_.parts[part].process, costs, [&](const ScalingFit::Curve& curve) {
                return std::lerp(1.0, curve.back() / slowdown_of(curve), kUnsureShare);
            });
        });
    }

    void vary_system_time(double known_busy) {
        const double slowdown = Contention::of_system(busy_) / Contention::of_system(known_busy);
        variations_.emplace_back(Assumption::System, [this, slowdown](std::size_t part, Costs& costs) {
            const Process& process = model_.parts[part].process;
            scale_tasks(process, costs, [&](TaskId task) {
                // The serial parts only have to interrupt the idle workers.
                const bool alone = process.tasks.kind[task] == TaskKind::Thread;
                return 1 + what_if_.exposures[part].of(process, task).system *
                               ((alone ? std::clamp(slowdown, 0.5, 2.0) : slowdown) - 1);
            });
        });
    }

    // It falls to a task's creator and to its worker alike.
    void vary_task_cost(double doublings) {
        variations_.emplace_back(Assumption::Runtime, [this, doublings](std::size_t part, Costs& costs) {
            const ReplayModel& own = model_.parts[part];
            if (doublings < 0 && result_.workers == 1) costs.latencies = costs.task_creation = false;
            const Ns more_ns = std::llrint(kTaskCostNs / 2 * doublings);
            for (const StrandId strand : own.process.strands.ids()) {
                const StrandPlan& plan = own.plans[strand];
                if (plan.role != StrandRole::Instant)
                    costs.work_ns.shorten(strand, -more_ns * (int{plan.spawns} + int{plan.ends_task}));
            }
        });
    }

    void vary_loops() {
        variations_.emplace_back(Assumption::Loops, [this](std::size_t part, Costs& costs) {
            const ReplayModel& own = model_.parts[part];
            if (!has_workers_to_vary(own.process)) return;
            costs.work_ns = undivided_.parts[part].work_ns;
            divide_loops(own, costs, result_.workers, UntoldLoops::HeaviestIsCoarse);
        });
    }

    Doubt& doubt_about(Assumption assumption) {
        const auto found = std::ranges::find(result_.doubts, assumption, &Doubt::assumption);
        return found != result_.doubts.end() ? *found : result_.doubts.emplace_back(Doubt{assumption});
    }

    void replay_variations(Ns time_ns) {
        std::vector<std::optional<Ns>> times(variations_.size());
        parallel_for(times.size(), [&](std::size_t i) {
            RunCosts costs = costs_;
            for (std::size_t part = 0; part < costs.parts.size(); ++part)
                variations_[i].second(part, costs.parts[part]);
            times[i] = replay(costs);
        });
        for (std::size_t i = 0; i < times.size(); ++i) {
            Doubt& doubt = doubt_about(variations_[i].first);
            doubt.faster_ns = std::max(doubt.faster_ns, time_ns - times[i].value_or(time_ns));
            doubt.slower_ns = std::max(doubt.slower_ns, times[i].value_or(time_ns) - time_ns);
        }
    }

    void add_barrier_cost(double doublings, Ns time_ns) {
        std::uint64_t barriers = 0;
        for (const Exposure& exposure : what_if_.exposures) barriers = std::max(barriers, exposure.barriers);
        const Ns change_ns = std::llrint(static_cast<double>(barriers) * kBarrierCostNs * doublings);
        Doubt& doubt = doubt_about(Assumption::Runtime);
        doubt.slower_ns += std::max<Ns>(0, change_ns);
        doubt.faster_ns = std::max(doubt.faster_ns, std::min(-change_ns, time_ns / 2));
    }

    void add_noise(Ns time_ns, const TimeMix& mix) {
        const bool unmeasured = what_if_.exposures.front().contention.is_virtual() && (fit_ == nullptr || !fit_->noise);
        const double assumed =
            std::max(kLeastNoise, (unmeasured ? kAssumedVirtualNoise : kAssumedNoise) * (mix.user + mix.system));
        const double measured = fit_ != nullptr ? kDeviationsOfNoise * fit_->noise.value_or(0) : 0;
        const double noise = std::max(assumed, measured);
        result_.doubts.push_back(
            {Assumption::Noise, scaled(time_ns, std::min(0.9, noise + mix.preempted)), scaled(time_ns, noise)});
    }

    void add_range(Ns time_ns) {
        const auto [known_workers, known_busy] = known_point();
        const double doublings = std::log2(ratio(result_.workers, known_workers));
        const bool changed = !what_if_.speedups.empty() || what_if_.balance || what_if_.instant_network;
        if (doublings != 0 || changed) vary_scheduling();
        if (doublings != 0) {
            vary_contention(known_busy);
            vary_system_time(known_busy);
            vary_task_cost(doublings);
        } else if (fit_ != nullptr && fit_->outgrows_cache) {
            vary_contention(busy_workers(observed_, model_.observed_ns));
        }
        if (fit_ != nullptr && result_.workers > fit_->workers.back()) vary_extrapolation();
        if (doublings > 0 && result_.divided_loops) vary_loops();
        replay_variations(time_ns);
        if (doublings != 0) add_barrier_cost(doublings, time_ns);
        if (fit_ != nullptr && !fit_->same_input) {
            const Ns unsure_ns = scaled(std::abs(time_ns - same_speed_ns_), kUnsureShare);
            result_.doubts.push_back({Assumption::Input, unsure_ns, unsure_ns});
        }
        const TimeMix& mix = what_if_.exposures.front().whole;
        add_noise(time_ns, mix);
        combine_doubts(time_ns);
        if (fit_ == nullptr && mix.user + mix.system < kLeastComputing)
            result_.low_ns = std::max(result_.low_ns, {result_.bound_ns});
    }

    // The assumptions fail independently.
    void combine_doubts(Ns time_ns) {
        std::erase_if(result_.doubts, [](const Doubt& doubt) { return doubt.faster_ns + doubt.slower_ns == 0; });
        std::ranges::stable_sort(result_.doubts, std::greater(),
                                 [](const Doubt& doubt) { return doubt.faster_ns + doubt.slower_ns; });
        const auto combined_ns = [&](Ns Doubt::*side) {
            double all_ns = 0;
            for (const Doubt& doubt : result_.doubts) all_ns = std::hypot(all_ns, doubt.*side);
            return std::llrint(all_ns);
        };
        result_.low_ns = std::max<Ns>(time_ns / 10, time_ns - combined_ns(&Doubt::faster_ns));
        result_.high_ns = time_ns + combined_ns(&Doubt::slower_ns);
    }

    const RunModel& model_;
    const Baseline& baseline_;
    const WhatIf& what_if_;
    const ScalingFit* fit_;
    std::size_t observed_ = 0;
    RunCosts undivided_;  // with every change but that of the workers
    RunCosts costs_;
    Ns same_speed_ns_ = 0;
    double busy_ = 1;
    double runtime_share_ = 0;
    std::vector<std::pair<Assumption, Variation>> variations_;
    Prediction result_;
};

}  // namespace

std::string_view name_of(Assumption assumption) {
    constexpr std::array<std::string_view, 7> kNames{"noise",        "scheduling",    "shared-hardware", "system-time",
                                                     "runtime-cost", "loop-division", "other-input"};
    return kNames[static_cast<std::size_t>(assumption)];
}

Prediction predict(const RunModel& model, const Baseline& baseline, const WhatIf& what_if) {
    return Predictor(model, baseline, what_if).predict();
}

}  // namespace taskscope
