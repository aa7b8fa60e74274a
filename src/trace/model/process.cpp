#include "trace/model/process.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace taskscope {
namespace {

// Leaves room in 32 bits for the graph's nodes: the strands, and a few more for each task.
constexpr std::size_t kMaxTasks = 500'000'000;

template <typename... Columns>
std::size_t bytes_of(const Columns&... columns) {
    return (... + (columns.size() * sizeof(typename Columns::value_type)));
}

}  // namespace

std::optional<bool> Access::reads() const {
    using enum AccessMode;
    const AccessMode mode = declared();
    if (mode == Write || mode == Inoutset || mode == Unordered) return std::nullopt;
    return mode != Overwrite && mode != UnorderedOverwrite && mode != Combine;
}

std::optional<bool> Access::writes() const {
    using enum AccessMode;
    const AccessMode mode = declared();
    if (mode == Unordered) return std::nullopt;
    return mode != Read && mode != UnorderedRead && mode != Combine;
}

void TaskAttribute::set(TaskId task, std::int64_t value, std::size_t task_count) {
    if (codes_.size() < task_count) codes_.resize(task_count, kAbsent);
    if (task.value > 0 && (*this)[task - 1] == value && codes_[task - 1] != kSpelledOut) {
        codes_[task] = codes_[task - 1];
        return;
    }
    auto known = code_of_.find(static_cast<std::uint64_t>(value));
    if (known == code_of_.end() && dictionary_.size() < kSpelledOut) {
        known = code_of_.emplace(value, static_cast<std::uint16_t>(dictionary_.size())).first;
        dictionary_.push_back(value);
    }
    codes_[task] = known != code_of_.end() ? known->second : kSpelledOut;
    if (codes_[task] != kSpelledOut) return;
    spelled_out_.resize(codes_.size());
    spelled_out_[task] = value;
}

TaskId TaskTable::add(std::size_t count, TaskKind of_kind) {
    const TaskId first(size());
    if (count > kMaxTasks - size()) throw InputError("a process may have at most {} tasks", kMaxTasks);
    const std::size_t total = size() + count;
    const auto grow = [&](auto& column, auto value) {
        // Joins are added later, and should not move the table.
        if (column.capacity() < total) column.reserve(total + total / 8 + 4096);
        column.resize(total, value);
    };
    const auto grow_numbers = [&] {
        grow(kind, of_kind);
        grow(kernel.plain(), LabelId(0));
        grow(parent.plain(), TaskId());
        grow(creator.plain(), StrandId());
        grow(first_strand.plain(), StrandId());
    };
    const auto grow_rest = [&] {
        grow(flags, std::uint8_t{0});
        grow(last_strand.plain(), StrandId());
        grow(submit_ns.plain(), Ns{0});
    };
    constexpr std::size_t kWorthTwoCores = 50'000;
    if (count < kWorthTwoCores) {
        grow_numbers();
        grow_rest();
    } else {
        in_parallel(grow_numbers, grow_rest);
    }
    return first;
}

void StrandTable::reserve(std::size_t count) {
    begin_ns.plain().reserve(count);
    end_ns.plain().reserve(count);
    task.reserve(count);
    next.plain().reserve(count);
    flags.reserve(count);
}

void StrandTable::resize(std::size_t count) {
    begin_ns.plain().resize(count);
    end_ns.plain().resize(count);
    task.resize(count);
    next.plain().resize(count);
    flags.resize(count);
}

void Thread::drop_nameless_regions(std::size_t from) {
    std::size_t kept = from;
    std::size_t kept_calls = std::min(from, calls.size());
    for (std::size_t i = from; i < regions.size(); ++i) {
        if (!regions[i].name) continue;
        regions[kept++] = regions[i];
        if (i < calls.size()) calls[kept_calls++] = calls[i];
    }
    regions.resize(kept);
    calls.resize(kept_calls);
}

void Health::note_gap(Ns from_ns, const std::string& why) {
    if (from_ns >= intact_until_ns) return;
    intact_until_ns = from_ns;
    gap = why;
}

ThreadId Process::thread_of(StrandId strand) const {
    const auto found =
        std::partition_point(threads.begin(), threads.end(), [&](const Thread& t) { return t.strands.last <= strand; });
    return ThreadId(static_cast<std::size_t>(found - threads.begin()));
}

std::span<const Wait> Process::waits_after(StrandId strand) const {
    const auto [first, last] = std::equal_range(waits.begin(), waits.end(), Wait{strand},
                                                [](const Wait& a, const Wait& b) { return a.before < b.before; });
    return {first, last};
}

std::size_t Process::worker_count() const {
    // The most at any one time: a runtime that is started twice does not have twice the workers.
    std::map<Ns, int> changes;
    std::set<std::uint32_t> gpus;
    for (const Thread& thread : threads) {
        if (!thread.worker || (thread.worker->device && !gpus.insert(*thread.worker->device).second)) continue;
        ++changes[thread.worker->lifetime.begin_ns];
        --changes[thread.worker->lifetime.end_ns];
    }
    int alive = 0;
    int most = 0;
    for (const auto& [time_ns, change] : changes) most = std::max(most, alive += change);
    return static_cast<std::size_t>(most);
}

