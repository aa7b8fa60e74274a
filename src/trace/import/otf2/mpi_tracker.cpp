#include "trace/import/otf2/mpi_tracker.hpp"

namespace taskscope::import::otf2 {
namespace {

Pattern pattern_of(OTF2_CollectiveOp operation) {
    switch (operation) {
        case OTF2_COLLECTIVE_OP_BCAST:
        case OTF2_COLLECTIVE_OP_SCATTER:
        case OTF2_COLLECTIVE_OP_SCATTERV: return Pattern::FromRoot;
        case OTF2_COLLECTIVE_OP_GATHER:
        case OTF2_COLLECTIVE_OP_GATHERV:
        case OTF2_COLLECTIVE_OP_REDUCE: return Pattern::ToRoot;
        case OTF2_COLLECTIVE_OP_BARRIER:
        case OTF2_COLLECTIVE_OP_ALLGATHER:
        case OTF2_COLLECTIVE_OP_ALLGATHERV:
        case OTF2_COLLECTIVE_OP_ALLTOALL:
        case OTF2_COLLECTIVE_OP_ALLREDUCE:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
        case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return Pattern::AllToAll;
        default: return Pattern::Unknown;
    }
}

}  // namespace

void MpiTracker::enter_call(Ns time_ns, NameId name) {
    call_begin_ns_ = time_ns;
    call_name_ = name;
    call_sends_.clear();
    first_call_receive_ = lane_.receives.size();
    first_call_collective_ = lane_.collectives.size();
}

void MpiTracker::leave_call(Ns time_ns, StateKind kind) {
    const Interval call{std::exchange(call_begin_ns_, kNoTime), time_ns};
    lane_.states.push_back({call, kind});
    for (const std::size_t row : call_sends_) {
        lane_.sends[row].wait = call;
        lane_.sends[row].completed_ns = time_ns;
    }
    for (std::size_t row = first_call_receive_; row < lane_.receives.size(); ++row) lane_.receives[row].wait = call;
    for (std::size_t row = first_call_collective_; row < lane_.collectives.size(); ++row)
        lane_.collectives[row].collective.wait = call;
    call_name_ = NameId(0);
}

const Definitions::RankList* MpiTracker::peers_in(OTF2_CommRef communicator) const {
    const Definitions::Communicator* known = find(definitions_.communicators, communicator);
    if (known == nullptr) return nullptr;
    const Definitions::RankList* list = find(definitions_.rank_lists, known->group);
    if (list == nullptr || known->other_group == OTF2_UNDEFINED_GROUP) return list;
    const bool own_side = std::count(list->world_ranks.begin(), list->world_ranks.end(), rank_) > 0;
    return own_side ? find(definitions_.rank_lists, known->other_group) : list;
}

std::int32_t MpiTracker::world_rank(OTF2_CommRef communicator, std::uint32_t peer) const {
    const Definitions::RankList* list = peers_in(communicator);
    if (list == nullptr) return kNoRank;
    if (list->self) return rank_;
    if (!list->global && peer >= list->world_ranks.size()) return kNoRank;
    const std::uint64_t rank = list->global ? peer : list->world_ranks[peer];
    return rank < definitions_.location_of_rank.size() ? static_cast<std::int32_t>(rank) : kNoRank;
}

MessageEnd MpiTracker::end_for(Ns posted_ns, const Envelope& envelope) const {
    return {{posted_ns, kNoTime},
            envelope.communicator,
            static_cast<std::int32_t>(envelope.tag),
            envelope.bytes,
            world_rank(envelope.communicator, envelope.peer)};
}

void MpiTracker::send(Ns time_ns, const Envelope& envelope, std::optional<std::uint64_t> request) {
    const std::size_t row = lane_.sends.size();
    lane_.sends.push_back(end_for(call_begin_ns_ != kNoTime ? call_begin_ns_ : time_ns, envelope));
    if (request) {
        open_sends_[*request] = row;
    } else {
        lane_.sends[row].completed_ns = time_ns;
        call_sends_.push_back(row);
    }
}

void MpiTracker::complete_send(Ns time_ns, std::uint64_t request) {
    const auto open = open_sends_.find(request);
    if (open == open_sends_.end()) return;
    lane_.sends[open->second].completed_ns = time_ns;
    call_sends_.push_back(open->second);
    open_sends_.erase(open);
}

void MpiTracker::receive(Ns time_ns, const Envelope& envelope, std::optional<std::uint64_t> request) {
    Ns posted_ns = call_begin_ns_ != kNoTime ? call_begin_ns_ : time_ns;
    if (const auto open = request ? posted_receives_.find(*request) : posted_receives_.end();
        open != posted_receives_.end()) {
        posted_ns = open->second;
        posted_receives_.erase(open);
    }
    lane_.receives.push_back(end_for(posted_ns, envelope)).completed_ns = time_ns;
}

void MpiTracker::end_collective(Ns time_ns, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                std::uint32_t root) {
    const Definitions::RankList* members = peers_in(communicator);
    if (members == nullptr || members->self) return;
    const bool between_groups = definitions_.communicators.at(communicator).other_group != OTF2_UNDEFINED_GROUP;
    const Collective collective{{call_begin_ns_ != kNoTime ? call_begin_ns_ : time_ns, time_ns},
                                communicator,
                                collectives_[communicator]++,
                                static_cast<std::uint32_t>(members->world_ranks.size()),
                                world_rank(communicator, root),
                                {},
                                between_groups ? Pattern::Unknown : pattern_of(operation)};
    lane_.collectives.push_back({collective, call_name_});
}

}  // namespace taskscope::import::otf2
