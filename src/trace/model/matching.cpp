#include "trace/model/matching.hpp"

#include <fmt/core.h>

namespace taskscope {
namespace {

struct End {
    Envelope envelope;
};

}  // namespace

std::string describe_ranks(const std::vector<std::int32_t>& ranks) {
    constexpr std::size_t kMaxRuns = 12;
    std::string text = ranks.size() == 1 ? "rank " : "ranks ";
    for (std::size_t first = 0, last = 0, runs = 0; first < ranks.size(); first = ++last) {
        if (runs++ == kMaxRuns) return text + fmt::format(" and {} more", ranks.size() - first);
        while (last + 1 < ranks.size() && ranks[last + 1] <= ranks[last] + 1) ++last;
        text += fmt::format("{}{}", first == 0 ? "" : ", ", ranks[first]);
        if (ranks[last] != ranks[first]) text += fmt::format("-{}", ranks[last]);
    }
    return text;
}

void match_messages(Trace& trace) {
    std::map<std::int32_t, std::uint32_t> process_of;
    std::map<std::int32_t, std::vector<End>> sends_to;
    for (std::uint32_t index = 0; index < trace.processes.size(); ++index) {
        const Process& process = trace.processes[index];
        if (!process.communication.observed || !process.rank) continue;
        if (!process_of.emplace(*process.rank, index).second) return;
        std::uint32_t row = 0;
        for (const MessageEnd& send : process.communication.sends) {
            if (can_be_matched(process, send, true))
                sends_to[send.peer].push_back({{send.communicator, send.tag, *process.rank, row}});
            ++row;
        }
    }
    for (const auto& [rank, index] : process_of) {
        Process& receiver = trace.processes[index];
        std::vector<End> receives;
        std::uint32_t row = 0;
        for (const MessageEnd& receive : receiver.communication.receives) {
            if (can_be_matched(receiver, receive, false))
                receives.push_back({{receive.communicator, receive.tag, receive.peer, row}});
            ++row;
        }
        std::vector<End> sends = std::move(sends_to[rank]);
        match_ends(sends, receives, [&, to = index](const End* sent, const End* received) {
            if (sent == nullptr || received == nullptr) return;
            const std::uint32_t from = process_of[sent->envelope.source];
            const Process& sender = trace.processes[from];
            const MessageEnd& send = sender.communication.sends[sent->envelope.row];
            MessageEnd& receive = receiver.communication.receives[received->envelope.row];
            if (receive.task) receive.bytes = send.bytes;  // a task runtime states them only where it sends
            const bool comparable = sender.clock_domain == receiver.clock_domain &&
                                    !sender.communication.time_is_spliced && !receiver.communication.time_is_spliced;
            const Ns earliest_ns = comparable ? send.posted_ns + sender.origin_ns - receiver.origin_ns : 0;
            trace.messages.push_back({{from, send.thread, send.posted_ns, Id<MessageEnd>(sent->envelope.row)},
                                      {to, receive.waiter, std::max(receive.completed_ns, earliest_ns),
                                       Id<MessageEnd>(received->envelope.row)},
                                      send.bytes,
                                      send.tag});
        });
    }
    const auto sent_ns = [&](const Message& m) { return trace.processes[m.from.process].origin_ns + m.from.time_ns; };
    std::stable_sort(trace.messages.begin(), trace.messages.end(),
                     [&](const Message& a, const Message& b) { return sent_ns(a) < sent_ns(b); });
}

}  // namespace taskscope
