#include "trace/import/common/stray_times.hpp"

#include "base/text.hpp"

namespace taskscope::import {
namespace {

constexpr Ns kYearNs = Ns{365} * 24 * 3600 * 1'000'000'000;
// No clock has run for ten years since it started, and no trace is older than 1990.
constexpr Ns kLongestUptimeNs = 10 * kYearNs;
constexpr Ns kFirstDateNs = 20 * kYearNs;

bool is_date(Ns time_ns) { return std::abs(time_ns) >= kLongestUptimeNs; }

template <typename Visit>
void for_each_interval(const ProcessDraft& process, Visit visit) {
    for (const Lane& lane : process.lanes) {
        for (const Slice& region : lane.regions) visit(region.interval);
        for (const Run& run : lane.runs) visit(run.interval);
        for (const State& state : lane.states) visit(state.interval);
        for (const Act& act : lane.acts) visit(Interval{act.time_ns, act.time_ns});
    }
    for (const Sample& sample : process.samples) visit(Interval{sample.time_ns, sample.time_ns});
    for (const Transfer& transfer : process.transfers) visit(transfer.interval);
    for (const device::Activity& activity : process.gpu_log) {
        if (activity.name) visit(activity.interval);
    }
}

// Whether the file's true times are dates; nothing if it does not tell.
std::optional<bool> has_dates(const Draft& draft) {
    Interval recent = kNoExtent;
    Interval dates = kNoExtent;
    std::int64_t lead_of_dates = 0;
    for (const ProcessDraft& process : draft.processes) {
        for_each_interval(process, [&](const Interval& interval) {
            extend(is_date(interval.begin_ns) ? dates : recent, interval.begin_ns);
            lead_of_dates += is_date(interval.begin_ns) ? 1 : -1;
        });
    }
    if (dates == kNoExtent || dates.duration_ns() > kYearNs) return std::nullopt;
    if (recent != kNoExtent && recent.duration_ns() > kYearNs) return std::nullopt;
    if ((recent == kNoExtent || recent == Interval{0, 0}) && dates.begin_ns >= kFirstDateNs) return true;
    return lead_of_dates != 0 ? std::optional(lead_of_dates > 0) : std::nullopt;
}

class Screen {
public:
    Screen(Draft& draft, bool keeps_dates) : draft_(draft), keeps_dates_(keeps_dates) {}

    void apply(ProcessDraft& process) {
        for (Lane& lane : process.lanes) apply(process, lane);
        process.samples.erase_if([&](const Sample& sample) { return drops(sample.time_ns, sample.name); });
        process.transfers.erase_if([&](const Transfer& transfer) { return drops(transfer.interval.begin_ns); });
        std::erase_if(process.gpu_log,
                      [&](const device::Activity& own) { return own.name && is_stray(own.interval.begin_ns); });
        process.extent = kNoExtent;
        for_each_interval(process, [&](const Interval& interval) {
            if (is_stray(interval.begin_ns)) return;
            process.see(interval.begin_ns);
            process.see(interval.end_ns);
        });
        for (DraftTask& task : process.tasks) {
            for (Ns* time_ns : {&task.submit_ns, &task.ready_ns}) {
                if (*time_ns != kNoTime && drops(*time_ns, task.kernel)) *time_ns = kNoTime;
                if (*time_ns != kNoTime) process.see(*time_ns);
            }
        }
    }

    bool drops(Ns time_ns, NameId name = NameId(0)) {
        if (!is_stray(time_ns)) return false;
        draft_.note(AnomalyKind::Repaired, "records whose time lies decades from the others'; set aside",
                    [&] { return fmt::format("{} at {} ns", draft_.names[name].name, time_ns); });
        return true;
    }

private:
    bool is_stray(Ns time_ns) const { return is_date(time_ns) != keeps_dates_; }

    void apply(ProcessDraft& process, Lane& lane) {
        lane.regions.erase_if([&](const Slice& region) { return drops(region.interval.begin_ns, region.name); });
        lane.states.erase_if([&](const State& state) { return drops(state.interval.begin_ns); });
        lane.runs.erase_if([&](const Run& run) {
            DraftTask& task = process.task(run.task);
            if (!drops(run.interval.begin_ns, task.kernel)) return false;
            if (task.extent == run.interval) task = {.submit_ns = task.submit_ns};
            return true;
        });
        for (Pile<MessageEnd>* ends : {&lane.sends, &lane.receives})
            ends->erase_if([&](const MessageEnd& end) { return drops(end.posted_ns); });
        std::erase_if(lane.collectives, [&](const NamedCollective& own) { return drops(own.collective.posted_ns); });
        for (Ns* time_ns : {&lane.lifetime.begin_ns, &lane.lifetime.end_ns}) {
            if (*time_ns != kNoTime && is_stray(*time_ns)) *time_ns = kNoTime;
        }
        // Acts pair up, so they stay; they are played no earlier than the one before.
        for (Act& act : lane.acts) act.time_ns = is_stray(act.time_ns) ? -kMaxTimeNs : act.time_ns;
    }

    Draft& draft_;
    bool keeps_dates_;
};

}  // namespace

void set_aside_stray_times(Draft& draft) {
    if (const Interval extent = draft.extent(); extent.end_ns < extent.begin_ns + kLongestUptimeNs) return;
    const std::optional<bool> keeps_dates = has_dates(draft);
    if (!keeps_dates) return;
    Screen screen(draft, *keeps_dates);
    for (ProcessDraft& process : draft.processes) screen.apply(process);
    draft.links.erase_if(
        [&](const Link& link) { return screen.drops(link.from.time_ns) || screen.drops(link.to.time_ns); });
}

}  // namespace taskscope::import
