#include "engine/query/task_messages.hpp"

#include <set>

#include "engine/query/why.hpp"

namespace taskscope {

std::vector<IncomingMessage> messages_to(const Process& process, const MessageWaits& waits, TaskId task) {
    const TaskTable& tasks = process.tasks;
    std::set<TaskId> before;
    for (const TaskId predecessor : tasks.predecessors[task]) {
        before.insert(predecessor);
        if (tasks.kind[predecessor] != TaskKind::Join) continue;
        before.insert(tasks.predecessors[predecessor].begin(), tasks.predecessors[predecessor].end());
    }
    std::vector<IncomingMessage> messages;
    for (const TaskId holder : before) {
        const Id<MessageEnd> row = waits.receive_of(holder);
        if (!row) continue;
        const MessageEnd& receive = process.communication.receives[row.value];
        messages.push_back({row, receive.peer, receive.tag, receive.completed_ns});
        if (receive.bytes > 0) messages.back().bytes = receive.bytes;
    }
    std::stable_sort(messages.begin(), messages.end(),
                     [](const IncomingMessage& a, const IncomingMessage& b) { return a.arrived_ns > b.arrived_ns; });
    messages.resize(std::min(messages.size(), kMaxNeighbours));
    return messages;
}

void add_senders(const Trace& trace, const Process& receiver, std::vector<IncomingMessage>& messages) {
    std::map<Id<MessageEnd>, IncomingMessage*> by_row;
    for (IncomingMessage& message : messages) by_row[message.row] = &message;
    std::map<std::uint32_t, TaskIndex> indexes;
    for (const Message& matched : trace.messages) {
        const Process& to = trace.processes[matched.to.process];
        const auto found = by_row.find(matched.to.row);
        if (found == by_row.end() || to.rank != receiver.rank || !matched.from.row) continue;
        IncomingMessage& message = *found->second;
        const Process& from = trace.processes[matched.from.process];
        message.bytes = matched.bytes;
        if (from.clock_domain == to.clock_domain)
            message.transfer_ns = to.origin_ns + matched.to.time_ns - from.origin_ns - matched.from.time_ns;
        const TaskId holder = from.communication.sends[matched.from.row.value].task;
        if (!holder) continue;
        const TaskIndex& index = indexes.try_emplace(matched.from.process, from).first->second;
        for (const TaskId producer : neighbours_of(from.tasks, from.tasks.predecessors, holder, kMaxNeighbours))
            message.producers.push_back({index.name_of(producer), index.number_of(producer)});
    }
}

}  // namespace taskscope
