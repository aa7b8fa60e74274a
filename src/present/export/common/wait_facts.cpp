#include "present/export/common/wait_facts.hpp"

#include <fmt/format.h>

namespace taskscope::exporting {
namespace {

// "17" for a task of the program, "t2" for a thread's own code, and "r40" for what else the runtime schedules.
std::string reference_to(const ProcessContents& contents, TaskId task) {
    const Process& process = contents.process;
    if (process.tasks.counted(task)) return std::to_string(contents.id_of(task));
    const StrandId first = process.tasks.kind[task] == TaskKind::Thread ? process.tasks.first_strand[task] : StrandId();
    return first ? fmt::format("t{}", process.thread_of(first).value) : fmt::format("r{}", task.value);
}

void append_word(std::string& text, std::string_view word) { text.append(text.empty() ? "" : " ").append(word); }

}  // namespace

void WaitFacts::start() {
    facts_.clear();
    texts_.clear();
}

void WaitFacts::add_text(std::string_view name, std::string text) {
    if (!text.empty()) facts_.push_back({name, std::string_view(texts_.emplace_back(std::move(text)))});
}

std::span<const NamedValue> WaitFacts::of(const ProcessContents& contents) {
    start();
    if (!contents.keeps_waits) return {};
    const Process& process = contents.process;
    add("begin_ns", contents.offset_ns);
    add("end_ns", contents.offset_ns + process.duration_ns);
    // A task runtime's messages are read back as arrows beside their edges, and make no job.
    const auto of_tasks = [](const auto& ends) {
        return std::ranges::any_of(ends, [](const auto& end) { return !!end.task; });
    };
    if (process.communication.observed && !of_tasks(process.communication.sends) &&
        !of_tasks(process.communication.receives))
        add("ranks", process.communication.ranks);
    if (process.communication.rank_is_worker) add("rank_is_worker", 1);
    if (process.runtimes.empty()) return facts_;
    const Runtime& runtime = process.runtimes.front();
    add_text("runtime", runtime.name);
    add_text("scheduler", runtime.scheduler);
    add("policy", static_cast<int>(runtime.policy));
    add("priorities", runtime.priorities);
    add("children_only", runtime.children_only);
    add("limit_per_worker", runtime.limit_per_worker);
    add("inline_limit", runtime.inline_limit);
    return facts_;
}

std::span<const NamedValue> WaitFacts::of(const Track& track) {
    start();
    const ProcessContents& contents = contents_.processes[track.process];
    if (!contents.keeps_waits || track.kind != Track::Kind::Thread) return {};
    const Process& process = contents.process;
    const Thread& thread = process.threads[track.thread];
    add("thread", track.thread.value);
    add("main", thread.main);
    add("begin_ns", contents.offset_ns + thread.lifetime.begin_ns);
    add("end_ns", contents.offset_ns + thread.lifetime.end_ns);
    add("runs_program", static_cast<bool>(process.tasks.first_strand[thread.own_task]));
    if (thread.worker) {
        add("worker_begin_ns", contents.offset_ns + thread.worker->lifetime.begin_ns);
        add("worker_end_ns", contents.offset_ns + thread.worker->lifetime.end_ns);
    }
    if (const StrandId creator = process.tasks.creator[thread.own_task]) {
        add("creator", process.thread_of(creator).value);
        add("created_ns", contents.offset_ns + process.strands.end_ns[creator]);
    }
    return facts_;
}

std::span<const NamedValue> WaitFacts::of(const ProcessContents& contents, const Slice& slice) {
    start();
    if (!contents.keeps_waits || slice.strands.empty()) return {};
    const Process& process = contents.process;
    const TaskTable& tasks = process.tasks;
    const TaskId task = process.strands.task[slice.strands.first];
    const TaskId whole = tasks.has(task, task_flag::kPart) && tasks.parent[task] ? tasks.parent[task] : task;
    if (!tasks.counted(task)) add_text("of", reference_to(contents, task));
    if (tasks.kind[task] == TaskKind::Member) add_text("team", reference_to(contents, whole));
    if (slice.starts_task && tasks.creator[whole]) add("submitter", process.thread_of(tasks.creator[whole]).value);
    if (slice.starts_task && tasks.has(task, task_flag::kUndeferred)) add("undeferred", 1);
    add_submissions(contents, slice.strands);
    add_sequel(contents, slice.strands);
    return facts_;
}

void WaitFacts::add_submissions(const ProcessContents& contents, IdRange<StrandId> strands) {
    const TaskTable& tasks = contents.process.tasks;
    if (std::exchange(indexed_, &contents) != &contents) {
        submitted_.clear();
        for (const TaskId task : tasks.ids()) {
            const TaskKind kind = tasks.kind[task];
            if (tasks.creator[task] && !tasks.counted(task) && kind != TaskKind::Thread && kind != TaskKind::Batch)
                submitted_.emplace_back(tasks.creator[task], task);
        }
        std::ranges::sort(submitted_);
    }
    std::string text;
    for (auto own = std::lower_bound(submitted_.begin(), submitted_.end(), std::pair(strands.first, TaskId(0)));
         own != submitted_.end() && strands.contains(own->first); ++own) {
        const TaskId task = own->second;
        append_word(text, fmt::format("r{},{},{}", task.value, static_cast<int>(tasks.kind[task]),
                                      contents.offset_ns + tasks.submit_ns[task]));
        for (const Predecessor& predecessor : tasks_.predecessors(contents, task))
            text += predecessor.process == &contents ? fmt::format(",{}", predecessor.id()) : "";
    }
    add_text("submits", std::move(text));
}

void WaitFacts::add_sequel(const ProcessContents& contents, IdRange<StrandId> own) {
    const Process& process = contents.process;
    const StrandTable& strands = process.strands;
    std::optional<WaitKind> kind;
    std::string awaited;
    std::string groups;
    for (const StrandId strand : own) {
        for (const Wait& wait : process.waits_after(strand)) {
            if (wait.kind == WaitKind::GroupBegin) {
                append_word(groups, std::to_string(contents.offset_ns + strands.begin_ns[strand]));
                continue;
            }
            kind = kind.value_or(wait.kind);
            if (wait.target && wait.kind != WaitKind::Team) append_word(awaited, reference_to(contents, wait.target));
        }
    }
    add_text("groups", std::move(groups));
    if (kind) add_text("waits", std::string(name_of(*kind)));
    add_text("for", std::move(awaited));
    const StrandId next = strands.next[own.last - 1];
    if (next) add_text("then", strands.has(next, strand_flag::kStartsRun) ? "yields" : "resumes");
}

void WaitFacts::add_request(const ProcessContents& contents, const Request& request) {
    add("thread", request.waiter.value);
    add("posted_ns", contents.offset_ns + request.posted_ns);
    if (request.completed_ns != kUnobserved) add("completed_ns", contents.offset_ns + request.completed_ns);
    if (request.wait.duration_ns() == 0) return;
    add("wait_begin_ns", contents.offset_ns + request.wait.begin_ns);
    add("wait_end_ns", contents.offset_ns + request.wait.end_ns);
}

std::span<const NamedValue> WaitFacts::of_message(std::size_t index, bool receives) {
    start();
    const Delivery& message = contents_.messages[index];
    const ProcessContents& sender = contents_.processes[message.sender];
    const ProcessContents& receiver = contents_.processes[message.receiver];
    if (!sender.keeps_waits || !receiver.keeps_waits || message.send == nullptr || message.receive == nullptr ||
        message.send->task || message.receive->task)
        return {};
    add("peer_rank", (receives ? message.receive : message.send)->peer);
    add_request(receives ? receiver : sender, receives ? *message.receive : *message.send);
    return facts_;
}

std::span<const NamedValue> WaitFacts::of(const ProcessContents& contents, const Collective& collective) {
    start();
    if (!contents.keeps_waits) return {};
    add_text("call", contents.process.labels[collective.name].name);
    add("communicator", collective.communicator);
    add("sequence", collective.sequence);
    add("members", collective.members);
    add("root", collective.root);
    add("pattern", static_cast<int>(collective.pattern));
    add_text("sources", fmt::format("{}", fmt::join(collective.sources, " ")));
    add_request(contents, collective);
    return facts_;
}

}  // namespace taskscope::exporting
