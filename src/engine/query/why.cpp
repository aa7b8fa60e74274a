#include "engine/query/why.hpp"

#include <set>
#include <utility>

#include "base/text.hpp"
#include "engine/analysis/observed_path.hpp"

namespace taskscope {
namespace {

// A task is held up by its submission from when all else that it needs was there: its data, and its creator under way.
Ns submittable_since_ns(const Process& process, const StrandGraph& graph, TaskId task, StrandId creator) {
    Ns since_ns = creator ? process.strands.begin_ns[creator] : process.tasks.submit_ns[task];
    Ns data_ns = kUnobserved;
    for (const TaskId predecessor : process.tasks.predecessors[task])
        data_ns = std::max(data_ns, graph.finish_ns(process, graph.done[predecessor]));
    if (data_ns != kUnobserved) since_ns = data_ns;
    return std::min(since_ns, process.tasks.submit_ns[task]);
}

// If no message arrived meanwhile, the task waited for one to leave, so as to overwrite its data.
std::string describe_awaited(std::span<const IncomingMessage> messages, const Interval& lacking) {
    if (messages.empty() || messages.front().arrived_ns < lacking.begin_ns)
        return "for a message to or from another rank";
    const IncomingMessage& last = messages.front();
    return fmt::format("for a message from rank {} (tag {}{})", last.rank, last.tag,
                       last.bytes ? ", " + format_bytes(*last.bytes) : "");
}

// Null if no texts are wanted.
struct Wording {
    const TaskIndex* index = nullptr;
    const Explanation* known = nullptr;
};

std::vector<Delay> list_delays(const Process& process, const StrandGraph& graph, const Exclusions& turns,
                               const MessageWaits& messages, TaskId task, const Wording& wording) {
    const TaskTable& tasks = process.tasks;
    const StrandId first = tasks.first_strand[task];
    const TaskId whole = tasks.has(task, task_flag::kPart) && tasks.parent[task] ? tasks.parent[task] : task;
    const Holdup holdup = holdup_of(process, graph, first);
    std::vector<Delay> delays;
    Ns now_ns = submittable_since_ns(process, graph, task, tasks.creator[whole]);
    const auto add = [&](Delay::Kind kind, Ns until_ns, TaskId culprit, auto describe) {
        until_ns = std::min(until_ns, process.strands.begin_ns[first]);
        if (until_ns <= now_ns) return;
        delays.push_back({kind, {std::exchange(now_ns, until_ns), until_ns}, culprit});
        if (wording.index != nullptr) delays.back().text = describe();
    };
    const auto name = [&](TaskId other) { return wording.index->name_of(other); };
    const TaskId submitter = tasks.parent[whole];
    add(Delay::Kind::Submission, tasks.submit_ns[task], submitter,
        [&] { return fmt::format("to be submitted by {}", submitter ? name(submitter) : "the runtime"); });
    const Interval lacking = messages.awaited(task);
    if (lacking.duration_ns() > 0) {
        add(Delay::Kind::Predecessor, lacking.begin_ns, {}, [] { return "for tasks of its own rank to finish"; });
        add(Delay::Kind::Message, lacking.end_ns, {},
            [&] { return describe_awaited(wording.known->messages, lacking); });
    }
    if (const StrandId blocker = graph.blocking_strand(node_of(first))) {
        const TaskId predecessor = process.strands.task[blocker];
        add(Delay::Kind::Predecessor, holdup.ready_ns, predecessor,
            [&] { return fmt::format("for {} to finish", name(predecessor)); });
    }
    add(Delay::Kind::Predecessor, turns.ready_ns(first), {},
        [] { return "for its turn among the tasks that share its data"; });
    if (first != process.threads[process.thread_of(first)].strands.first) {
        const TaskId previous = process.strands.task[first - 1];
        add(Delay::Kind::BusyWorker, holdup.free_ns, previous,
            [&] { return fmt::format("for {}, last busy with {}", wording.known->worker, name(previous)); });
    }
    add(Delay::Kind::Transfer, now_ns + holdup.transfer_ns, {},
        [&] { return "for its data to reach " + wording.known->worker; });
    add(Delay::Kind::Runtime, process.strands.begin_ns[first], {}, [&] {
        return process.unobserved.submissions.empty() ? "for the runtime to dispatch it"
                                                      : "to be submitted or dispatched; the trace does not tell which";
    });
    return delays;
}

}  // namespace

std::vector<Delay> delays_of(const Process& process, const StrandGraph& graph, const Exclusions& turns,
                             const MessageWaits& messages, TaskId task) {
    return list_delays(process, graph, turns, messages, task, {});
}

const Delay& longest_of(const std::vector<Delay>& delays) {
    return *std::ranges::max_element(delays, {}, [](const Delay& delay) { return delay.interval.duration_ns(); });
}

std::string_view name_of(Delay::Kind kind) {
    switch (kind) {
        case Delay::Kind::Submission: return "submission";
        case Delay::Kind::Predecessor: return "predecessor";
        case Delay::Kind::BusyWorker: return "busy worker";
        case Delay::Kind::Transfer: return "transfer";
        case Delay::Kind::Message: return "message";
        default: return "runtime";
    }
}

std::vector<TaskId> neighbours_of(const TaskTable& tasks, const Grouped<TaskId, TaskId>& links, TaskId task,
                                  std::size_t limit) {
    std::vector<TaskId> found;
    std::set<TaskId> seen;
    for (std::vector<TaskId> pending{task}; !pending.empty();) {
        const TaskId current = pending.back();
        pending.pop_back();
        for (const TaskId next : links[current]) {
            if (found.size() == limit) return found;
            if (seen.insert(next).second) (tasks.kind[next] == TaskKind::Explicit ? found : pending).push_back(next);
        }
    }
    return found;
}

Available<Explanation> explain_start(const Process& process, const StrandGraph& graph, const Exclusions& turns,
                                     const TaskIndex& index, TaskId task, const MessageWaits* messages) {
    const TaskTable& tasks = process.tasks;
    const StrandId first = tasks.first_strand[task];
    if (!first) return Unavailable{index.name_of(task) + " never started"};
    if (process.strands.has(first, strand_flag::kOutsideWindow))
        return Unavailable{index.name_of(task) + " started outside the selected time"};
    const Thread& thread = process.threads[process.thread_of(first)];
    Explanation result{task, thread.worker ? thread.worker->name : "its thread"};
    result.predecessors = neighbours_of(tasks, tasks.predecessors, task, kMaxNeighbours);
    std::optional<MessageWaits> worked_out;
    const MessageWaits& waits = messages != nullptr ? *messages : worked_out.emplace(process, graph);
    result.messages = messages_to(process, waits, task);
    result.ready_ns = ready_ns_of(process, &graph, task);

    result.delays = list_delays(process, graph, turns, waits, task, {&index, &result});
    result.verdict = "It started at once.";
    if (result.delays.empty()) return result;
    const Delay& longest = longest_of(result.delays);
    result.verdict =
        fmt::format("It waited longest, {}, {}.", format_duration(longest.interval.duration_ns()), longest.text);
    return result;
}

}  // namespace taskscope
