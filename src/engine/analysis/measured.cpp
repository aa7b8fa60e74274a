#include "engine/analysis/measured.hpp"

#include <strings.h>

#include "trace/model/library_calls.hpp"

namespace taskscope {
namespace {

template <typename Sum, typename More>
void add_known(std::optional<Sum>& sum, const std::optional<More>& more) {
    if (more) sum = sum.value_or(0) + static_cast<Sum>(*more);
}

// One part that is unknown makes the sum unknown.
void add_strictly(std::optional<std::int64_t>& sum, std::optional<std::int64_t> more) {
    sum = sum && more ? std::optional(std::min(*sum, INT64_MAX / 2) + std::min(*more, INT64_MAX / 2)) : std::nullopt;
}

std::optional<std::int64_t> counted(std::int64_t count) { return count >= 0 ? std::optional(count) : std::nullopt; }

void add_event(EventSums& sums, const std::string& event, std::optional<std::int64_t> count) {
    add_strictly(sums.try_emplace(event, 0).first->second, count);
}

Rated& entry_for(NamedDetail& detail, const std::string& size) {
    return detail.sizes[detail.sizes.size() < NamedDetail::kMaxSizes || detail.sizes.contains(size) ? size : "other"];
}

// Spares a look-up by text for each task.
class Details {
public:
    Details(const Process& process, std::map<std::string, NamedDetail>& by_name)
        : process_(process), by_name_(by_name) {}

    NamedDetail& operator[](LabelId label) {
        if (by_label_.empty()) by_label_.resize(process_.labels.size());
        if (by_label_[label.value] == nullptr) by_label_[label.value] = &by_name_[process_.labels[label].name];
        return *by_label_[label.value];
    }

private:
    const Process& process_;
    std::map<std::string, NamedDetail>& by_name_;
    std::vector<NamedDetail*> by_label_;
};

// Likewise for the entry of a name and a size, which the caller knows by a number.
class SizeEntries {
public:
    explicit SizeEntries(Details& details) : details_(details) {}

