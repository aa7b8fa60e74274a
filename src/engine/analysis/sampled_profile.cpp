#include "engine/analysis/sampled_profile.hpp"

#include "base/text.hpp"
#include "engine/analysis/sample_cursor.hpp"
#include "engine/analysis/worker_activity.hpp"

namespace taskscope {
namespace {

constexpr std::array kPreemptions{SampleKind::PreemptedByProgram, SampleKind::PreemptedByUs,
                                  SampleKind::PreemptedByOthers, SampleKind::Preempted};
constexpr double kMostLostShare = 0.05;
constexpr double kLeastBusyForPolling = 0.9;

FunctionKey key_of(const SampledFunction& function) { return {function.name, function.module, function.start}; }

std::string place_of(const CodeLine& line) { return fmt::format("{}:{}", line.file, line.line); }

double lost_share(const Process& process) {
    Ns lost_ns = 0;
    for (const Interval& loss : process.samples.losses) lost_ns += loss.duration_ns();
    return ratio(lost_ns, process.duration_ns);
}

void gather(CoreUse& use, SampleCursor& cursor, const Interval& interval) {
    use.total_ns += interval.duration_ns();
    cursor.over(interval, [&](const Sample& sample, double amount) { use[sample.kind] += amount; });
}

class ProfileOfSamples {
public:
    ProfileOfSamples(const Process& process, const Phases& phases)
        : process_(process), samples_(process.samples), phases_(phases), sites_(samples_.sites.size()) {}

    SampledProfile make() {
        profile_.method = samples_.method;
        profile_.lacking = samples_.lacking;
        for (const SampledThread& thread : samples_.threads) add_thread(thread);
        for (const Thread& thread : process_.threads) {
            const SampledThread* seen = samples_of(process_, thread);
            if (seen != nullptr && thread.worker) add_worker(thread, *seen);
            if (!profile_.has_events()) continue;
            add_strands(thread, seen);
            add_regions(thread, seen);
        }
        kernels_.name(process_, profile_.kernels);
        parallel_regions_.name(process_, profile_.parallel_regions);
        regions_.name(process_, profile_.regions);
        add_functions();
        return std::move(profile_);
    }

private:
    struct SiteTimes {
        Ns self_ns = 0;
        Ns serial_ns = 0;
        std::int64_t page_faults = 0;
    };
    struct LabelledUse {
        std::map<LabelId, CoreUse> uses;
        std::set<LabelId> untold;

        void name(const Process& process, NamedUse& named) const {
            for (const auto& [label, use] : uses) named.uses[process.labels[label].name].add(use);
            for (const LabelId label : untold) named.untold.insert(process.labels[label].name);
        }
    };

    void add_thread(const SampledThread& thread) {
        ThreadUse& own = profile_.threads[{0, thread.system_id}];
        own = {thread.name, {thread.lifetime.duration_ns()}};
        std::map<FunctionId, Ns> functions_ns;
        for (const Sample& sample : thread.samples) {
            own.use[sample.kind] += static_cast<double>(sample.amount);
            if (!sample.site) continue;
            if (sample.kind == SampleKind::Faults) {
                sites_[sample.site].page_faults += sample.amount;
            } else {
                sites_[sample.site].self_ns += sample.amount;
                functions_ns[samples_.sites[sample.site].function()] += sample.amount;
            }
        }
        for (const auto& [function, time_ns] : functions_ns)
            own.functions_ns[samples_.functions[function].name] += time_ns;
    }

    void add_worker(const Thread& thread, const SampledThread& seen) {
        const bool polled = !profile_.has_events();
        SampleCursor cursor(seen);
        CoreUse unplaced;
        Ns executing_ns = 0;  // of the unplaced time
        Ns waiting_ns = 0;
        const auto visit = [&](const Interval& interval, Activity activity) {
            const bool executes = activity == Cause::Executing;
            const bool waits = !activity || activity == Cause::Communication;
            if (polled || lies_in_fold(thread, interval)) {
                gather(unplaced, cursor, interval);
                executing_ns += executes ? interval.duration_ns() : 0;
                waiting_ns += waits ? interval.duration_ns() : 0;
            } else if (executes || waits) {
                gather(executes ? profile_.executing : profile_.waiting, cursor, interval);
            }
        };
        for_each_activity(process_, phases_, thread, seen.lifetime, visit, [](StrandId, Ns) {});
        if (unplaced.total_ns == 0) return;
        if (polled && ratio(executing_ns, unplaced.total_ns) < kLeastBusyForPolling) profile_.places_executing = false;
        // Sleep counts as waiting as far as it fits; all else is shared out by time.
        const Ns asleep_ns = std::min(unplaced.blocked_ns(), waiting_ns);
        unplaced.total_ns -= asleep_ns;
        unplaced[SampleKind::Blocked] -= static_cast<double>(asleep_ns);
        profile_.waiting.total_ns += asleep_ns;
        profile_.waiting[SampleKind::Blocked] += static_cast<double>(asleep_ns);
        profile_.waiting.add(unplaced, ratio(waiting_ns - asleep_ns, unplaced.total_ns));
        profile_.executing.add(unplaced, ratio(executing_ns, unplaced.total_ns));
    }

