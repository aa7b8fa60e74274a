#include "engine/analysis/message_waits.hpp"

namespace taskscope {

MessageWaits::MessageWaits(const Process& process, const StrandGraph& graph) : process_(process), graph_(graph) {
    for (const auto* ends : {&process.communication.sends, &process.communication.receives}) {
        for (const MessageEnd& end : *ends) {
            if (!end.task) continue;
            holders_.resize(process.tasks.size());
            holders_[end.task] = 1;
        }
    }
    const BigVector<MessageEnd>& receives = process.communication.receives;
    if (!holders_.empty()) receives_.resize(process.tasks.size());
    for (std::size_t row = 0; row < receives.size(); ++row) {
        if (receives[row].task) receives_[receives[row].task] = Id<MessageEnd>(row);
    }
    for (const RemoteEdge& edge : process.remote_edges) {
        remote_release_ns_.resize(process.tasks.size());
        remote_release_ns_[edge.successor] = std::max(remote_release_ns_[edge.successor], edge.released_ns);
    }
}

Interval MessageWaits::awaited(TaskId task) const {
    if (holders_.empty() && remote_release_ns_.empty()) return {};
    Ns local_ns = process_.tasks.submit_ns[task];
    Ns message_ns = remote_release_ns_.empty() ? 0 : remote_release_ns_[task];
    for (const TaskId predecessor : process_.tasks.predecessors[task]) {
        const Ns done_ns = graph_.finish_ns(process_, graph_.done[predecessor]);
        const bool message = holds_message(predecessor);
        local_ns = std::max(local_ns, message ? graph_.ready_ns[graph_.start[predecessor]] : done_ns);
        if (message) message_ns = std::max(message_ns, done_ns);
    }
    return {local_ns, std::max(local_ns, std::min(message_ns, process_.begin_ns(task)))};
}

}  // namespace taskscope
