#include "trace/model/window.hpp"

#include "trace/model/phases.hpp"

namespace taskscope {
namespace {

class TimeMap {
public:
    explicit TimeMap(const std::vector<Interval>& kept, double factor = 1)
        : kept_(kept), before_ns_(kept.size() + 1, 0), factor_(factor) {
        for (std::size_t i = 0; i < kept.size(); ++i) before_ns_[i + 1] = before_ns_[i] + kept[i].duration_ns();
    }

    Ns operator()(Ns time_ns) const {
        if (time_ns == kUnobserved) return time_ns;
        const std::size_t i = first_ending_from(time_ns);
        const Ns kept_ns = before_ns_[i] + (i < kept_.size() ? std::max<Ns>(0, time_ns - kept_[i].begin_ns) : 0);
        return factor_ == 1 ? kept_ns : scaled(kept_ns, factor_);
    }
    Interval operator()(const Interval& interval) const {
        return {(*this)(interval.begin_ns), (*this)(interval.end_ns)};
    }

    bool holds(const Interval& interval) const {
        const std::size_t i = first_ending_from(interval.end_ns);
        return i < kept_.size() && kept_[i].begin_ns <= interval.begin_ns;
    }
    bool touches(const Interval& interval) const { return holds(interval) || (*this)(interval).duration_ns() > 0; }

private:
    std::size_t first_ending_from(Ns time_ns) const {
        const auto found =
            std::partition_point(kept_.begin(), kept_.end(), [&](const Interval& i) { return i.end_ns < time_ns; });
        return static_cast<std::size_t>(found - kept_.begin());
    }

