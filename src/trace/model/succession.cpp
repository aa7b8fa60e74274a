#include "trace/model/succession.hpp"

#include <fmt/core.h>
#include <numeric>
#include <set>

#include "trace/model/matching.hpp"

namespace taskscope {

Succession::Succession(std::span<const Interval> lives) : predecessors_(lives.size()), lanes_(lives.size()) {
    std::iota(lanes_.begin(), lanes_.end(), 0);
    std::vector<std::size_t> order = lanes_;
    std::erase_if(order, [&](std::size_t i) { return lives[i].duration_ns() <= 0; });
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return lives[a].begin_ns < lives[b].begin_ns; });
    std::multimap<Ns, std::size_t> free_from;
    for (const std::size_t i : order) {
        if (const auto later = free_from.upper_bound(lives[i].begin_ns); later != free_from.begin()) {
            const std::size_t before = free_from.extract(std::prev(later)).mapped();
            predecessors_[i] = before;
            lanes_[i] = lanes_[before];
        }
        free_from.emplace(lives[i].end_ns, i);
    }
}

Succession succession_of_processes(const Trace& trace) {
    std::vector<Interval> lives;
    for (const Process& process : trace.processes) {
        const bool takes_part = trace.source.format.empty() && !is_rank(process) && process.worker_count() > 0 &&
                                process.clock_domain == trace.processes.front().clock_domain;
        lives.push_back(takes_part ? process.life() : Interval());
    }
    return Succession(lives);
}

Succession succession_of_threads(const Process& process) {
    std::vector<Interval> lives;
    for (const Thread& thread : process.threads) {
        const bool takes_part = !thread.main && thread.worker && !thread.worker->dedicated &&
                                process.tasks.first_strand[thread.own_task] && !process.tasks.creator[thread.own_task];
        lives.push_back(takes_part && process.unobserved.submitters.empty() ? thread.lifetime : Interval());
    }
    return Succession(lives);
}

void reuse_workers(Process& process) {
    std::vector<Thread*> numbered;
    for (Thread& thread : process.threads) {
        if (thread.worker && !thread.strands.empty() &&
            thread.worker->name == fmt::format("thread {}", thread.worker->id))
            numbered.push_back(&thread);
    }
    if (!process.unobserved.submitters.empty()) return;
    const auto worker_of = [](Thread* thread) -> Worker& { return thread->worker.value(); };
    std::stable_sort(numbered.begin(), numbered.end(), [&](Thread* a, Thread* b) {
        return worker_of(a).lifetime.begin_ns < worker_of(b).lifetime.begin_ns;
    });
    std::multimap<Ns, Thread*> ending;  // by the end of their work, since a thread may take a while to exit
    std::map<std::pair<bool, std::uint32_t>, Thread*> vacant;
    for (Thread* thread : numbered) {
        Worker& worker = worker_of(thread);
        for (; !ending.empty() && ending.begin()->first <= worker.lifetime.begin_ns; ending.erase(ending.begin())) {
            Thread* ended = ending.begin()->second;
            vacant[{worker_of(ended).dedicated, worker_of(ended).id}] = ended;
        }
        if (const auto lowest = vacant.lower_bound({worker.dedicated, 0});
            lowest != vacant.end() && lowest->first.first == worker.dedicated) {
            Worker& before = worker_of(vacant.extract(lowest).mapped());
            before.lifetime.end_ns = std::min(before.lifetime.end_ns, worker.lifetime.begin_ns);
            worker.id = before.id;
            worker.name = before.name;
        }
        if (thread->lifetime.end_ns < process.duration_ns)
            ending.emplace(process.strands.end_ns[thread->strands.last - 1], thread);
    }
}

}  // namespace taskscope
