#include "present/export/common/counters.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>

namespace taskscope::exporting {

void Counters::Queue::add(Ns join_ns, Ns leave_ns) {
    if (leave_ns <= join_ns) return;
    joins_ns.push_back(join_ns);
    leaves_ns.push_back(leave_ns);
}

Counters::Counters(const Contents& contents, const OpenTrace* open) : contents_(contents) {
    for (const ProcessContents& process : contents.processes) {
        OfProcess& own = processes_.emplace_back();
        if (open != nullptr) add_queues(process, open->processes[process.index]);
        for (const CounterSample& sample : process.process.counters) {
            if (own.own.try_emplace(sample.name, counters_.size()).second)
                counters_.push_back({Kind::Own, process.process.labels[sample.name].name, process.index});
        }
    }
}

std::string Counters::full_name(std::size_t counter) const {
    const Counter& named = counters_[counter];
    return named.worker != nullptr ? fmt::format("{} ({})", named.name, named.worker->name) : named.name;
}

Counters::Queue& Counters::add_queue(Counter counter) {
    counters_.push_back(std::move(counter));
    return processes_.back().queues.emplace_back(Queue{counters_.size() - 1});
}

// The same definitions as the summary's, in analysis/pending_tasks.hpp.
void Counters::add_queues(const ProcessContents& contents, const ProcessAnalysis& analysis) {
    const Process& process = contents.process;
    const TaskTable& tasks = process.tasks;
    if (contents.numbers.size() == 0 || !process.unobserved.submissions.empty()) return;
    Queue& submitted = add_queue({Kind::Submitted, "submitted tasks", contents.index});
    for (const TaskId task : tasks.ids()) {
        if (tasks.kind[task] != TaskKind::Explicit) continue;
        submitted.add(tasks.submit_ns[task],
                      tasks.has(task, task_flag::kFinished) ? process.end_ns(task) : process.duration_ns);
    }
    if (const Available<StrandGraph>& graph = analysis.graph()) {
        Queue& global = add_queue({Kind::Ready, "globally ready tasks", contents.index});
        for (const ThreadId thread : process.threads.ids()) {
            if (!process.threads[thread].worker) continue;
            Queue& local = add_queue({Kind::OfWorker, "locally ready tasks", contents.index,
                                      &contents_.tracks[contents.track_of_thread[thread]]});
            for (const StrandId strand : process.threads[thread].strands) {
                const TaskId task = process.strands.task[strand];
                if (tasks.first_strand[task] != strand || tasks.kind[task] != TaskKind::Explicit) continue;
                const Ns ready_ns = std::max(graph->ready_ns[node_of(strand)], tasks.ready_ns[task]);
                global.add(ready_ns, process.strands.begin_ns[strand]);
                local.add(ready_ns, process.strands.begin_ns[strand]);
            }
        }
    }
    if (tasks.queue.used()) add_workers_queues(contents);
    for (Queue& queue : processes_.back().queues) {
        for (BigVector<Ns>* times_ns : {&queue.joins_ns, &queue.leaves_ns})
            boost::sort::spreadsort::integer_sort(times_ns->begin(), times_ns->end());
    }
}

void Counters::add_workers_queues(const ProcessContents& contents) {
    const Process& process = contents.process;
    std::map<std::int64_t, Queue*> by_worker;
    for (const ThreadId thread : process.threads.ids()) {
        const Track& track = contents_.tracks[contents.track_of_thread[thread]];
        if (track.worker != nullptr && !by_worker.contains(track.worker->id))
            by_worker[track.worker->id] = &add_queue({Kind::OfWorker, "locally queued tasks", contents.index, &track});
    }
    for (const TaskId task : process.tasks.ids()) {
        const auto queue = by_worker.find(process.tasks.queue[task].value_or(-1));
        const Interval queued = time_in_queue(process, task);
        if (queue != by_worker.end()) queue->second->add(queued.begin_ns, queued.end_ns);
    }
}

Events Counters::lengths(const Queue& queue, const ProcessContents& process) {
    Event event{.kind = Event::Kind::Sample, .process = process.index, .index = queue.counter};
    auto join = queue.joins_ns.begin();
    auto leave = queue.leaves_ns.begin();
    for (Ns now_ns = 0;; now_ns = join != queue.joins_ns.end() ? std::min(*join, *leave) : *leave) {
        for (; join != queue.joins_ns.end() && *join <= now_ns; ++join) ++event.value;
        for (; leave != queue.leaves_ns.end() && *leave <= now_ns; ++leave) --event.value;
        event.time_ns = now_ns + process.offset_ns;
        co_yield event;
        if (leave == queue.leaves_ns.end()) break;
    }
}

Events Counters::own_samples(const ProcessContents& process) const {
    Event event{.kind = Event::Kind::Sample, .process = process.index};
    for (const CounterSample& sample : process.process.counters) {
        if (!std::isfinite(sample.value)) continue;
        event.time_ns = sample.time_ns + process.offset_ns;
        event.index = processes_[process.index].own.at(sample.name);
        event.value = sample.value;
        co_yield event;
    }
}

Events Counters::samples_of(const ProcessContents& process) const {
    std::vector<Events> sources;
    sources.push_back(own_samples(process));
    for (const Queue& queue : processes_[process.index].queues) sources.push_back(lengths(queue, process));
    return in_order(std::move(sources));
}

std::vector<Events> Counters::samples() const {
    std::vector<Events> sources;
    for (const ProcessContents& process : contents_.processes) sources.push_back(samples_of(process));
    return sources;
}

}  // namespace taskscope::exporting