    void add_serial(SampleCursor& cursor, const Interval& own) {
        for (Ns now_ns = own.begin_ns; now_ns < own.end_ns;) {
            const Phase* phase = phases_.next_from(now_ns);
            const Interval alone{now_ns,
                                 std::clamp(phase != nullptr ? phase->interval.begin_ns : kNever, now_ns, own.end_ns)};
            gather(profile_.serial, cursor, alone);
            cursor.over(alone, [&](const Sample& sample, double /*amount*/) {
                if (sample.kind == SampleKind::User && sample.site) sites_[sample.site].serial_ns += sample.amount;
            });
            now_ns = phase != nullptr ? phase->interval.end_ns : own.end_ns;
        }
    }

    void add_strands(const Thread& thread, const SampledThread* seen) {
        const SampledThread unseen;
        SampleCursor cursor(seen != nullptr ? *seen : unseen);
        const TaskTable& tasks = process_.tasks;
        const bool has_serial_parts = thread.main && !phases_.all().empty() && !process_.communication.rank_is_worker;
        for (const StrandId strand : thread.strands) {
            const Interval interval = process_.strands.interval(strand);
            const TaskId task = process_.strands.task[strand];
            const auto list_of_task = [&] {
                return tasks.counted(task)                    ? &kernels_
                       : tasks.kind[task] == TaskKind::Member ? &parallel_regions_
                                                              : nullptr;
            };
            if (seen == nullptr || lies_in_fold(thread, interval)) {
                if (LabelledUse* list = list_of_task()) list->untold.insert(tasks.kernel[task]);
            } else if (task == thread.own_task) {
                if (has_serial_parts) add_serial(cursor, interval);
            } else {
                cursor.over(interval, [&](const Sample& sample, double amount) {
                    if (LabelledUse* list = list_of_task()) list->uses[tasks.kernel[task]][sample.kind] += amount;
                });
            }
        }
    }

    void add_regions(const Thread& thread, const SampledThread* seen) {
        for (const FoldedCalls& calls : thread.folded_calls) regions_.untold.insert(calls.name);
        if (seen == nullptr) {
            for (const Region& region : thread.regions) regions_.untold.insert(region.name);
            return;
        }
        SampleCursor cursor(*seen);
        std::map<LabelId, Ns> counted_until_ns;  // a region that calls itself counts once
        for (const Region& region : thread.regions) {
            bool outermost = false;
            cursor.over(region.interval, [&](const Sample& sample, double amount) {
                Ns& until_ns = counted_until_ns[region.name];
                outermost = outermost || until_ns < region.interval.end_ns;
                if (!outermost) return;
                until_ns = region.interval.end_ns;
                regions_.uses[region.name][sample.kind] += amount;
            });
        }
    }

