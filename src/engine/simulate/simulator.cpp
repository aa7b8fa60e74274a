#include "engine/simulate/simulator.hpp"

#include "engine/simulate/scheduler.hpp"

namespace taskscope {
namespace {

// What follows a process's last strand is not replayed.
Ns last_end_ns(const Process& process) {
    Ns end_ns = 0;
    for (const Thread& thread : process.threads)
        end_ns = std::max(end_ns, thread.strands.empty() ? 0 : process.strands.end_ns[thread.strands.last - 1]);
    return end_ns;
}

// Keeps the time, and passes on what one process owes another.
class Engine {
public:
    Engine(const RunModel& model, const RunCosts& costs)
        : model_(model),
          graph_(model.graph),
          costs_(costs),
          absent_(graph_.node_count() - graph_.first_meeting_point().value) {
        for (std::uint32_t part = 0; part < model.parts.size(); ++part)
            schedulers_.emplace_back(model, costs, part, clock_);
        for (const Link& link : graph_.links().values()) {
            if (!holds(link)) continue;
            const RunGraph::Part* part = graph_.part_of(link.to);
            part != nullptr ? scheduler_of(*part).add_predecessor(part->own(link.to))
                            : static_cast<void>(++absent_from(link.to));
        }
    }

    [[gnu::flatten]] std::optional<Ns> run() {
        start();
        while (pass_on_finished(), !clock_.events.empty()) {
            const ReplayEvent event = clock_.events.top();
            clock_.events.pop();
            clock_.now_ns = event.time_ns;
            schedulers_[event.part].handle(event.strand, event.worker);
        }
        Ns end_ns = 0;
        Ns observed_end_ns = 0;
        for (const RunGraph::Part& part : graph_.parts()) {
            const std::optional<Ns> own_ns = scheduler_of(part).end_ns();
            if (!own_ns) return std::nullopt;
            end_ns = std::max(end_ns, *own_ns + part.process.duration_ns - last_end_ns(part.process));
            observed_end_ns = std::max(observed_end_ns, part.offset_ns + part.process.duration_ns);
        }
        return end_ns + std::max<Ns>(0, model_.observed_ns - observed_end_ns);
    }

private:
    void start() {
        for (std::size_t i = 0; i < schedulers_.size(); ++i) {
            const RunGraph::Part& part = graph_.parts()[i];
            const Ns lead_ns = model_.parts[i].replayed.value_or(Interval()).begin_ns;
            schedulers_[i].start(graph_.predecessor_of(part) != nullptr ? 0 : part.offset_ns + lead_ns);
        }
        for (std::size_t i = 0; i < absent_.size(); ++i) {
            if (absent_[i] == 0) clock_.finished.push_back(graph_.first_meeting_point() + i);
        }
    }

    void pass_on_finished() {
        while (!clock_.finished.empty()) {
            const RunNode node = clock_.finished.back();
            clock_.finished.pop_back();
            for (const Link& link : graph_.links()[node]) {
                if (!holds(link)) continue;
                if (const RunGraph::Part* part = graph_.part_of(link.to)) {
                    scheduler_of(*part).release(part->own(link.to));
                } else if (--absent_from(link.to) == 0) {
                    clock_.finished.push_back(link.to);
                }
            }
        }
    }

    bool holds(const Link& link) const {
        return std::find(costs_.dropped_links.begin(), costs_.dropped_links.end(), link.kind) ==
               costs_.dropped_links.end();
    }
    Scheduler& scheduler_of(const RunGraph::Part& part) {
        return schedulers_[static_cast<std::size_t>(&part - graph_.parts().data())];
    }
    std::uint32_t& absent_from(RunNode meeting) { return absent_[meeting.value - graph_.first_meeting_point().value]; }

    const RunModel& model_;
    const RunGraph& graph_;
    const RunCosts& costs_;
    ReplayClock clock_;
    std::deque<Scheduler> schedulers_;
    BigVector<std::uint32_t> absent_;  // by meeting point
};

}  // namespace

std::optional<Ns> simulate(const RunModel& model, const RunCosts& costs) { return Engine(model, costs).run(); }

}  // namespace taskscope
