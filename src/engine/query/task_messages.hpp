// The messages that brought a task its data from other ranks.
#pragma once

#include "engine/analysis/message_waits.hpp"

namespace taskscope {

struct IncomingMessage {
    // A task of the sending rank that wrote the data.
    struct Producer {
        std::string name;
        std::uint64_t number = 0;
    };

    Id<MessageEnd> row;  // in the process's receives
    std::int32_t rank = kNoRank;
    std::int64_t tag = 0;
    Ns arrived_ns = 0;
    // The rest is known only from the sender's file.
    std::optional<std::uint64_t> bytes;
    std::optional<Ns> transfer_ns;
    std::vector<Producer> producers;
};

// The last to arrive comes first.
std::vector<IncomingMessage> messages_to(const Process& process, const MessageWaits& waits, TaskId task);

// `trace` holds the receiver and the senders. It may have been read apart from the one that `messages` are of.
void add_senders(const Trace& trace, const Process& receiver, std::vector<IncomingMessage>& messages);

}  // namespace taskscope