    const std::vector<Interval>& kept_;
    std::vector<Ns> before_ns_;
    double factor_;
};

template <typename Rows, typename Keep>
void keep_and_map(Rows& rows, const TimeMap& map, Keep keep) {
    std::erase_if(rows, [&](const auto& row) { return !keep(row.interval); });
    for (auto& row : rows) row.interval = map(row.interval);
}

void cut_tasks(Process& process, const TimeMap& map) {
    TaskTable& tasks = process.tasks;
    StrandTable& strands = process.strands;
    tasks.submit_ns.unpack();
    tasks.ready_ns.unpack();
    tasks.queued_ns.unpack();
    strands.begin_ns.unpack();
    strands.end_ns.unpack();
    for (const TaskId task : tasks.ids()) {
        const Ns begin_ns = tasks.first_strand[task] ? process.begin_ns(task) : tasks.submit_ns[task];
        if (!map.holds({begin_ns, std::max(begin_ns, process.end_ns(task))}))
            tasks.flags[task] |= task_flag::kOutsideWindow;
        tasks.submit_ns.plain()[task] = map(tasks.submit_ns[task]);
        for (ReportedTimes* times : {&tasks.ready_ns, &tasks.queued_ns}) {
            if ((*times)[task] != kUnobserved) times->set(task, map((*times)[task]), tasks.size());
        }
    }
    for (const StrandId strand : strands.ids()) {
        if (!map.touches(strands.interval(strand))) strands.flags[strand] |= strand_flag::kOutsideWindow;
        strands.begin_ns.plain()[strand] = map(strands.begin_ns[strand]);
        strands.end_ns.plain()[strand] = map(strands.end_ns[strand]);
    }
    process.seal();
}

template <typename Requests>
void map_requests(Requests& requests, const TimeMap& map) {
    for (Request& request : requests) {
        request.outside |= !map.holds({request.posted_ns, request.posted_ns});
        request.posted_ns = map(request.posted_ns);
        request.completed_ns = map(request.completed_ns);
        request.wait = map(request.wait);
    }
}

void map_samples(Samples& samples, const TimeMap& map) {
    for (Interval& loss : samples.losses) loss = map(loss);
    for (SampledThread& thread : samples.threads) {
        thread.lifetime = map(thread.lifetime);
        for (Sample& sample : thread.samples) {
            const Interval kept = map(sample.interval);
            const double share = sample.is_moment()
                                     ? (map.holds({sample.interval.begin_ns, sample.interval.end_ns + 1}) ? 1 : 0)
                                     : ratio(kept.duration_ns(), sample.interval.duration_ns());
            sample = {kept, scaled(sample.amount, share), sample.site, sample.kind};
        }
        std::erase_if(thread.samples, [](const Sample& sample) { return sample.amount == 0; });
    }
    std::erase_if(samples.threads, [](const SampledThread& thread) { return thread.lifetime.duration_ns() == 0; });
}

void map_times(Process& process, const TimeMap& map) {
    const auto touches = [&](const Interval& interval) { return map.touches(interval); };
    if (process.cut_phases)
        keep_and_map(*process.cut_phases, map, [&](const Interval& phase) { return map(phase).duration_ns() > 0; });
    cut_tasks(process, map);
    for (Thread& thread : process.threads) {
        thread.lifetime = map(thread.lifetime);
        if (thread.worker) thread.worker->lifetime = map(thread.worker->lifetime);
        keep_and_map(thread.states, map, touches);
        std::erase_if(thread.folds, std::not_fn(touches));
        for (Interval& fold : thread.folds) fold = map(fold);
        for (Sleep& sleep : thread.sleeps)
            sleep.asleep_ns =
                scaled(sleep.asleep_ns, ratio(map(sleep.interval).duration_ns(), sleep.interval.duration_ns()));
        keep_and_map(thread.sleeps, map, touches);
        const auto holds = [&](const Interval& interval) { return map.holds(interval); };
        for (Region& region : thread.regions)
            region = {map(region.interval), holds(region.interval) ? region.name : LabelId(), region.depth,
                      region.goes_on};
        thread.drop_nameless_regions();
        keep_and_map(thread.monitor_runs, map, holds);
        keep_and_map(thread.iterations, map, holds);
        std::erase_if(thread.folded_calls, [&](const FoldedCalls& calls) {
            return !holds({calls.begin_ns, calls.begin_ns});
        });
        for (FoldedCalls& calls : thread.folded_calls) calls.begin_ns = map(calls.begin_ns);
    }
    map_samples(process.samples, map);
    keep_and_map(process.transfers, map, touches);
    for (DeviceCall& call : process.devices.calls) call.interval = map(call.interval);
    std::erase_if(process.counters, [&](const CounterSample& sample) {
        return !map.holds({sample.time_ns, sample.time_ns});
    });
    for (CounterSample& sample : process.counters) sample.time_ns = map(sample.time_ns);
    for (RemoteEdge& edge : process.remote_edges) edge.released_ns = map(edge.released_ns);
    Communication& communication = process.communication;
    map_requests(communication.sends, map);
    map_requests(communication.receives, map);
    map_requests(communication.collectives, map);
    process.duration_ns = map(process.duration_ns);
}

}  // namespace

std::vector<Interval> united(std::vector<Interval> intervals) {
    std::sort(intervals.begin(), intervals.end(),
              [](const Interval& a, const Interval& b) { return a.begin_ns < b.begin_ns; });
    std::vector<Interval> result;
    for (const Interval& interval : intervals) {
        if (!result.empty() && interval.begin_ns <= result.back().end_ns) {
            result.back().end_ns = std::max(result.back().end_ns, interval.end_ns);
        } else {
            result.push_back(interval);
        }
    }
    return result;
}

void cut_to_window(Process& process, const std::vector<Interval>& kept) {
    const TimeMap map(kept);
    process.whole_duration_ns = process.whole_duration_ns.value_or(process.duration_ns);
    for (Phase& phase : process.cut_phases.emplace(std::vector(Phases(process).all()))) phase.tasks = 0;
    map_times(process, map);
    Health& health = process.health;
    if (health.intact_until_ns != kNever) {
        const bool before_the_gap = kept.empty() || kept.back().end_ns <= health.intact_until_ns;
        health.intact_until_ns = before_the_gap ? kNever : map(health.intact_until_ns);
    }
    process.origin_ns += kept.empty() ? 0 : kept.front().begin_ns;
    process.communication.time_is_spliced = true;
}

void cut_to_shared_window(Process& process, const Interval& kept) {
    const bool was_spliced = process.communication.time_is_spliced;
    cut_to_window(process, {kept});
    process.communication.time_is_spliced = was_spliced;
}

void cut_to_windows(Trace& trace, const std::vector<std::vector<Interval>>& kept) {
    const std::vector<TimeMap> maps(kept.begin(), kept.end());
    std::erase_if(trace.messages, [&](const Message& message) {
        return !maps[message.from.process].holds({message.from.time_ns, message.from.time_ns});
    });
    for (Message& message : trace.messages) {
        for (Message::End* end : {&message.from, &message.to}) end->time_ns = maps[end->process](end->time_ns);
    }
    if (kept.size() == 1) return cut_to_window(trace.processes.front(), kept.front());
    for (std::size_t i = 0; i < kept.size(); ++i) cut_to_shared_window(trace.processes[i], kept[i].front());
}

void stretch_time(Process& process, double factor) {
    const std::vector<Interval> everything{{0, process.duration_ns}};
    const TimeMap map(everything, factor);
    map_times(process, map);
    if (process.health.intact_until_ns != kNever) process.health.intact_until_ns = map(process.health.intact_until_ns);
}

}  // namespace taskscope
