#include "present/timeline/thread_lane.hpp"

#include <mutex>
#include <numeric>

namespace taskscope {
namespace {

struct IdleSource {
    std::span<const IdleStretch> stretches;

    std::size_t size() const { return stretches.size(); }
    Interval interval(std::size_t i) const { return stretches[i].interval; }
    void add(std::size_t i, const Interval& part, double* totals) const {
        for (std::size_t c = 0; c < kIdleCauses.size(); ++c)
            totals[c] += stretches[i].workers[c] * static_cast<double>(part.duration_ns());
    }
};

Category category_of_state(StateKind kind) { return category_of(cause_of(kind)); }

Category category_of_strand(const LaneContext& context, StrandId strand, Mode mode) {
    const Process& process = context.analysis.process;
    const TaskId task = process.strands.task[strand];
    if (process.tasks.kind[task] == TaskKind::Helper) return category_of(Cause::Runtime);
    return process.tasks.kind[task] == TaskKind::Thread ? category_of(Cause::Executing)
                                                        : context.classes.of(task, mode);
}

// Each item is a strand together with the time in the runtime that follows it.
struct StrandSource {
    const LaneContext& context;
    const StrandTable& strands;
    IdRange<StrandId> range;
    Mode mode;

    std::size_t size() const { return range.size(); }
    Interval interval(std::size_t i) const {
        const StrandId strand = range.first + i;
        return {strands.begin_ns[strand], strands.has(strand, strand_flag::kRuntimeAfter) ? strands.begin_ns[strand + 1]
                                                                                          : strands.end_ns[strand]};
    }
    void add(std::size_t i, const Interval& part, double* totals) const {
        const Ns own_ns = std::clamp<Ns>(strands.end_ns[range.first + i] - part.begin_ns, 0, part.duration_ns());
        totals[category_of_strand(context, range.first + i, mode)] += static_cast<double>(own_ns);
        totals[category_of(Cause::Runtime)] += static_cast<double>(part.duration_ns() - own_ns);
    }
};

struct StateSource {
    std::span<const State> states;

    std::size_t size() const { return states.size(); }
    Interval interval(std::size_t i) const { return states[i].interval; }
    void add(std::size_t i, const Interval& part, double* totals) const {
        totals[category_of_state(states[i].kind)] += static_cast<double>(part.duration_ns());
    }
};

}  // namespace

class IdleCauses {
public:
    explicit IdleCauses(std::span<const IdleStretch> stretches) : totals_({stretches}, kIdleCauses.size()) {}

    // Every lane of one picture asks for the same pixels.
    std::shared_ptr<const Raster> mix(const Pixels& pixels) const {
        const std::lock_guard lock(mutex_);
        if (!cached_ || cached_pixels_.range != pixels.range || cached_pixels_.count != pixels.count) {
            auto raster = std::make_shared<Raster>(pixels.count, kIdleCauses.size());
            totals_.add_to(*raster, pixels);
            cached_ = std::move(raster);
            cached_pixels_ = pixels;
        }
        return cached_;
    }

    void add_spans(const Interval& idle, std::vector<Span>& spans, std::size_t limit) const {
        const std::span<const IdleStretch> stretches = totals_.source().stretches;
        if (stretches.empty()) return spans.push_back(Span::of(idle, category_of(Cause::Unknown)));
        for (std::size_t i = totals_.first_after(idle.begin_ns); i < stretches.size() && spans.size() <= limit; ++i) {
            const auto& [interval, workers] = stretches[i];
            if (interval.begin_ns >= idle.end_ns) return;
            const Interval part{std::max(interval.begin_ns, idle.begin_ns), std::min(interval.end_ns, idle.end_ns)};
            const int all = std::accumulate(workers.begin(), workers.end(), 0);
            for (std::size_t c = 0; c < kIdleCauses.size(); ++c) {
                if (workers[c] > 0)
                    extend(spans,
                           Span::of(part, category_of(kIdleCauses[c]), static_cast<float>(ratio(workers[c], all))));
            }
        }
    }

private:
    static void extend(std::vector<Span>& spans, const Span& next) {
        Span* last = spans.empty() ? nullptr : &spans.back();
        const bool continues = last != nullptr && last->interval.end_ns == next.interval.begin_ns &&
                               last->categories == next.categories && last->weight == 1 && next.weight == 1;
        if (!continues) return spans.push_back(next);
        last->interval.end_ns = next.interval.end_ns;
    }