    template <typename Text>
    Rated& of(LabelId label, std::uint32_t size, Text text) {
        Rated*& entry = entries_[std::uint64_t{label.value} << 32 | size];
        if (entry == nullptr) entry = &entry_for(details_[label], text());
        return *entry;
    }

private:
    Details& details_;
    tsl::robin_map<std::uint64_t, Rated*, MixedHash> entries_;
};

bool is_listed(const TaskTable& tasks, TaskId task) {
    return task && (tasks.counted(task) ||
                    (tasks.kind[task] == TaskKind::Member && !tasks.has(task, task_flag::kOutsideWindow)));
}

void add_tasks(const Process& process, Details& kernels) {
    const TaskTable& tasks = process.tasks;
    const Measurements& measurements = process.measurements;
    if (!measurements.bytes.used() && measurements.task_counts.empty()) return;
    SizeEntries entries(kernels);
    for (const TaskId task : tasks.ids()) {
        if (!is_listed(tasks, task)) continue;
        const auto bytes = measurements.bytes[task];
        if (bytes) add_known(kernels[tasks.kernel[task]].bytes, bytes);
        if (const auto size = measurements.size[task]) {
            const auto index = static_cast<std::uint32_t>(*size);
            const std::uint64_t executions =
                tasks.kind[task] == TaskKind::Member ? process.executions_of(tasks.parent[task]) : 1;
            entries.of(tasks.kernel[task], index, [&] { return measurements.sizes[index]; })
                .add(process.own_ns(task), tasks.flops[task], bytes, executions > 1 ? executions : 0);
        }
        for (std::size_t event = 0; event < measurements.task_counts.size(); ++event) {
            const auto& counts = measurements.task_counts[event];
            if (!counts.empty())
                add_event(kernels[tasks.kernel[task]].events, measurements.events[event], counted(counts[task]));
        }
    }
}

void add_volume(std::optional<DataVolume>& sum, const DataVolume& more) { sum ? sum->add(more) : void(sum = more); }

void add_volumes_of_tasks(const Process& process, Details& kernels) {
    const DataVolumes volume(process);
    for (const TaskId task : volume.observed() ? process.tasks.ids() : IdRange<TaskId>()) {
        if (process.tasks.counted(task)) add_volume(kernels[process.tasks.kernel[task]].volume, volume.of(task));
    }
}

void add_calls(const Process& process, const Thread& thread, Details& kernels, Details& regions) {
    if (thread.shapes.empty()) return;
    // A call on empty vectors counts, but not a region that never states a problem.
    Column<LabelId, std::uint8_t> sized(process.labels.size(), 0);
    for (const Region& call : thread.regions) {
        const ShapeId id = thread.call_of(call).shape;
        sized[call.name] |= id && thread.shapes[id].states_a_problem() ? 1 : 0;
    }
    SizeEntries entries(regions);
    for (const Region& call : thread.regions) {
        const ShapeId id = thread.call_of(call).shape;
        if (!id || sized[call.name] == 0) continue;
        const CallShape& shape = thread.shapes[id];
        entries.of(call.name, id.value, [&] { return shape.size_text(); })
            .add(call.interval.duration_ns(), shape.known_flops(), shape.bytes);
        add_known(regions[call.name].bytes, std::optional(shape.bytes));
    }
    for_each_outermost_call(thread, [&](const Region& call, TaskId caller, const CallShape& /*shape*/) {
        if (is_listed(process.tasks, caller))
            add_known(kernels[process.tasks.kernel[caller]].library_ns, std::optional(call.interval.duration_ns()));
    });
}

void add_folded_calls(const Process& process, const Thread& thread, Details& kernels, Details& regions) {
    for (const FoldedCalls& calls : thread.folded_calls) {
        NamedDetail& detail = regions[calls.name];
        const CallShape& sums = thread.shapes[calls.sums];
        detail.sizes["folded"].add(calls.estimated_ns, sums.known_flops(), sums.bytes, calls.count);
        add_known(detail.bytes, std::optional(sums.bytes));
        if (is_listed(process.tasks, calls.caller))
            add_known(kernels[process.tasks.kernel[calls.caller]].library_ns, std::optional(calls.estimated_ns));
    }
}

void add_monitors(const Process& process, const Thread& thread, Measured& measured) {
    std::map<LabelId, MonitorSums> sums;
    for (const MonitorRun& run : thread.monitor_runs) {
        MonitorSums& sum = sums[run.name];
        ++sum.runs;
        sum.time_ns += run.interval.duration_ns();
        add_strictly(sum.cycles, counted(run.cycles));
        for (const auto& [event, count] : std::span(thread.monitor_counts).subspan(run.first_count, run.count_count))
            add_event(sum.events, process.measurements.events[event], counted(count));
    }
    for (const auto& [name, sum] : sums) {
        MonitorTotals& totals = measured.monitors[process.labels[name].name];
        totals.all.merge(sum);
        totals.by_thread[{process.system_id, thread.system_id}].merge(sum);
    }
}

void merge_details(std::map<std::string, NamedDetail>& ours, const std::map<std::string, NamedDetail>& theirs) {
    for (const auto& [name, other] : theirs) {
        NamedDetail& detail = ours[name];
        add_known(detail.bytes, other.bytes);
        add_known(detail.library_ns, other.library_ns);
        if (other.volume) add_volume(detail.volume, *other.volume);
        for (const auto& [size, rated] : other.sizes) entry_for(detail, size).merge(rated);
        for (const auto& [event, count] : other.events) add_event(detail.events, event, count);
    }
}

}  // namespace

void Rated::add(Ns duration_ns, std::optional<std::int64_t> more_flops, std::optional<std::int64_t> more_bytes,
                std::uint64_t folded) {
    const bool first = durations.count() == 0;
    const auto add_to = [&](std::optional<double>& sum, std::optional<std::int64_t> more) {
        sum = more && (sum || first) ? std::optional(sum.value_or(0) + static_cast<double>(*more)) : std::nullopt;
    };
    folded > 0 ? durations.add_folded(folded, duration_ns) : durations.add(duration_ns);
    add_to(flops, more_flops);
    add_to(bytes, more_bytes);
}

void Rated::merge(const Rated& other) {
    const bool first = durations.count() == 0;
    durations.merge(other.durations);
    for (const auto figure : {&Rated::flops, &Rated::bytes}) {
        const std::optional<double>& more = other.*figure;
        this->*figure =
            more && (this->*figure || first) ? std::optional((this->*figure).value_or(0) + *more) : std::nullopt;
    }
}

void MonitorSums::merge(const MonitorSums& other) {
    runs += other.runs;
    time_ns += other.time_ns;
    add_strictly(cycles, other.cycles);
    for (const auto& [event, count] : other.events) add_event(events, event, count);
}

void Measured::merge(const Measured& other) {
    merge_details(kernels, other.kernels);
    merge_details(regions, other.regions);
    for (const auto& [name, theirs] : other.monitors) {
        monitors[name].all.merge(theirs.all);
        for (const auto& [thread, sums] : theirs.by_thread) monitors[name].by_thread[thread].merge(sums);
    }
}

Measured measured_of(const Process& process) {
    Measured measured;
    Details kernels(process, measured.kernels);
    Details regions(process, measured.regions);
    add_tasks(process, kernels);
    add_volumes_of_tasks(process, kernels);
    for (const Thread& thread : process.threads) {
        add_calls(process, thread, kernels, regions);
        add_folded_calls(process, thread, kernels, regions);
        add_monitors(process, thread, measured);
    }
    if (const std::optional<Totals>& totals = process.measurements.totals) {
        for (const Totals::Named& kernel : totals->kernels) add_known(kernels[kernel.name].bytes, kernel.bytes);
        for (const Totals::Named& region : totals->regions) add_known(regions[region.name].bytes, region.bytes);
    }
    return measured;
}

std::vector<DerivedRate> ratios_of(const EventSums& events) {
    const auto count = [&](const std::string& name) -> std::optional<std::int64_t> {
        const auto found = std::find_if(events.begin(), events.end(), [&](const auto& event) {
            return strcasecmp(event.first.c_str(), name.c_str()) == 0 ||
                   strcasecmp(event.first.c_str(), ("PAPI_" + name).c_str()) == 0;
        });
        return found != events.end() ? found->second : std::nullopt;
    };
    std::vector<DerivedRate> rates;
    const auto derive = [&](const std::string& name, const std::string& part, const std::string& whole) {
        const auto above = count(part);
        const auto below = count(whole);
        if (above && below && *below > 0) rates.push_back({name, ratio(*above, *below)});
    };
    derive("instructions per cycle", "TOT_INS", "TOT_CYC");
    derive("instructions per cycle", "perf::INSTRUCTIONS", "perf::CYCLES");
    derive("flops per cycle", "FP_OPS", "TOT_CYC");
    derive("branch miss ratio", "BR_MSP", "BR_CN");
    for (const std::string level : {"L1", "L2", "L3"}) {
        derive(level + " data miss ratio", level + "_DCM", level + "_DCA");
        derive(level + " miss ratio", level + "_TCM", level + "_TCA");
    }
    return rates;
}

}  // namespace taskscope
