#include "engine/analysis/profile.hpp"

#include "engine/analysis/kernel_ids.hpp"

#include <utility>

namespace taskscope {
namespace {

// The entries are large, and there may be a million: only their keys are moved about.
struct SortKey {
    Ns total_ns;
    std::array<std::uint64_t, 2> name_start;  // settles most ties without a look at the name
    const std::string* name;
    std::uint32_t index;

    SortKey(const Durations& durations, const std::string& whole_name, std::size_t of_entry)
        : total_ns(durations.total_ns()), name_start{}, name(&whole_name), index(static_cast<std::uint32_t>(of_entry)) {
        for (std::size_t i = 0; i < std::min(whole_name.size(), sizeof name_start); ++i)
            name_start[i / 8] |= std::uint64_t{static_cast<unsigned char>(whole_name[i])} << (56 - 8 * (i % 8));
    }
    bool operator<(const SortKey& other) const {
        if (total_ns != other.total_ns) return total_ns > other.total_ns;
        if (name_start[0] != other.name_start[0]) return name_start[0] < other.name_start[0];
        return name_start[1] != other.name_start[1] ? name_start[1] < other.name_start[1] : *name < *other.name;
    }
};

BigVector<std::uint32_t> order_by_total(const BigVector<NamedTimes>& list) {
    BigVector<SortKey> keys;
    keys.reserve(list.size());
    for (const NamedTimes& times : list) keys.emplace_back(times.durations, times.name, keys.size());
    std::sort(keys.begin(), keys.end());
    BigVector<std::uint32_t> order(keys.size());
    std::transform(keys.begin(), keys.end(), order.begin(), [](const SortKey& key) { return key.index; });
    return order;
}

// In place, cycle by cycle.
void sort_by_total(BigVector<NamedTimes>& list) {
    BigVector<std::uint32_t> order = order_by_total(list);
    for (std::uint32_t first = 0; first < order.size(); ++first) {
        if (order[first] == first) continue;
        NamedTimes displaced = std::move(list[first]);
        std::uint32_t hole = first;
        for (; order[hole] != first; hole = std::exchange(order[hole], hole)) list[hole] = std::move(list[order[hole]]);
        order[hole] = hole;
        list[hole] = std::move(displaced);
    }
}

class NamedTally {
public:
    explicit NamedTally(const Process& process) : process_(process), slots_(process.labels.size()) {}

    void add(LabelId label, Ns duration_ns, std::optional<std::int64_t> flops, std::uint64_t folded = 0) {
        NamedTimes& times = of(label);
        folded > 0 ? times.durations.add_folded(folded, duration_ns) : times.durations.add(duration_ns);
        times.flops = flops && times.flops ? std::optional(*times.flops + static_cast<double>(*flops)) : std::nullopt;
    }

    void count_executions(LabelId label, std::uint64_t executions) { of(label).executions += executions; }

    // A region that is open further out as well adds a call, but no time.
    void add_regions(const Thread& thread) {
        std::vector<const Region*> open;
        tsl::robin_map<std::uint32_t, std::uint32_t> levels;  // by name
        const auto close_while = [&](auto has_ended) {
            for (; !open.empty() && has_ended(*open.back()); open.pop_back()) --levels[open.back()->name.value];
        };
        const auto move_self_time = [&](LabelId name, Ns time_ns) {
            of(name).self_ns = of(name).self_ns.value_or(0) + time_ns;
            if (!open.empty()) of(open.back()->name).self_ns.value() -= time_ns;
        };
        auto folded = thread.folded_calls.begin();
        const auto add_folded_before = [&](Ns time_ns) {
            for (; folded != thread.folded_calls.end() && folded->begin_ns < time_ns; ++folded) {
                close_while([&](const Region& outer) { return outer.interval.end_ns <= folded->begin_ns; });
                add(folded->name, folded->estimated_ns, std::nullopt, folded->count);
                move_self_time(folded->name, folded->estimated_ns);
            }
        };
        for (const Region& region : thread.regions) {
            add_folded_before(region.interval.begin_ns);
            close_while([&](const Region& outer) {
                return outer.depth >= region.depth || outer.interval.end_ns < region.interval.end_ns;
            });
            move_self_time(region.name, region.interval.overlap_ns({0, kNever}));
            const bool recursive = levels[region.name.value]++ > 0;
            open.push_back(&region);
            of(region.name).flops.reset();
            if (region.goes_on) continue;
            add(region.name, region.interval.duration_ns(), std::nullopt);
            if (recursive) of(region.name).durations.discount(region.interval.duration_ns());
        }
        add_folded_before(kNever);
    }

