#include "trace/cluster/message_matcher.hpp"

#include "base/hash.hpp"

namespace taskscope::cluster {
namespace {

enum Table : std::uint8_t { kSends, kReceives, kCollectives };

// So many collectives of a communicator are in memory at once, with all their members.
constexpr std::uint64_t kCollectivesPerBatch = 64;
// MPI_Init and MPI_Finalize are collectives of no communicator.
constexpr std::uint64_t kWholeJob = UINT64_MAX;

Part part_of(const Process& process, const Request& request, const MessageMatcher::Annotate& annotate) {
    const Interval known =
        request.wait.duration_ns() > 0 ? request.wait : Interval{request.completed_ns, request.completed_ns};
    Part part{request.posted_ns, known, {}, request.outside};
    if (annotate) annotate(request, part);
    part.posted_ns += process.origin_ns;
    part.wait = request.completed_ns == kUnobserved
                    ? Interval{kNever, kNever}
                    : Interval{part.wait.begin_ns + process.origin_ns, part.wait.end_ns + process.origin_ns};
    return part;
}

// They are told apart by their order, which a window no longer shows.
std::vector<Collective> starts_and_ends(const Process& process) {
    std::vector<Collective> found;
    if (process.whole_duration_ns) return found;
    for (const ThreadId id : process.threads.ids()) {
        for (const auto& [interval, kind, site] : process.threads[id].states) {
            if (kind == StateKind::Joining)
                found.push_back({{interval.begin_ns, interval.end_ns, interval, id, id}, kWholeJob});
        }
    }
    std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.posted_ns < b.posted_ns; });
    for (std::size_t i = 0; i < found.size(); ++i) found[i].sequence = i;
    return found;
}

template <typename Row>
void put_all(Shuffle& shuffle, Table table, const std::map<std::uint64_t, std::vector<Row>>& rows_by_id) {
    for (const auto& [id, rows] : rows_by_id) shuffle.put({table, id}, rows);
}

}  // namespace

void MessageMatcher::add(const Process& process, const Annotate& annotate) {
    const Communication& communication = process.communication;
    const std::int32_t rank = process.rank.value_or(kNoRank);
    for (const bool sends : {true, false}) {
        std::map<std::uint64_t, std::vector<MessagePart>> by_receiver;
        std::uint32_t row = 0;
        for (const MessageEnd& end : sends ? communication.sends : communication.receives) {
            const Envelope envelope{end.communicator, end.tag, sends ? rank : end.peer, row++};
            if (!can_be_matched(process, end, sends)) continue;
            by_receiver[static_cast<std::uint64_t>(sends ? end.peer : rank)].push_back(
                {part_of(process, end, annotate), envelope});
        }
        put_all(shuffle_, sends ? kSends : kReceives, by_receiver);
    }
    std::map<std::uint64_t, std::vector<CollectivePart>> by_batch;
    const auto add_collective = [&](const Collective& c) {
        by_batch[MixedHash()(c.communicator) + c.sequence / kCollectivesPerBatch].push_back(
            {part_of(process, c, annotate), c.communicator, c.sequence, rank, c.root, c.name, c.pattern});
    };
    for (const Collective& collective : communication.collectives) add_collective(collective);
    for (const Collective& collective : starts_and_ends(process)) add_collective(collective);
    put_all(shuffle_, kCollectives, by_batch);
}

void MessageMatcher::for_each_message(const VisitMessage& visit, const std::function<void()>& flush) {
    shuffle_.for_each_id({kSends, kReceives}, [&](std::uint64_t receiver) {
        std::vector<MessagePart> sends = shuffle_.rows<MessagePart>({kSends, receiver});
        std::vector<MessagePart> receives = shuffle_.rows<MessagePart>({kReceives, receiver});
        match_ends(sends, receives, [&](const MessagePart* send, const MessagePart* receive) {
            visit(static_cast<std::int32_t>(receiver), send, receive);
        });
        if (flush) flush();
    });
}

void MessageMatcher::for_each_collective(const std::function<void(std::span<const CollectivePart>)>& visit,
                                         const std::function<void()>& flush) {
    shuffle_.for_each_id({kCollectives}, [&](std::uint64_t batch) {
        std::vector<CollectivePart> parts = shuffle_.rows<CollectivePart>({kCollectives, batch});
        std::sort(parts.begin(), parts.end(), [](const CollectivePart& a, const CollectivePart& b) {
            return std::tie(a.communicator, a.sequence, a.rank) < std::tie(b.communicator, b.sequence, b.rank);
        });
        for (auto first = parts.cbegin(), last = first; first != parts.cend(); first = last) {
            last = std::find_if(first, parts.cend(), [&](const CollectivePart& part) {
                return part.communicator != first->communicator || part.sequence != first->sequence;
            });
            visit({first, last});
        }
        if (flush) flush();
    });
}

}  // namespace taskscope::cluster
