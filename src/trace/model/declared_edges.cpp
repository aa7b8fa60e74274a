#include <map>
#include <tuple>

#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

template <typename Row>
BigVector<Row> gathered(std::span<ThreadFacts* const> threads, BigVector<Row> ThreadFacts::*list) {
    BigVector<Row> rows;
    for (const ThreadFacts* facts : threads) rows.insert(rows.end(), (facts->*list).begin(), (facts->*list).end());
    return rows;
}

// Which tasks carried each tag, and when each tag was forgotten.
class TagIndex {
public:
    struct Carrier {
        Tag tag;
        Ns end_ns;
        TaskId task;

        auto operator<=>(const Carrier&) const = default;
    };

    TagIndex(std::span<ThreadFacts* const> threads, const Process& process) {
        for (const auto& [tag, task] : gathered(threads, &ThreadFacts::tagged)) {
            if (process.end_ns(task) != kUnobserved) carriers_.push_back({tag, process.end_ns(task), task});
        }
        for (const auto& [tag, time_ns] : gathered(threads, &ThreadFacts::tags_forgotten))
            forgotten_.emplace_back(tag, time_ns);
        std::sort(carriers_.begin(), carriers_.end());
        std::sort(forgotten_.begin(), forgotten_.end());
    }

    // The stretch around `time_ns` in which the tag kept one meaning.
    Interval epoch(Tag tag, Ns time_ns) const {
        const auto next = std::upper_bound(forgotten_.begin(), forgotten_.end(), std::pair(tag, time_ns));
        const bool ends = next != forgotten_.end() && next->first == tag;
        const bool begins = next != forgotten_.begin() && (next - 1)->first == tag;
        return {begins ? (next - 1)->second : 0, ends ? next->second : kNever};
    }

    // Those that ended from `from_ns` up to and including `to_ns`, in that order.
    std::span<const Carrier> ended_between(Tag tag, Ns from_ns, Ns to_ns) const {
        const auto first = std::lower_bound(carriers_.begin(), carriers_.end(), Carrier{tag, from_ns, TaskId(0)});
        return {first, std::upper_bound(first, carriers_.end(), Carrier{tag, to_ns, TaskId()})};
    }

private:
    BigVector<Carrier> carriers_;
    BigVector<std::pair<Tag, Ns>> forgotten_;
};

void resolve_declaration(const ThreadFacts::TagDepends& declared, const TagIndex& index, const Process& process,
                         BigVector<TaskEdge>& edges) {
    const Interval other_epoch = index.epoch(declared.predecessor, declared.time_ns);
    const Ns last_ns = index.epoch(declared.tag, declared.time_ns).end_ns;
    for (const TagIndex::Carrier& successor : index.ended_between(declared.tag, declared.time_ns, last_ns)) {
        TaskId predecessor;
        if (declared.at_end) {
            // What it must outlast is the run that was pending when it was submitted.
            const Ns submitted_ns = std::max(process.tasks.submit_ns[successor.task], other_epoch.begin_ns);
            const auto pending = index.ended_between(declared.predecessor, submitted_ns, other_epoch.end_ns);
            if (!pending.empty()) predecessor = pending.front().task;
        }
        if (!predecessor) {
            const Ns until_ns = std::min(process.begin_ns(successor.task), other_epoch.end_ns);
            const auto done = index.ended_between(declared.predecessor, other_epoch.begin_ns, until_ns);
            if (!done.empty()) predecessor = done.back().task;
        }
        if (predecessor && predecessor != successor.task) edges.push_back({predecessor, successor.task});
    }
}

// Each task is waited for once, by the first wait for its sequence that began after its submission.
void resolve_sequence_waits(std::span<ThreadFacts* const> threads, Process& process) {
    std::map<std::pair<std::int64_t, Ns>, StrandId> waits;
    for (const auto& [sequence, before] : gathered(threads, &ThreadFacts::sequence_waits))
        waits.try_emplace({sequence, process.strands.end_ns[before]}, before);
    const TaskTable& tasks = process.tasks;
    for (const TaskId task : waits.empty() ? IdRange<TaskId>() : tasks.ids()) {
        const auto sequence = tasks.sequence[task];
        if (!sequence || tasks.kind[task] != TaskKind::Explicit) continue;
        const auto wait = waits.lower_bound({*sequence, tasks.submit_ns[task]});
        if (wait == waits.end() || wait->first.first != *sequence) continue;
        const StrandId after = process.strands.next[wait->second];
        if (after && tasks.has(task, task_flag::kFinished) && process.end_ns(task) <= process.strands.begin_ns[after])
            process.waits.push_back({wait->second, WaitKind::Tasks, task});
    }
}

}  // namespace

void derive_declared_edges(std::span<ThreadFacts* const> threads, Process& process, BigVector<TaskEdge>& start_edges,
                           BigVector<TaskEdge>& end_edges) {
    for (const auto& [task, predecessor] : gathered(threads, &ThreadFacts::depends))
        start_edges.push_back({predecessor, task});

    const TagIndex index(threads, process);
    BigVector<ThreadFacts::TagDepends> declarations = gathered(threads, &ThreadFacts::tag_depends);
    const auto subject = [](const ThreadFacts::TagDepends& d) { return std::tie(d.tag, d.predecessor, d.at_end); };
    std::sort(declarations.begin(), declarations.end(), [&](const auto& a, const auto& b) {
        return std::pair(subject(a), a.time_ns) < std::pair(subject(b), b.time_ns);
    });
    const ThreadFacts::TagDepends* standing = nullptr;
    for (const ThreadFacts::TagDepends& declared : declarations) {
        // Declaring again what still holds adds nothing.
        if (standing != nullptr && subject(*standing) == subject(declared) &&
            declared.time_ns < index.epoch(declared.tag, standing->time_ns).end_ns &&
            declared.time_ns < index.epoch(declared.predecessor, standing->time_ns).end_ns) {
            continue;
        }
        standing = &declared;
        resolve_declaration(declared, index, process, declared.at_end ? end_edges : start_edges);
    }

    resolve_sequence_waits(threads, process);
    for (const auto& [tag, before] : gathered(threads, &ThreadFacts::tag_waits)) {
        const StrandId after = process.strands.next[before];
        if (!after) continue;
        const Ns since_ns = index.epoch(tag, process.strands.end_ns[before]).begin_ns;
        const auto done = index.ended_between(tag, since_ns, process.strands.begin_ns[after]);
        if (!done.empty()) process.waits.push_back({before, WaitKind::Tasks, done.back().task});
    }
}

}  // namespace taskscope