    void add(const std::vector<Totals::Named>& totals) {
        for (const Totals::Named& named : totals) {
            NamedTimes& times = of(named.name);
            times.durations.merge(named.durations);
            times.flops = named.flops && times.flops ? std::optional(*times.flops + *named.flops) : std::nullopt;
        }
    }

    BigVector<NamedTimes> sorted() && {
        sort_by_total(list_);
        return std::move(list_);
    }

private:
    static constexpr std::size_t kFewNames = 4096;

    NamedTimes& of(LabelId label) {
        Id<NamedTimes>& slot = slots_[label];
        if (!slot) {
            if (list_.size() == kFewNames) list_.reserve(slots_.size());
            slot = Id<NamedTimes>(list_.size());
            const Label& named = process_.labels[label];
            list_.push_back({named.name, named.source.empty() ? named.site : named.source, {}, 0.0});
        }
        return list_[slot.value];
    }

    const Process& process_;
    Column<LabelId, Id<NamedTimes>> slots_;
    BigVector<NamedTimes> list_;
};

std::vector<CounterTotals> counters_of(const Process& process) {
    std::map<LabelId, CounterTotals> totals;
    for (const auto& [time_ns, name, value] : process.counters) {
        CounterTotals& counter = totals[name];
        if (counter.samples++ == 0) counter = {process.labels[name].name, 1, value, value};
        counter.min = std::min(counter.min, value);
        counter.max = std::max(counter.max, value);
        counter.last = value;
    }
    std::vector<CounterTotals> list;
    list.reserve(totals.size());
    for (auto& [name, counter] : totals) list.push_back(std::move(counter));
    return list;
}

// Known if each of the region's runs was a library call.
void add_flops_of_calls(NamedTimes& region, const Measured& measured) {
    const auto detail = measured.regions.find(region.name);
    if (detail == measured.regions.end()) return;
    std::uint64_t calls = 0;
    double flops = 0;
    for (const auto& [size, rated] : detail->second.sizes) {
        calls += rated.flops ? rated.durations.count() : 0;
        flops += rated.flops.value_or(0);
    }
    if (calls == region.durations.count()) region.flops = flops;
}

template <typename List, typename Combine>
void merge_by_name(List& ours, const List& theirs, Combine combine) {
    std::map<std::string, std::size_t> index;
    for (std::size_t i = 0; i < ours.size(); ++i) index[ours[i].name] = i;
    for (const auto& entry : theirs) {
        if (const auto known = index.find(entry.name); known != index.end()) {
            combine(ours[known->second], entry);
        } else {
            ours.push_back(entry);
        }
    }
}

}  // namespace

std::vector<std::string> ids_of(const BigVector<NamedTimes>& list) {
    std::vector<std::string_view> names;
    names.reserve(list.size());
    for (const NamedTimes& times : list) names.emplace_back(times.name);
    return ids_of(names);
}

Profile profile_of(const Process& process) {
    const TaskTable& tasks = process.tasks;
    Profile profile;
    NamedTally kernels(process);
    NamedTally members(process);
    NamedTally regions(process);
    std::vector<bool> counted_teams;
    for (const TaskId task : tasks.ids()) {
        if (tasks.has(task, task_flag::kOutsideWindow)) continue;
        if (tasks.counted(task)) {
            ++profile.tasks;
            // A collective's time lies between its strands.
            const Ns time_ns = process.devices.operation_of(task) != nullptr
                                   ? process.end_ns(task) - process.begin_ns(task)
                                   : process.own_ns(task);
            kernels.add(tasks.kernel[task], time_ns, tasks.flops[task]);
        } else if (tasks.kind[task] == TaskKind::Explicit) {
            ++profile.unfinished_tasks;
        } else if (tasks.kind[task] == TaskKind::Cancelled) {
            ++profile.cancelled_tasks;
        } else if (tasks.kind[task] == TaskKind::Member) {
            const std::uint64_t executions = process.executions_of(tasks.parent[task]);
            members.add(tasks.kernel[task], process.own_ns(task), tasks.flops[task], executions > 1 ? executions : 0);
            counted_teams.resize(tasks.size());
            if (const TaskId team = tasks.parent[task]; team && !counted_teams[team.value]) {
                counted_teams[team.value] = true;
                members.count_executions(tasks.kernel[task], executions);
            }
        }
    }
    for (const Thread& thread : process.threads) regions.add_regions(thread);
    for (const Transfer& transfer : process.transfers) profile.transfer_bytes += transfer.bytes;
    profile.transfer_count = process.transfers.size();
    if (const std::optional<Totals>& totals = process.measurements.totals) {
        kernels.add(totals->kernels);
        members.add(totals->parallel_regions);
        regions.add(totals->regions);
        for (const Totals::Named& kernel : totals->kernels) profile.tasks += kernel.durations.count();
        profile.transfer_count = totals->transfer_count;
        profile.transfer_bytes = totals->transfer_bytes;
    }
    profile.kernels = std::move(kernels).sorted();
    profile.parallel_regions = std::move(members).sorted();
    profile.regions = std::move(regions).sorted();
    profile.counters = counters_of(process);
    profile.measured = measured_of(process);
    profile.locks = lock_profile_of(process);
    for (NamedTimes& region : profile.regions) add_flops_of_calls(region, profile.measured);
    return profile;
}

void Profile::merge(Profile&& other) {
    for (const auto list : {&Profile::kernels, &Profile::regions, &Profile::parallel_regions}) {
        if ((this->*list).empty()) {
            this->*list = std::move(other.*list);
            continue;
        }
        merge_by_name(this->*list, other.*list, [](NamedTimes& ours, const NamedTimes& theirs) {
            ours.durations.merge(theirs.durations);
            ours.executions += theirs.executions;
            ours.self_ns =
                ours.self_ns && theirs.self_ns ? std::optional(*ours.self_ns + *theirs.self_ns) : std::nullopt;
            ours.flops = ours.flops && theirs.flops ? std::optional(*ours.flops + *theirs.flops) : std::nullopt;
        });
        sort_by_total(this->*list);
    }
    merge_by_name(counters, other.counters, [](CounterTotals& ours, const CounterTotals& theirs) {
        ours = {ours.name, ours.samples + theirs.samples, std::min(ours.min, theirs.min),
                std::max(ours.max, theirs.max), theirs.last};
    });
    merge_loops(loops, other.loops);
    measured.merge(other.measured);
    for (const auto& [name, lock] : other.locks) locks[name].merge(lock);
    tasks += other.tasks;
    unfinished_tasks += other.unfinished_tasks;
    cancelled_tasks += other.cancelled_tasks;
    transfer_count += other.transfer_count;
    transfer_bytes += other.transfer_bytes;
}

std::vector<IterationSpan> merged(std::vector<IterationSpan> spans) {
    std::sort(spans.begin(), spans.end(), [](const auto& a, const auto& b) { return a.iteration < b.iteration; });
    std::vector<IterationSpan> list;
    for (const IterationSpan& span : spans) {
        if (list.empty() || list.back().iteration != span.iteration) list.push_back({span.iteration, span.interval});
        list.back().add(span);
    }
    return list;
}

std::vector<IterationSpan> iterations_of(const Process& process) {
    std::vector<IterationSpan> spans;
    for (const TaskId task : process.tasks.iteration.used() ? process.tasks.ids() : IdRange<TaskId>()) {
        const auto iteration = process.tasks.iteration[task];
        if (!iteration || !process.tasks.counted(task)) continue;
        const Interval interval{process.begin_ns(task), process.end_ns(task)};
        if (spans.empty() || spans.back().iteration != *iteration) spans.push_back({*iteration, interval});
        spans.back().add({*iteration, interval, 1});
    }
    if (!spans.empty()) return merged(std::move(spans));
    for (const Thread& thread : process.threads) {
        for (const auto& [iteration, interval] : thread.iterations) spans.push_back({iteration, interval});
    }
    return merged(std::move(spans));
}

}  // namespace taskscope
