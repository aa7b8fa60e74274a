#include "trace/model/communication.hpp"

#include <fmt/core.h>

#include "trace/model/thread_builder.hpp"

namespace taskscope {
namespace {

using Half = CommunicationFacts::Half;
using List = CommunicationFacts::List;

struct PlacedHalf {
    const Half* half;
    ThreadId thread;
    Request* request;  // null if another half has it
};

Request* request_of(CommunicationFacts& facts, const Half& half) {
    switch (half.list) {
        case List::Sends: return &facts.sends[half.row];
        case List::Receives: return &facts.receives[half.row];
        case List::Collectives: return &facts.collectives[half.row];
        default: return nullptr;
    }
}

struct Released {
    const Half* half;
    Request* request;
};

void join_request(std::span<const PlacedHalf> halves, std::vector<Released>& released) {
    const auto owner =
        std::find_if(halves.begin(), halves.end(), [](const PlacedHalf& h) { return h.request != nullptr; });
    if (owner == halves.end()) return;
    Request& request = *owner->request;
    for (const auto& [half, thread, unused] : halves) {
        if (half->kind == Half::Kind::Posted) {
            request.posted_ns = half->time_ns;
            request.thread = thread;
        } else if (half->kind == Half::Kind::Released) {
            released.push_back({half, &request});
        } else {
            const bool first = request.completed_ns == kUnobserved || half->time_ns <= request.completed_ns;
            const bool found_earlier = half->time_ns < request.completed_ns && half->wait.duration_ns() > 0;
            if (first) request.completed_ns = half->time_ns;
            if (found_earlier || (request.wait.duration_ns() == 0 && (first || half->wait.duration_ns() > 0))) {
                request.wait = half->wait;
                request.waiter = thread;
            }
        }
    }
}

// Requests that share a task learn of it from the last of them.
void assign_tasks(std::vector<Released>& released) {
    std::sort(released.begin(), released.end(), [](const Released& a, const Released& b) {
        return std::pair(a.half->data, a.half->time_ns) > std::pair(b.half->data, b.half->time_ns);
    });
    for (std::size_t i = 0; i < released.size(); ++i) {
        const auto& [half, request] = released[i];
        const bool shares = !half->task && i > 0 && released[i - 1].half->data == half->data;
        request->task = shares ? released[i - 1].request->task : half->task;
    }
}

void join_halves(std::span<ThreadFacts* const> threads) {
    BigVector<PlacedHalf> halves;
    for (std::size_t i = 0; i < threads.size(); ++i) {
        CommunicationFacts& facts = threads[i]->communication;
        for (const Half& half : facts.halves) halves.push_back({&half, ThreadId(i), request_of(facts, half)});
    }
    std::stable_sort(halves.begin(), halves.end(),
                     [](const auto& a, const auto& b) { return a.half->id < b.half->id; });
    std::vector<Released> released;
    for (auto first = halves.begin(), last = first; first != halves.end(); first = last) {
        last = std::find_if(first, halves.end(), [&](const PlacedHalf& h) { return h.half->id != first->half->id; });
        join_request({first, last}, released);
    }
    assign_tasks(released);
}

template <typename Row>
void gather(std::span<ThreadFacts* const> threads, BigVector<Row> CommunicationFacts::*list, BigVector<Row>& all) {
    for (ThreadFacts* facts : threads) {
        BigVector<Row> own = std::move(facts->communication.*list);
        if (all.empty()) {
            all = std::move(own);
        } else {
            all.insert(all.end(), own.begin(), own.end());
        }
    }
    const auto earlier = [](const Row& a, const Row& b) { return a.posted_ns < b.posted_ns; };
    if (!std::is_sorted(all.begin(), all.end(), earlier)) std::stable_sort(all.begin(), all.end(), earlier);
}

void date_back(const CommunicationFacts::Discovered& found, TaskTable& tasks) {
    const auto [task, origin] = found;
    if (tasks.kind[origin] == TaskKind::Missing || tasks.submit_ns[origin] >= tasks.submit_ns[task]) return;
    tasks.submit_ns.plain()[task] = tasks.submit_ns[origin];
    tasks.creator.plain()[task] = tasks.creator[origin];
    tasks.parent.plain()[task] = tasks.parent[origin];
}

// `joined` is the thread that started the library, which stands in where the main thread made no call.
void make_rank_a_worker(Process& process, ThreadId joined) {
    ThreadId chosen = joined;
    for (const ThreadId id : process.threads.ids()) {
        if (process.threads[id].worker) return;
        if (process.threads[id].main) chosen = id;
    }
    if (!chosen || !process.runtimes.empty()) return;
    Thread& thread = process.threads[chosen];
    thread.worker = Worker{.name = fmt::format("rank {}", process.rank.value_or(0)), .lifetime = thread.lifetime};
    process.communication.rank_is_worker = true;
}

}  // namespace

void merge_communication(std::span<ThreadFacts* const> threads, Process& process) {
    Communication& communication = process.communication;
    ThreadId joined;
    for (std::size_t i = 0; i < threads.size(); ++i) {
        CommunicationFacts& facts = threads[i]->communication;
        const auto place = [&](auto& requests) {
            for (Request& request : requests) request.thread = request.waiter = ThreadId(i);
            if (!requests.empty() && !joined) joined = ThreadId(i);
        };
        place(facts.sends);
        place(facts.receives);
        place(facts.collectives);
        for (const auto& found : facts.discovered) date_back(found, process.tasks);
        if (const auto& call = facts.call;
            call && (!communication.blocked || communication.blocked->since_ns < call->begin_ns)) {
            communication.blocked = {process.labels[call->name].name, call->site ? process.labels[call->site].name : "",
                                     call->peer, call->tag, call->begin_ns};
        }
        if (!facts.rank) continue;
        joined = ThreadId(i);
        process.rank = facts.rank;
        communication.observed = true;
        communication.ranks = facts.ranks;
    }
    join_halves(threads);
    gather(threads, &CommunicationFacts::sends, communication.sends);
    gather(threads, &CommunicationFacts::receives, communication.receives);
    gather(threads, &CommunicationFacts::collectives, communication.collectives);
    if (communication.observed && communication.ranks > 0) make_rank_a_worker(process, joined);
}

}  // namespace taskscope
