#include "trace/model/process_builder.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "trace/model/dependencies.hpp"
#include "trace/model/library_calls.hpp"
#include "trace/model/succession.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxStrands = 2'000'000'000;

template <typename List>
void move_to_end(List& from, List& to) {
    if (to.empty() && to.capacity() <= from.capacity()) {
        to = std::move(from);
    } else {
        to.insert(to.end(), from.begin(), from.end());
    }
    from = List();
}

void renumber_strands(ThreadFacts& facts, std::size_t first, TaskTable& tasks) {
    facts.thread.strands = {StrandId(first), StrandId(first + facts.strands.size())};
    if (first == 0) return;
    const auto shift = [&](StrandId& strand) { strand = strand ? strand + first : strand; };
    for (StrandId& next : facts.strands.next.plain()) shift(next);
    for (Wait& wait : facts.waits) shift(wait.before);
    for (Release& release : facts.releases) shift(release.strand);
    for (auto& waited : facts.tag_waits) shift(waited.before);
    for (auto& waited : facts.sequence_waits) shift(waited.before);
    for (const IdRange<TaskId> range : facts.submitted) {
        for (const TaskId task : range) shift(tasks.creator.plain()[task]);
    }
}

void merge_strands(std::span<ThreadFacts* const> threads, Process& process) {
    std::size_t total = 0;
    for (ThreadFacts* facts : threads) {
        renumber_strands(*facts, total, process.tasks);
        total += facts->strands.size();
        if (total > kMaxStrands) throw InputError("a process may have at most {} strands", kMaxStrands);
    }
    const auto merge = [&](auto column_of) {
        auto& merged = column_of(process.strands);
        for (ThreadFacts* facts : threads) {
            move_to_end(column_of(facts->strands), merged);
            merged.reserve(total);
        }
    };
    in_parallel(
        [&] {
            merge([](StrandTable & strands) -> auto& { return strands.begin_ns.plain(); });
            merge([](StrandTable & strands) -> auto& { return strands.task; });
            merge([](StrandTable & strands) -> auto& { return strands.flags; });
        },
        [&] {
            merge([](StrandTable & strands) -> auto& { return strands.end_ns.plain(); });
            merge([](StrandTable & strands) -> auto& { return strands.next.plain(); });
        });
}

// An untied task runs in several stretches, perhaps on several threads.
void chain_resumed_runs(Process& process, std::vector<StrandId> runs) {
    StrandTable& strands = process.strands;
    const std::size_t later_runs = runs.size();
    for (std::size_t i = 0; i < later_runs; ++i) runs.push_back(process.tasks.first_strand[strands.task[runs[i]]]);
    std::sort(runs.begin(), runs.end(), [&](StrandId a, StrandId b) {
        return std::tuple(strands.task[a], strands.begin_ns[a], a) <
               std::tuple(strands.task[b], strands.begin_ns[b], b);
    });
    runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
    TaskId previous;
    for (StrandId run : runs) {
        const TaskId task = strands.task[run];
        (task != previous ? process.tasks.first_strand.plain()[task]
                          : strands.next.plain()[process.tasks.last_strand[task]]) = run;
        while (strands.next[run]) run = strands.next[run];
        process.tasks.last_strand.plain()[task] = run;
        previous = task;
    }
}

void link_tasks_to_strands(Process& process) {
    TaskTable& tasks = process.tasks;
    const StrandTable& strands = process.strands;
    std::vector<StrandId> resumed;
    const auto link_starts = [&] {
        for (const StrandId strand : strands.ids()) {
            if (!strands.has(strand, strand_flag::kStartsRun)) continue;
            StrandId& first = tasks.first_strand.plain()[strands.task[strand]];
            if (first) {
                resumed.push_back(strand);
            } else {
                first = strand;
            }
        }
    };
    const auto link_ends = [&] {
        for (const StrandId strand : strands.ids()) {
            const TaskId task = strands.task[strand];
            if (!strands.next[strand]) tasks.last_strand.plain()[task] = strand;
            if (strands.has(strand, strand_flag::kEndsTask)) tasks.flags[task] |= task_flag::kFinished;
        }
    };
    in_parallel(link_starts, link_ends);
    chain_resumed_runs(process, std::move(resumed));
}