    RunningTotals<IdleSource> totals_;
    mutable std::mutex mutex_;
    mutable Pixels cached_pixels_;
    mutable std::shared_ptr<const Raster> cached_;
};

namespace {

class ThreadLane final : public Lane {
public:
    ThreadLane(const LaneContext& context, ThreadId id, std::shared_ptr<const IdleCauses> idle)
        : Lane(Kind::Thread, "", "program"),
          context_(context),
          strands_(context.analysis.process.strands),
          thread_(context.analysis.process.threads[id]),
          idle_(std::move(idle)),
          states_({thread_.states}, kFirstClass) {
        thread = id;
        name = thread_.main ? "main thread" : fmt::format("thread {}", thread_.system_id);
        if (!thread_.name.empty()) name = thread_.name;
        if (const auto& worker = thread_.worker) {
            kind = Kind::Worker;
            name = worker->name;
            group = worker->device ? fmt::format("GPU {}", *worker->device) : worker->kind + " workers";
            if (worker->device && name.starts_with(group + " ")) name.erase(0, group.size() + 1);
            life_ = worker->lifetime;
        }
        totals_for(Mode::Kernel);
    }

    std::optional<std::vector<Span>> spans(const Interval& range, std::size_t limit) const override {
        const RunningTotals<StrandSource>& totals = totals_for(Mode::Kernel);
        const std::size_t first = totals.first_after(range.begin_ns);
        if (totals.first_after(range.end_ns) - first > limit) return std::nullopt;
        std::vector<Span> result;
        Ns now_ns = range.begin_ns;
        for (std::size_t i = first; i < thread_.strands.size() && result.size() <= limit; ++i) {
            const Interval whole = totals.source().interval(i);
            if (whole.begin_ns >= range.end_ns) break;
            fill_gap({now_ns, whole.begin_ns}, result, limit);
            const Span span = span_of_strand(context_, thread_.strands.first + i);
            if (span.interval.duration_ns() > 0) result.push_back(span);
            if (whole.end_ns > span.interval.end_ns)
                result.push_back(Span::of({span.interval.end_ns, whole.end_ns}, category_of(Cause::Runtime)));
            now_ns = whole.end_ns;
        }
        fill_gap({now_ns, range.end_ns}, result, limit);
        return result.size() <= limit ? std::optional(std::move(result)) : std::nullopt;
    }

    Raster shares(const Pixels& pixels, Mode mode) const override {
        Raster raster(pixels.count, kCategories);
        totals_for(mode).add_to(raster, pixels);
        states_.add_to(raster, pixels);
        const std::shared_ptr<const Raster> mix = idle_ ? idle_->mix(pixels) : nullptr;
        for (std::size_t x = 0; x < pixels.count; ++x) {
            const Interval pixel = pixels.at(x);
            double* values = raster.pixel(x);
            const double idle_ns =
                static_cast<double>(life_.overlap_ns(pixel)) - std::accumulate(values, values + kCategories, 0.0);
            if (mix && idle_ns > 0) share_out(idle_ns, mix->pixel(x), values);
            const double per_ns = ratio(1, pixel.duration_ns());
            for (std::size_t c = 0; c < kCategories; ++c) values[c] *= per_ns;
        }
        return raster;
    }

