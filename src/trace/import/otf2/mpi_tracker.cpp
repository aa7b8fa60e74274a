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
        case OTF2_COLLECTIVE_OP_ALLTOALLV:
        case OTF2_COLLECTIVE_OP_ALLTOALLW: return Pattern::Listed;
        case OTF2_COLLECTIVE_OP_SCAN:
        case OTF2_COLLECTIVE_OP_EXSCAN: return Pattern::Prefix;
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

bool MpiTracker::end_collective(Ns time_ns, const Operation& operation, std::optional<std::uint64_t> request) {
    constexpr std::size_t kMostSources = 64;
    std::pair<Ns, NameId> posted{call_begin_ns_ != kNoTime ? call_begin_ns_ : time_ns, call_name_};
    if (const auto* open = request ? find(posted_collectives_, *request) : nullptr) posted = *open;
    if (request) posted_collectives_.erase(*request);
    const Definitions::RankList* members = peers_in(operation.communicator);
    if (members == nullptr || members->self) return false;
    const std::vector<std::uint64_t>& ranks = members->world_ranks;
    const bool between_groups =
        definitions_.communicators.at(operation.communicator).other_group != OTF2_UNDEFINED_GROUP;
    Collective collective{{posted.first, time_ns},
                          operation.communicator,
                          0,
                          static_cast<std::uint32_t>(ranks.size()),
                          world_rank(operation.communicator, operation.root),
                          {},
                          between_groups ? Pattern::Unknown : pattern_of(operation.code)};
    if (collective.pattern == Pattern::Prefix)
        collective.root = static_cast<std::int32_t>(std::find(ranks.begin(), ranks.end(), rank_) - ranks.begin());
    // The trace does not say whose data it needs: that of any rank which came before it ended.
    if (collective.pattern == Pattern::Listed && ranks.size() <= kMostSources)
        collective.sources.assign(ranks.begin(), ranks.end());
    lane_.collectives.push_back({std::move(collective), posted.second});
    return true;
}

// A window orders its collectives apart from those of its communicator. Only a fence has to wait for the others.
void MpiTracker::end_collective_on_window(Ns time_ns, OTF2_CollectiveOp code, OTF2_RmaWinRef window,
                                          std::uint32_t root) {
    const OTF2_CommRef* communicator = find(definitions_.windows, window);
    const OTF2_CollectiveOp alike =
        code == OTF2_COLLECTIVE_OP_BARRIER ? OTF2_CollectiveOp{OTF2_COLLECTIVE_OP_ALLTOALLV} : code;
    if (communicator != nullptr && end_collective(time_ns, {alike, *communicator, root}, std::nullopt))
        lane_.collectives.back().collective.communicator = (std::uint64_t{window} + 1) << 32;
}

void number_collectives(ProcessDraft& process) {
    std::vector<Collective*> all;
    for (Lane& lane : process.lanes) {
        for (NamedCollective& named : lane.collectives) all.push_back(&named.collective);
    }
    sort_by(all, [](const Collective* collective) { return collective->posted_ns; });
    ById<std::uint64_t> counts;
    for (Collective* collective : all) collective->sequence = counts[collective->communicator]++;
}

}  // namespace taskscope::import::otf2
