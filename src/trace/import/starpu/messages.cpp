#include "trace/import/starpu/messages.hpp"

#include <set>

namespace taskscope::import::starpu {
namespace {

// In a real graph, a few for each task.
constexpr std::size_t kMaxSteps = 100'000'000;

using Neighbours = std::multimap<TaskRef, TaskRef>;

class RankLinker {
public:
    explicit RankLinker(Draft& draft) : draft_(draft) {
        for (ProcessDraft& process : draft.processes) {
            for (const DraftEdge& edge : process.edges) {
                const TaskRef from{process.index, edge.predecessor};
                const TaskRef to{process.index, edge.successor};
                if (!has_body(to)) before_.emplace(to, from);
                if (!has_body(from)) after_.emplace(from, to);
            }
        }
    }

    std::uint64_t link(std::span<const MessageNode> messages) {
        std::vector<std::pair<TaskRef, TaskRef>> ends;
        for (const auto& [before, after] : messages) {
            const auto receive = std::find_if(after.begin(), after.end(), [&, &sends = before](TaskRef task) {
                return !sends.empty() && task.process != sends.front().process;
            });
            if (receive == after.end()) continue;
            ends.emplace_back(before.front(), *receive);
            before_.emplace(*receive, before.front());  // a rank may pass on what it received
            receives_.insert(*receive);
        }
        for (const auto& [send, receive] : ends) add_edges(send, receive);
        return messages.size() - ends.size();
    }

private:
    DraftTask& task_of(TaskRef task) { return draft_.processes[task.process].task(task.task); }
    bool has_body(TaskRef task) { return task_of(task).kind == TaskKind::Explicit; }

    void take_step() {
        if (++steps_ > kMaxSteps) throw LimitExceeded{kMaxSteps, "dependencies by way of messages"};
    }

    // The first tasks with a body in one direction. A receive replaces the data, so only its sender lies before it.
    std::vector<TaskRef> nearest(TaskRef origin, bool backwards) {
        std::vector<TaskRef> found;
        std::set<TaskRef> seen{origin};
        for (std::vector<TaskRef> frontier{origin}; !frontier.empty();) {
            const TaskRef task = frontier.back();
            frontier.pop_back();
            if (has_body(task)) {
                found.push_back(task);
                continue;
            }
            const bool receives = receives_.contains(task);
            if (receives && !backwards && task != origin) continue;
            for (auto [next, last] = (backwards ? before_ : after_).equal_range(task); next != last; ++next) {
                take_step();
                if (receives && backwards && next->second.process == task.process) continue;
                if (seen.insert(next->second).second) frontier.push_back(next->second);
            }
        }
        return found;
    }

    void add_edges(TaskRef send, TaskRef receive) {
        const std::vector<TaskRef> readers = nearest(receive, false);
        for (const TaskRef writer : nearest(send, true)) {
            for (const TaskRef reader : readers) {
                take_step();
                if (writer.process == reader.process) {
                    draft_.add_edge(writer, reader);
                } else {
                    draft_.cross_edges.push_back({writer, reader, task_of(receive).ready_ns});
                }
            }
        }
    }

    Draft& draft_;
    Neighbours before_;  // of control tasks only
    Neighbours after_;
    std::set<TaskRef> receives_;
    std::size_t steps_ = 0;
};

}  // namespace

std::uint64_t add_edges_between_ranks(std::span<const MessageNode> messages, Draft& draft) {
    return messages.empty() ? 0 : RankLinker(draft).link(messages);
}

}  // namespace taskscope::import::starpu