    std::uint32_t task_near(Ns time_ns, Ns reach_ns) const override {
        constexpr std::size_t kNeighbours = 8;
        const std::size_t at = totals_for(Mode::Kernel).first_after(time_ns);
        std::uint32_t nearest = 0;
        for (std::size_t i = at - std::min(at, kNeighbours); i < std::min(at + kNeighbours, thread_.strands.size());
             ++i) {
            const StrandId strand = thread_.strands.first + i;
            const Ns distance_ns =
                std::max({strands_.begin_ns[strand] - time_ns, time_ns - strands_.end_ns[strand], Ns{0}});
            const std::uint32_t number = context_.index.number_of(strands_.task[strand]);
            if (number == 0 || distance_ns > reach_ns) continue;
            nearest = number;
            reach_ns = distance_ns;
        }
        return nearest;
    }

private:
    static void share_out(double idle_ns, const double* mix, double* values) {
        const double all = std::accumulate(mix, mix + kIdleCauses.size(), 0.0);
        if (all <= 0) values[category_of(Cause::Unknown)] += idle_ns;
        for (std::size_t c = 0; c < kIdleCauses.size(); ++c)
            values[category_of(kIdleCauses[c])] += idle_ns * ratio(mix[c], all);
    }

    void fill_gap(Interval gap, std::vector<Span>& spans, std::size_t limit) const {
        const auto add_idle = [&](Ns until_ns) {
            const Interval idle{std::max(gap.begin_ns, life_.begin_ns), std::min(until_ns, life_.end_ns)};
            if (idle_ && idle.duration_ns() > 0) idle_->add_spans(idle, spans, limit);
        };
        const std::span<const State> states = states_.source().states;
        for (std::size_t i = states_.first_after(gap.begin_ns);
             i < states.size() && states[i].interval.begin_ns < gap.end_ns; ++i) {
            if (spans.size() > limit) return;
            add_idle(states[i].interval.begin_ns);
            spans.push_back(Span::of(states[i].interval, category_of_state(states[i].kind), 1, states[i].site));
            gap.begin_ns = states[i].interval.end_ns;
        }
        add_idle(gap.end_ns);
    }

    // Built when a mode is first shown.
    const RunningTotals<StrandSource>& totals_for(Mode mode) const {
        const auto index = static_cast<std::size_t>(mode);
        std::call_once(built_[index], [&] {
            totals_[index] =
                std::make_unique<RunningTotals<StrandSource>>(StrandSource{context_, strands_, thread_.strands, mode},
                                                              kFirstClass + context_.classes.class_count(mode));
        });
        return *totals_[index];
    }

    const LaneContext& context_;
    const StrandTable& strands_;
    const Thread& thread_;
    Interval life_;
    std::shared_ptr<const IdleCauses> idle_;
    RunningTotals<StateSource> states_;
    mutable std::array<std::once_flag, kModes.size()> built_;
    mutable std::array<std::unique_ptr<RunningTotals<StrandSource>>, kModes.size()> totals_;
};

}  // namespace

Span span_of_strand(const LaneContext& context, StrandId strand) {
    const Process& process = context.analysis.process;
    const TaskId task = process.strands.task[strand];
    Span span{process.strands.interval(strand), 1, context.index.number_of(task)};
    if (process.tasks.kind[task] != TaskKind::Thread && process.tasks.kind[task] != TaskKind::Helper)
        span.label = process.tasks.kernel[task];
    for (const Mode mode : kModes)
        span.categories[static_cast<std::size_t>(mode)] = category_of_strand(context, strand, mode);
    return span;
}

std::shared_ptr<const IdleCauses> idle_causes_of(const TimeAccount& account, const std::string& worker_kind) {
    const auto found = account.idle_stretches.find(worker_kind);
    return std::make_shared<IdleCauses>(found != account.idle_stretches.end() ? std::span(found->second)
                                                                              : std::span<const IdleStretch>());
}

std::unique_ptr<Lane> thread_lane(const LaneContext& context, ThreadId thread, std::shared_ptr<const IdleCauses> idle) {
    return std::make_unique<ThreadLane>(context, thread, std::move(idle));
}

}  // namespace taskscope
