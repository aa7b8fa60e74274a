// Brings the two ends of each message, and all parts of each collective, to one member of the team.
#pragma once

#include <functional>

#include "trace/cluster/shuffle.hpp"
#include "trace/model/matching.hpp"

namespace taskscope::cluster {

// Where a request sits among its process's strands. Any may be none.
struct Anchor {
    StrandId after;     // it was posted once this one had ended
    StrandId resumed;   // this one followed the call that waited for it
    StrandId released;  // in this one, a runtime's own thread handed its data on
};

// Times are on the clock of the process's domain.
struct Part {
    Ns posted_ns = 0;
    Interval wait;  // ends when it was known to be complete, or at kNever; empty if nothing was held up
    Anchor anchor;
    bool outside = false;
};

struct MessagePart : Part {
    Envelope envelope;
};

struct CollectivePart : Part {
    std::uint64_t communicator = 0;
    std::uint64_t sequence = 0;
    std::int32_t rank = kNoRank;
    std::int32_t root = kNoRank;
    LabelId name;  // none for the start and the end of the job
    Pattern pattern = Pattern::Unknown;
};

class MessageMatcher {
public:
    // Tables of the shuffle from this one on are free for others.
    static constexpr std::uint64_t kFirstFreeTable = 3;

    // May say more of a request than its own times do.
    using Annotate = std::function<void(const Request& request, Part& part)>;
    // Either end is null if it has no match.
    using VisitMessage =
        std::function<void(std::int32_t receiver, const MessagePart* send, const MessagePart* receive)>;

    explicit MessageMatcher(Shuffle& shuffle) : shuffle_(shuffle) {}

    // The process must be a rank, and the shuffle must deliver before anything is visited.
    void add(const Process& process, const Annotate& annotate = {});

    // Every member must call these two. `flush` is called after each batch of visits, to put what they have found.
    void for_each_message(const VisitMessage& visit, const std::function<void()>& flush = {});
    // The parts come in order of rank.
    void for_each_collective(const std::function<void(std::span<const CollectivePart>)>& visit,
                             const std::function<void()>& flush = {});

private:
    Shuffle& shuffle_;
};

}  // namespace taskscope::cluster