    void add_functions() {
        Column<FunctionId, FunctionTimes*> times(samples_.functions.size(), nullptr);
        Column<FunctionId, SiteId> counted_for(samples_.functions.size());
        const auto times_at = [&](SiteId site) -> FunctionTimes& {
            FunctionTimes*& known = times[samples_.sites[site].function()];
            if (known != nullptr) return *known;
            known = &profile_.functions[key_of(samples_.function_at(site))];
            known->source = samples_.function_at(site).source();
            return *known;
        };
        for (const SiteId site : sites_.ids()) {
            const auto [self_ns, serial_ns, page_faults] = sites_[site];
            profile_.has_callers = profile_.has_callers || samples_.sites[site].caller;
            if (self_ns == 0 && page_faults == 0) continue;
            FunctionTimes& own = times_at(site);
            own.self_ns += self_ns;
            own.serial_ns += serial_ns;
            own.page_faults += page_faults;
            for (SiteId link = site; link; link = samples_.sites[link].caller) {
                if (std::exchange(counted_for[samples_.sites[link].function()], site) != site)
                    times_at(link).with_callees_ns += self_ns;
            }
            const std::vector<CodeLine>& lines = samples_.sites[site].lines;
            if (self_ns == 0 || lines.front().line == 0) continue;
            std::vector<std::pair<std::string, std::string>> inlined;
            for (std::size_t i = 0; i + 1 < lines.size(); ++i)
                inlined.emplace_back(samples_.functions[lines[i].function].name, place_of(lines[i + 1]));
            own.lines_ns[{place_of(lines.front()), std::move(inlined)}] += self_ns;
        }
    }