// A part learns what it is from its whole, which another thread may have submitted.
void settle_kinds(Process& process) {
    TaskTable& tasks = process.tasks;
    for (const TaskId task : tasks.ids()) {
        const TaskId whole = tasks.has(task, task_flag::kPart) ? tasks.parent[task] : TaskId();
        if (whole && (tasks.kind[whole] == TaskKind::Team || tasks.kind[whole] == TaskKind::Batch)) {
            tasks.kind[task] = tasks.kind[whole] == TaskKind::Team ? TaskKind::Member : TaskKind::Explicit;
            tasks.kernel.plain()[task] = tasks.kernel[whole];
            tasks.submit_ns.plain()[task] = tasks.submit_ns[whole];
        } else if (tasks.kind[task] == TaskKind::Missing && tasks.first_strand[task]) {
            process.health.note_gap(process.begin_ns(task), "a task ran whose submission is not in the trace");
            tasks.submit_ns.plain()[task] = process.begin_ns(task);
            // A part whose whole is lost may be a team member, which must not be counted as a task.
            tasks.kind[task] = tasks.has(task, task_flag::kPart) ? TaskKind::Helper : TaskKind::Explicit;
            tasks.flags[task] &= static_cast<std::uint8_t>(~task_flag::kPart);
            tasks.parent.plain()[task] = {};
        }
    }
}

// A region that was cut off, by an exit or a signal, leaves tasks unstarted that nobody cancelled.
bool outlived_by_its_region(const TaskTable& tasks, TaskId task) {
    constexpr int kMostLevels = 1000;
    for (int level = 0; task && level < kMostLevels; ++level, task = tasks.parent[task]) {
        if (tasks.kind[task] == TaskKind::Member) return tasks.has(task, task_flag::kFinished);
    }
    return true;
}

void apply_cancellations(std::span<ThreadFacts* const> threads, TaskTable& tasks) {
    const auto never_started = [&](TaskId task) {
        return tasks.kind[task] == TaskKind::Explicit && !tasks.first_strand[task];
    };
    bool cancels_unstarted = false;
    for (const ThreadFacts* facts : threads) {
        cancels_unstarted |= facts->cancels_unstarted;
        for (const TaskId task : facts->cancelled) {
            if (never_started(task)) tasks.kind[task] = TaskKind::Cancelled;
        }
    }
    for (const TaskId task : cancels_unstarted ? tasks.ids() : IdRange<TaskId>()) {
        if (never_started(task) && outlived_by_its_region(tasks, task)) tasks.kind[task] = TaskKind::Cancelled;
    }
}

// A parent must be the older, or a damaged file could make a task its own ancestor.
void apply_parents(const ThreadFacts& facts, TaskTable& tasks) {
    for (const auto& [task, parent] : facts.adopted) {
        if (tasks.submit_ns[parent] < tasks.submit_ns[task]) tasks.parent.plain()[task] = parent;
    }
}

void apply_ready_times(ThreadFacts& facts, TaskTable& tasks) {
    for (const ThreadFacts::Readied& readied : facts.readied) {
        const TaskId task(readied.task);
        tasks.ready_ns.set(task, std::max(tasks.ready_ns[task], Ns{readied.time_ns}), tasks.size());
    }
    facts.readied = decltype(facts.readied)();
    for (const auto& [time_ns, task, worker] : facts.queued) {
        if (time_ns < tasks.queued_ns[task]) continue;
        tasks.queued_ns.set(task, time_ns, tasks.size());
        tasks.queue.set(task, worker, tasks.size());
    }
    facts.queued = decltype(facts.queued)();
}

void apply_attributes(std::span<ThreadFacts* const> threads, TaskTable& tasks) {
    for (ThreadFacts* facts : threads) {
        for (const auto& [value, task, attribute] : facts->attributes)
            attribute_column(tasks, attribute).set(task, value, tasks.size());
        facts->attributes = decltype(facts->attributes)();
    }
    for (const TaskId task : tasks.priority.used() ? tasks.ids() : IdRange<TaskId>()) {
        if (!tasks.has(task, task_flag::kPart) || !tasks.parent[task]) continue;
        if (const auto priority = tasks.priority[tasks.parent[task]]) tasks.priority.set(task, *priority, tasks.size());
    }
}

