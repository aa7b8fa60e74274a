#include "present/timeline/tracks.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>

#include "base/parallel.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope {
namespace {

struct Intervals {
    BigVector<Ns> begins_ns;
    BigVector<Ns> ends_ns;

    void add(Ns begin_ns, Ns end_ns, Ns offset_ns) {
        if (end_ns <= begin_ns) return;
        begins_ns.push_back(begin_ns + offset_ns);
        ends_ns.push_back(end_ns + offset_ns);
    }
    Level level() && { return Level::of_intervals(std::move(begins_ns), std::move(ends_ns)); }
};

Track busy_workers(const Process& process, const TaskClasses& classes, const Legend& legend, Ns offset_ns) {
    std::vector<Intervals> by_class(legend.of(Mode::Kernel).size());
    for (const StrandId strand : process.strands.ids()) {
        const TaskId task = process.strands.task[strand];
        const TaskKind kind = process.tasks.kind[task];
        if (kind != TaskKind::Explicit && kind != TaskKind::Member && kind != TaskKind::Callback) continue;
        by_class[classes.of(task, Mode::Kernel) - kFirstClass].add(process.strands.begin_ns[strand],
                                                                   process.strands.end_ns[strand], offset_ns);
    }
    Track track{"busy workers", true};
    for (std::size_t i = 0; i < by_class.size(); ++i) {
        if (by_class[i].begins_ns.empty()) continue;
        track.series.push_back(
            {legend.of(Mode::Kernel)[i].name, static_cast<Category>(kFirstClass + i), std::move(by_class[i]).level()});
    }
    return track;
}

Track submitted_tasks(const Process& process, Ns offset_ns) {
    Intervals submitted;
    for (const TaskId task : process.tasks.ids()) {
        if (process.tasks.kind[task] != TaskKind::Explicit) continue;
        submitted.add(process.tasks.submit_ns[task],
                      process.tasks.has(task, task_flag::kFinished) ? process.end_ns(task) : process.duration_ns,
                      offset_ns);
    }
    Track track{"submitted tasks"};
    if (!submitted.begins_ns.empty())
        track.series.push_back({"submitted and unfinished", {}, std::move(submitted).level()});
    return track;
}

Track ready_tasks(const ProcessAnalysis& analysis, Ns offset_ns) {
    Track track{"ready tasks"};
    const TaskTable& tasks = analysis.process.tasks;
    const Available<StrandGraph>& graph = analysis.graph();
    if (!graph || std::find(tasks.kind.begin(), tasks.kind.end(), TaskKind::Explicit) == tasks.kind.end()) return track;
    Intervals ready;
    for (const TaskId task : tasks.ids()) {
        const StrandId first = tasks.first_strand[task];
        if (tasks.kind[task] != TaskKind::Explicit || !first) continue;
        ready.add(std::max(graph->ready_ns[node_of(first)], tasks.ready_ns[task]), analysis.process.begin_ns(task),
                  offset_ns);
    }
    track.series.push_back({"ready and not started", {}, std::move(ready).level()});
    return track;
}

// Where there are more workers than colours, neighbours share a series.
Track queued_tasks(const Process& process, Ns offset_ns) {
    Track track{"workers' queues", true};
    if (!process.tasks.queue.used()) return track;
    std::map<std::int64_t, std::string_view> workers;
    for (const Thread& thread : process.threads) {
        if (thread.worker) workers.try_emplace(thread.worker->id, thread.worker->name);
    }
    const std::size_t per_series = (workers.size() + kSequenceColours - 1) / kSequenceColours;
    std::map<std::int64_t, std::size_t> series_of;
    for (const auto& [id, name] : workers) {
        const std::size_t place = series_of.size();
        series_of[id] = place / per_series;
        if (place % per_series == 0) {
            track.series.push_back({.name = std::string(name), .colour = sequence_colour(place / per_series)});
        } else if ((place + 1) % per_series == 0 || place + 1 == workers.size()) {
            track.series.back().name += fmt::format(" to {}", name);
        }
    }
    std::vector<Intervals> queues(track.series.size());
    for (const TaskId task : process.tasks.ids()) {
        const auto series = series_of.find(process.tasks.queue[task].value_or(-1));
        const Interval queued = time_in_queue(process, task);
        if (series != series_of.end()) queues[series->second].add(queued.begin_ns, queued.end_ns, offset_ns);
    }
    for (std::size_t i = 0; i < queues.size(); ++i) track.series[i].level = std::move(queues[i]).level();
    return track;
}

}  // namespace

