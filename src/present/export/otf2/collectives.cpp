#include "present/export/otf2/collectives.hpp"

#include "base/text.hpp"

namespace taskscope::exporting {

CollectiveOperation operation_of(std::string_view call) {
    // The first that the name holds. NCCL's kernels are named after them too.
    constexpr std::pair<std::string_view, OTF2_CollectiveOp> kOperations[] = {
        {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
        {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
        {"gatherv", OTF2_COLLECTIVE_OP_GATHERV},
        {"gather", OTF2_COLLECTIVE_OP_GATHER},
        {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
        {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
        {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
        {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
        {"reducescatterblock", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
        {"reducescatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
        {"reduce", OTF2_COLLECTIVE_OP_REDUCE},
        {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
        {"scatter", OTF2_COLLECTIVE_OP_SCATTER},
        {"exscan", OTF2_COLLECTIVE_OP_EXSCAN},
        {"scan", OTF2_COLLECTIVE_OP_SCAN},
        {"cast", OTF2_COLLECTIVE_OP_BCAST},
        {"barrier", OTF2_COLLECTIVE_OP_BARRIER},
        {"fence", OTF2_COLLECTIVE_OP_BARRIER},
        {"free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {"finalize", OTF2_COLLECTIVE_OP_DESTROY_HANDLE}};
    std::string letters;
    for (const unsigned char c : call) {
        if (c != '_') letters += static_cast<char>(std::tolower(c));
    }
    const auto* const known =
        std::ranges::find_if(kOperations, [&](const auto& operation) { return contains(letters, operation.first); });
    if (known == std::end(kOperations)) return {OTF2_COLLECTIVE_OP_CREATE_HANDLE, !contains(letters, "idup")};
    return {known->second, !letters.starts_with("mpii")};
}

Communicators::Communicators(const Contents& contents) {
    for (const ProcessContents& process : contents.processes) {
        for (const Collective& collective : process.process.communication.collectives) {
            const auto index = static_cast<std::uint32_t>(all_.size());
            Communicator& own = all_.try_emplace(collective.communicator, Communicator{index}).first->second;
            if (!own.processes.empty() && own.processes.back() == process.index) continue;
            own.place_of_rank[process.process.rank.value_or(kNoRank)] =
                static_cast<std::uint32_t>(own.processes.size());
            own.processes.push_back(process.index);
        }
    }
}

std::uint32_t Communicators::root_of(const Collective& collective) const {
    const std::map<std::int32_t, std::uint32_t>& places = all_.at(collective.communicator).place_of_rank;
    const bool has_root = collective.pattern == Pattern::FromRoot || collective.pattern == Pattern::ToRoot;
    const auto place = has_root ? places.find(collective.root) : places.end();
    return place != places.end() ? place->second : OTF2_COLLECTIVE_ROOT_NONE;
}

}  // namespace taskscope::exporting