void Process::seal() {
    const auto sum_and_pack_times = [&] {
        {
            Column<TaskId, Ns> own_ns(tasks.size());
            const Column<StrandId, Ns>& begin_ns = strands.begin_ns.plain();
            const Column<StrandId, Ns>& end_ns = strands.end_ns.plain();
            for (const StrandId strand : strands.ids())
                own_ns[strands.task[strand]] += end_ns[strand] - begin_ns[strand];
            tasks.own_ns = {own_ns.size(), [&](TaskId task) { return own_ns[task]; }};
        }
        in_parallel([&] { strands.begin_ns.pack(); }, [&] { strands.end_ns.pack(); });
    };
    const auto pack_others = [&] {
        tasks.submit_ns.pack();
        tasks.ready_ns.pack();
        tasks.queued_ns.pack();
        strands.next.pack();
        tasks.kernel.pack();
        tasks.parent.pack();
        for (auto* column : {&tasks.creator, &tasks.first_strand, &tasks.last_strand}) column->pack();
    };
    in_parallel(sum_and_pack_times, pack_others);
}

std::size_t Process::table_bytes() const {
    const TaskTable& t = tasks;
    std::size_t total = bytes_of(t.kind, t.flags, strands.task, strands.flags, waits, releases, data, transfers,
                                 counters, locks.waits, locks.holds, devices.operations, devices.calls);
    total += t.kernel.bytes() + t.parent.bytes() + t.creator.bytes() + t.first_strand.bytes() + t.last_strand.bytes();
    total += t.own_ns.bytes() + t.submit_ns.bytes() + strands.begin_ns.bytes() + strands.end_ns.bytes() +
             strands.next.bytes();
    total += t.priority.bytes() + t.pinned_worker.bytes() + t.iteration.bytes() + t.sequence.bytes() + t.flops.bytes();
    total += t.ready_ns.bytes() + fields.bytes() + measurements.bytes.bytes() + measurements.size.bytes();
    total += t.queued_ns.bytes() + t.queue.bytes();
    total += t.accesses.bytes() + t.predecessors.bytes() + t.end_predecessors.bytes();
    for (const Thread& thread : threads)
        total += bytes_of(thread.states, thread.sleeps, thread.regions, thread.calls, thread.monitor_runs,
                          thread.monitor_counts, thread.folded_calls);
    return total;
}

const ThreadUsage* Process::usage_of(const Thread& thread) const {
    const auto found = std::partition_point(usage.begin(), usage.end(),
                                            [&](const ThreadUsage& u) { return u.system_id < thread.system_id; });
    return found != usage.end() && found->system_id == thread.system_id ? &*found : nullptr;
}

std::pair<Ns, bool> Process::claim_to_be_main() const {
    Ns executed_ns = 0;
    for (const TaskId task : tasks.ids()) executed_ns += tasks.kind[task] != TaskKind::Thread ? own_ns(task) : 0;
    return {executed_ns, worker_count() > 0};
}

std::size_t Trace::main_index() const {
    if (processes.size() == 1) return 0;
    std::vector<std::pair<Ns, bool>> claims;
    claims.reserve(processes.size());
    for (const Process& process : processes) claims.push_back(process.claim_to_be_main());
    return static_cast<std::size_t>(std::max_element(claims.begin(), claims.end()) - claims.begin());
}

std::vector<Ns> Trace::offsets_ns() const {
    std::map<std::string, Ns> first_origins_ns;
    for (const Process& process : processes) {
        Ns& first_ns = first_origins_ns.try_emplace(process.clock_domain, kNever).first->second;
        first_ns = std::min(first_ns, process.origin_ns);
    }
    std::vector<Ns> offsets_ns;
    offsets_ns.reserve(processes.size());
    for (const Process& process : processes)
        offsets_ns.push_back(process.origin_ns - first_origins_ns[process.clock_domain]);
    return offsets_ns;
}

Ns Trace::wall_ns() const {
    std::map<std::string, Interval> domains;
    for (const Process& process : processes) {
        const Interval life = process.life();
        Interval& all = domains.try_emplace(process.clock_domain, life).first->second;
        all = {std::min(all.begin_ns, life.begin_ns), std::max(all.end_ns, life.end_ns)};
    }
    Ns longest_ns = 0;
    for (const auto& [domain, all] : domains) longest_ns = std::max(longest_ns, all.duration_ns());
    return longest_ns;
}

bool Trace::complete() const {
    return unreadable_files.empty() &&
           std::all_of(processes.begin(), processes.end(), [](const Process& p) { return p.health.complete(); });
}

}  // namespace taskscope
