// Joins sends and receives. MPI lets no message overtake another of the same channel, so order alone pairs them.
#pragma once

#include <tuple>

#include "trace/model/process.hpp"

namespace taskscope {

inline bool is_rank(const Process& process) {
    return process.communication.observed && process.communication.ranks > 0 && process.rank && *process.rank >= 0;
}

// "rank 3", or "ranks 0-2, 7"; the list is sorted, and a long one is cut short.
std::string describe_ranks(const std::vector<std::int32_t>& ranks);

// Of a message to one rank.
struct Envelope {
    std::uint64_t communicator = 0;
    std::int64_t tag = 0;
    std::int32_t source = kNoRank;
    std::uint32_t row = 0;  // in the list of the process that has this end

    auto channel() const { return std::tie(source, communicator, tag); }
};

// Records may be missing after a gap, and then the count of a channel's ends no longer tells which is which.
inline bool can_be_matched(const Process& process, const MessageEnd& end, bool is_send) {
    return end.peer >= 0 && (is_send ? end.posted_ns : end.completed_ns) <= process.health.intact_until_ns;
}

// Both lists are of ends, with an `envelope`, of messages to one rank. Sorts them, and calls `visit(send, receive)`
// with pointers, one of which is null for an end that has no match.
template <typename Ends, typename Visit>
void match_ends(Ends& sends, Ends& receives, Visit visit) {
    for (Ends* ends : {&sends, &receives}) {
        std::sort(ends->begin(), ends->end(), [](const auto& first, const auto& second) {
            const Envelope& a = first.envelope;
            const Envelope& b = second.envelope;
            return a.channel() != b.channel() ? a.channel() < b.channel() : a.row < b.row;
        });
    }
    auto send = sends.cbegin();
    auto receive = receives.cbegin();
    while (send != sends.cend() || receive != receives.cend()) {
        const bool both = send != sends.cend() && receive != receives.cend();
        const bool has_send = both ? send->envelope.channel() <= receive->envelope.channel() : send != sends.cend();
        const bool has_receive = both ? receive->envelope.channel() <= send->envelope.channel() : !has_send;
        visit(has_send ? &*send++ : nullptr, has_receive ? &*receive++ : nullptr);
    }
}

// Adds to the trace's messages, in order of sending. The processes must be in their final order and on one clock; a
// receive that still seems to come before its send is moved up to it. Adds none if two processes have one rank.
void match_messages(Trace& trace);

}  // namespace taskscope