class DataNumbering {
public:
    explicit DataNumbering(Column<DataId, Datum>& data) : data_(data) {}

    DataId operator()(std::uint64_t key) {
        if (key < kSmallKeys && key >= small_ids_.size()) small_ids_.resize(2 * key + 1);
        DataId& id = key < kSmallKeys ? small_ids_[key] : ids_[key];
        if (id) return id;
        if (data_.size() == Access::kMaxData)
            throw InputError("a process may use at most {} pieces of data", Access::kMaxData);
        return id = data_.add({key, 0});
    }

private:
    // Most runtimes number their data, and those keys need no hashing.
    static constexpr std::uint64_t kSmallKeys = 1 << 20;

    BigVector<DataId> small_ids_;
    Column<DataId, Datum>& data_;
    tsl::robin_map<std::uint64_t, DataId, MixedHash> ids_;
};

void pair_transfers(BigVector<ThreadFacts::TransferEvent> events, DataNumbering& number, Process& process) {
    std::stable_sort(events.begin(), events.end(), [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
    tsl::robin_map<std::uint64_t, std::size_t, MixedHash> in_flight;
    for (const auto& event : events) {
        if (event.begins) {
            in_flight[event.id] = process.transfers.size();
            process.transfers.push_back(
                {{event.time_ns, event.time_ns}, number(event.data_key), event.from_node, event.to_node, event.bytes});
        } else if (const auto open = in_flight.find(event.id); open != in_flight.end()) {
            process.transfers[open->second].interval.end_ns = event.time_ns;
            in_flight.erase(open);
        }
    }
}

void merge_data(std::span<ThreadFacts* const> threads, std::size_t task_count, Process& process) {
    DataNumbering number(process.data);
    BigVector<ThreadFacts::TransferEvent> transfer_events;
    for (ThreadFacts* facts : threads) {
        for (auto& accessed : facts->accesses) accessed.key = number(accessed.key).value;
        for (const Datum& sized : facts->data_sizes) process.data[number(sized.key)].bytes = sized.bytes;
        move_to_end(facts->transfer_events, transfer_events);
    }
    pair_transfers(std::move(transfer_events), number, process);
    process.tasks.accesses = {task_count, [&](auto emit) {
                                  for (const ThreadFacts* facts : threads) {
                                      for (const auto& [data, task, mode] : facts->accesses)
                                          emit(task, Access(DataId(data), mode));
                                  }
                              }};
    for (ThreadFacts* facts : threads) facts->accesses = decltype(facts->accesses)();
}

void merge_lists(ThreadFacts& facts, Process& process) {
    move_to_end(facts.waits, process.waits);
    move_to_end(facts.releases, process.releases);
    move_to_end(facts.counters, process.counters);
    for (ThreadUsage& usage : facts.usage) process.usage.push_back(std::move(usage));
    process.threads.push_back(std::move(facts.thread));
    Health& health = process.health;
    health.note_gap(facts.health.intact_until_ns, facts.health.gap);
    health.anomalies.merge(facts.health.anomalies);
    health.stalled_ns += facts.health.stalled_ns;
    health.recording_ns = std::max(health.recording_ns, facts.health.recording_ns);
    health.unmatched_records += facts.health.unmatched_records;
    health.backward_steps += facts.health.backward_steps;
}

// A thread is reported when it ends, and again if the process exits around that time; the larger figures are the later.
void keep_latest_usage(std::vector<ThreadUsage>& usage) {
    std::sort(usage.begin(), usage.end(), [](const auto& a, const auto& b) {
        return std::tie(a.system_id, b.cpu_ns) < std::tie(b.system_id, a.cpu_ns);
    });
    usage.erase(std::unique(usage.begin(), usage.end(),
                            [](const auto& a, const auto& b) { return a.system_id == b.system_id; }),
                usage.end());
}

}  // namespace

ProcessBuilder::ProcessBuilder() { add_label({"(unnamed)"}); }

LabelId ProcessBuilder::add_label(Label label) {
    // Two names with one hash are so rare that the second can simply try the next number.
    for (auto key = static_cast<std::uint32_t>(std::hash<std::string>()(label.name));; ++key) {
        const auto [entry, added] = label_ids_.try_emplace(key, LabelId(process_.labels.size()));
        if (added) return process_.labels.add(std::move(label));
        Label& known = process_.labels[entry->second];
        if (known.name != label.name) continue;
        if (known.source.empty()) known.source = std::move(label.source);
        if (known.colour.empty()) known.colour = std::move(label.colour);
        if (known.site.empty()) known.site = std::move(label.site);
        return entry->second;
    }
}

ThreadBuilder& ProcessBuilder::add_thread() {
    return threads_.emplace_back(process_.tasks, process_.tasks.add(1, TaskKind::Thread));
}

std::uint32_t ProcessBuilder::next_worker_id() {
    std::uint32_t next = 0;
    for (ThreadBuilder& thread : threads_) {
        if (const std::optional<Worker>& worker = thread.facts().thread.worker) next = std::max(next, worker->id + 1);
    }
    return next;
}

// A device that runs several tasks at once gets a lane for each, which exists only while it is in use.
void ProcessBuilder::add_device_slots(ThreadBuilder& device) {
    const std::optional<Worker>& worker = device.facts().thread.worker;
    if (!worker) return;
    std::vector<ThreadBuilder*> slots;
    for (const auto& [task, interval] : device.facts().overlapping) {
        if (interval.end_ns == kNever) continue;
        const Ns begin_ns = interval.begin_ns;
        auto free = std::find_if(slots.begin(), slots.end(), [&](auto* slot) { return slot->now_ns() <= begin_ns; });
        if (free == slots.end()) {
            free = slots.insert(free, &add_thread());
            Worker lane = *worker;
            lane.slot = static_cast<std::uint32_t>(slots.size());
            lane.name += fmt::format(" +{}", lane.slot);
            lane.dedicated = true;
            (*free)->at(begin_ns).begin_thread(0, false);
            (*free)->begin_worker(std::move(lane));
        }
        (*free)->at(begin_ns).begin_task(task);
        (*free)->at(interval.end_ns).end_task();
    }
    for (ThreadBuilder* slot : slots) slot->end_thread();
}

Process ProcessBuilder::finish(Ns end_ns) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t i = 0, count = threads_.size(); i < count; ++i) add_device_slots(threads_[i]);
    for (const ThreadBuilder& thread : threads_) end_ns = std::max(end_ns, thread.now_ns());
    process_.duration_ns = end_ns;
    std::vector<ThreadFacts*> threads;
    for (ThreadBuilder& thread : threads_) {
        thread.finish(end_ns);
        threads.push_back(&thread.facts());
    }
    const std::size_t task_count = process_.tasks.size();
    in_parallel(
        [&] {
            merge_strands(threads, process_);
            link_tasks_to_strands(process_);
        },
        [&] {
            for (ThreadFacts* facts : threads) apply_ready_times(*facts, process_.tasks);
            merge_data(threads, task_count, process_);
        });
    settle_kinds(process_);
    apply_cancellations(threads, process_.tasks);
    for (const ThreadFacts* facts : threads) apply_parents(*facts, process_.tasks);
    for (ThreadFacts* facts : threads) merge_lists(*facts, process_);
    DataEdges data_edges;
    in_parallel([&] { data_edges = derive_data_edges(process_); },
                [&] {
                    apply_attributes(threads, process_.tasks);
                    credit_calls_to_tasks(process_);
                });
    store_dependencies(std::move(data_edges), threads, process_);

    const auto by_strand = [](const Wait& a, const Wait& b) { return a.before < b.before; };
    if (!std::is_sorted(process_.waits.begin(), process_.waits.end(), by_strand)) {
        std::stable_sort(process_.waits.begin(), process_.waits.end(), by_strand);
    }
    std::stable_sort(process_.counters.begin(), process_.counters.end(),
                     [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
    keep_latest_usage(process_.usage);
    merge_locks(threads, process_);
    reuse_workers(process_);
    merge_communication(threads, process_);
    merge_measurements(threads, process_);
    threads_.clear();
    label_ids_ = decltype(label_ids_)();
    process_.seal();
    return std::move(process_);
}

}  // namespace taskscope