    const Process& process_;
    const Samples& samples_;
    const Phases& phases_;
    Column<SiteId, SiteTimes> sites_;
    LabelledUse kernels_;
    LabelledUse parallel_regions_;
    LabelledUse regions_;
    SampledProfile profile_;
};

bool is_openmp_runtime(const SampledFunction& function) {
    return std::ranges::any_of(std::array{"libgomp", "libomp.", "libomp-", "libiomp"},
                               [&](const char* name) { return function.module.starts_with(name); });
}

// The path passes each short loop on its slowest thread. So in folds, a function has the most that any thread gave it.
std::map<FunctionId, Ns> longest_in_folds(const Process& process) {
    std::map<FunctionId, Ns> longest_ns;
    for (const Thread& thread : process.threads) {
        const SampledThread* seen = samples_of(process, thread);
        if (seen == nullptr) continue;
        std::map<FunctionId, Ns> own_ns;
        SampleCursor cursor(*seen);
        for (const Interval& fold : thread.folds) {
            cursor.over(fold, [&](const Sample& sample, double /*amount*/) {
                if (sample.kind == SampleKind::User && sample.site)
                    own_ns[process.samples.sites[sample.site].function()] += sample.amount;
            });
        }
        for (const auto& [function, time_ns] : own_ns) {
            if (!is_openmp_runtime(process.samples.functions[function]))
                longest_ns[function] = std::max(longest_ns[function], time_ns);
        }
    }
    return longest_ns;
}

}  // namespace

void CoreUse::add(const CoreUse& other, double share) {
    total_ns += scaled(other.total_ns, share);
    for (std::size_t i = 0; i < amounts.size(); ++i) amounts[i] += share * other.amounts[i];
}

// Where short absences were sampled, their estimate can exceed the time that there was.
Ns CoreUse::off_core_ns(SampleKind kind) const {
    double all_ns = (*this)[SampleKind::Blocked];
    for (const SampleKind preemption : kPreemptions) all_ns += (*this)[preemption];
    return static_cast<Ns>((*this)[kind] * std::min(1.0, ratio(total_ns, all_ns)));
}

Ns CoreUse::preempted_ns() const {
    Ns sum_ns = 0;
    for (const SampleKind kind : kPreemptions) sum_ns += off_core_ns(kind);
    return sum_ns;
}

std::optional<Ns> CoreUse::system_ns() const {
    const double ticks_ns = (*this)[SampleKind::User] + (*this)[SampleKind::System];
    if (ticks_ns == 0) return std::nullopt;
    return scaled(on_core_ns(), (*this)[SampleKind::System] / ticks_ns);
}

std::optional<Ns> CoreUse::user_ns() const {
    const std::optional<Ns> in_kernel_ns = system_ns();
    return in_kernel_ns ? std::optional(on_core_ns() - *in_kernel_ns) : std::nullopt;
}

std::string ThreadUse::hottest_function() const {
    const auto hottest = std::max_element(functions_ns.begin(), functions_ns.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
    return hottest != functions_ns.end() ? hottest->first : "";
}

std::optional<CoreUse> NamedUse::of(const std::string& name, Ns total_ns) const {
    if (untold.contains(name)) return std::nullopt;
    const auto found = uses.find(name);
    return CoreUse{total_ns, found != uses.end() ? found->second.amounts : CoreUse().amounts};
}

std::vector<const std::pair<const FunctionKey, FunctionTimes>*> SampledProfile::functions_by(
    Ns FunctionTimes::*time) const {
    std::vector<const std::pair<const FunctionKey, FunctionTimes>*> sorted;
    sorted.reserve(functions.size());
    for (const auto& function : functions) sorted.push_back(&function);
    std::stable_sort(sorted.begin(), sorted.end(), [&](auto* a, auto* b) { return a->second.*time > b->second.*time; });
    return sorted;
}

void SampledProfile::merge(const SampledProfile& other, std::size_t process) {
    if (!other.method) return;
    if (!method || has_events() || (has_threads() && !other.has_threads())) {
        method = other.method;
        lacking = other.lacking;
    }
    has_callers = has_callers || other.has_callers;
    places_executing = places_executing && other.places_executing;
    has_path = has_path || other.has_path;
    for (const auto part : {&SampledProfile::executing, &SampledProfile::waiting, &SampledProfile::serial})
        (this->*part).add(other.*part);
    for (const auto list : {&SampledProfile::kernels, &SampledProfile::parallel_regions, &SampledProfile::regions}) {
        for (const auto& [name, use] : (other.*list).uses) (this->*list).uses[name].add(use);
        (this->*list).untold.insert((other.*list).untold.begin(), (other.*list).untold.end());
    }
    for (const auto& [key, more] : other.threads) {
        ThreadUse& own = threads[{process, key.second}];
        own.name = more.name;
        own.use.add(more.use);
        for (const auto& [name, time_ns] : more.functions_ns) own.functions_ns[name] += time_ns;
    }
    for (const auto& [key, more] : other.functions) {
        FunctionTimes& own = functions[key];
        if (own.source.empty()) own.source = more.source;
        for (const auto part : {&FunctionTimes::self_ns, &FunctionTimes::with_callees_ns, &FunctionTimes::serial_ns,
                                &FunctionTimes::path_ns, &FunctionTimes::page_faults})
            own.*part += more.*part;
        for (const auto& [line, time_ns] : more.lines_ns) own.lines_ns[line] += time_ns;
    }
}

bool has_usable_events(const Process& process) {
    return process.samples.method == SamplingMethod::Events && lost_share(process) <= kMostLostShare;
}

SampledProfile sampled_profile_of(const Process& process, const Phases& phases) {
    if (process.samples.method == SamplingMethod::None)
        return {.method = SamplingMethod::None, .lacking = process.samples.lacking};
    if (const double lost = lost_share(process); lost > kMostLostShare) {
        return {
            .method = SamplingMethod::None,
            .lacking = fmt::format("the kernel dropped samples during {} of the run, when taskscope could not keep up",
                                   format_percent(lost))};
    }
    return ProfileOfSamples(process, phases).make();
}

void add_path(SampledProfile& profile, const Trace& trace, const Available<ObservedPath>& walked) {
    if (!profile.has_events() || !walked || walked->stops.empty()) return;
    const ObservedPath& path = *walked;
    profile.has_path = true;
    std::map<std::pair<std::uint32_t, ThreadId>, SampleCursor> cursors;
    std::map<std::pair<std::uint32_t, FunctionId>, Ns> path_ns;
    for (const ObservedPath::Stop& stop : path.stops) {
        const Process& process = trace.processes[stop.process];
        const ThreadId id = process.thread_of(stop.strand);
        const Thread& thread = process.threads[id];
        const SampledThread* seen = samples_of(process, thread);
        if (seen == nullptr) continue;
        SampleCursor& cursor = cursors.try_emplace({stop.process, id}, *seen).first->second;
        cursor.over(process.strands.interval(stop.strand), [&](const Sample& sample, double /*amount*/) {
            if (sample.kind == SampleKind::User && sample.site && !lies_in_fold(thread, sample.interval))
                path_ns[{stop.process, process.samples.sites[sample.site].function()}] += sample.amount;
        });
    }
    for (const auto& [index, time_ns] : path.by_process_ns) {
        const Process& process = trace.processes[index];
        for (const auto& [function, folded_ns] : longest_in_folds(process))
            path_ns[{index, function}] += scaled(folded_ns, std::min(1.0, ratio(time_ns, process.duration_ns)));
    }
    for (const auto& [key, time_ns] : path_ns)
        profile.functions[key_of(trace.processes[key.first].samples.functions[key.second])].path_ns += time_ns;
}

}  // namespace taskscope