void Level::step_to(Ns time_ns, double value) {
    if (!times_ns_.empty() && times_ns_.back() == time_ns) {
        values_.back() = value;
        return;
    }
    if (!times_ns_.empty()) integral_ += values_.back() * static_cast<double>(time_ns - times_ns_.back());
    if (times_ns_.size() % kBlock == 0) {
        block_integrals_.push_back(integral_);
        block_times_ns_.push_back(time_ns);
    }
    times_ns_.push_back(time_ns);
    values_.push_back(value);
}

double Level::integral_until(Ns time_ns) const {
    const auto later = std::upper_bound(block_times_ns_.begin(), block_times_ns_.end(), time_ns);
    if (later == block_times_ns_.begin()) return 0;
    const auto block = static_cast<std::size_t>(later - block_times_ns_.begin()) - 1;
    double integral = block_integrals_[block];
    for (std::size_t i = block * kBlock; i < times_ns_.size() && times_ns_[i] < time_ns; ++i) {
        const Ns until_ns = i + 1 < times_ns_.size() ? std::min(times_ns_[i + 1], time_ns) : time_ns;
        integral += values_[i] * static_cast<double>(until_ns - times_ns_[i]);
    }
    return integral;
}

std::vector<double> Level::means(const Pixels& pixels) const {
    std::vector<double> result;
    double before = integral_until(pixels.edge_ns(0));
    for (std::size_t x = 0; x < pixels.count; ++x) {
        const double after = integral_until(pixels.edge_ns(x + 1));
        result.push_back(ratio(after - before, pixels.at(x).duration_ns()));
        before = after;
    }
    return result;
}

Level Level::of_intervals(BigVector<Ns> begins_ns, BigVector<Ns> ends_ns) {
    boost::sort::spreadsort::integer_sort(begins_ns.begin(), begins_ns.end());
    boost::sort::spreadsort::integer_sort(ends_ns.begin(), ends_ns.end());
    Level level;
    level.times_ns_.reserve(2 * ends_ns.size());
    level.values_.reserve(2 * ends_ns.size());
    double open = 0;
    auto begin = begins_ns.begin();
    for (const Ns end_ns : ends_ns) {
        for (; begin != begins_ns.end() && *begin < end_ns; ++begin) level.step_to(*begin, ++open);
        level.step_to(end_ns, --open);
    }
    return level;
}

std::vector<Track> tracks_of(const ProcessAnalysis& analysis, const TaskClasses& classes, const Legend& legend,
                             Ns offset_ns) {
    const Process& process = analysis.process;
    std::vector<Track> tracks(4);
    in_parallel([&] { tracks[0] = busy_workers(process, classes, legend, offset_ns); },
                [&] { tracks[1] = submitted_tasks(process, offset_ns); },
                [&] { tracks[2] = ready_tasks(analysis, offset_ns); },
                [&] { tracks[3] = queued_tasks(process, offset_ns); });
    std::map<LabelId, Level> counters;
    for (const auto& [time_ns, name, value] : process.counters) {
        if (std::isfinite(value) && (counters.size() < kMaxCounterTracks || counters.contains(name)))
            counters[name].step_to(time_ns + offset_ns, value);
    }
    for (auto& [name, level] : counters)
        tracks.push_back({process.labels[name].name, false, {{process.labels[name].name, {}, std::move(level)}}});
    std::erase_if(tracks, [](const Track& track) { return track.series.empty(); });
    return tracks;
}

}  // namespace taskscope
