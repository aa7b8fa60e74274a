// The sends, receives and collectives of one thread, each with the MPI call that waited for it.
#pragma once

#include "trace/import/otf2/definitions.hpp"

namespace taskscope::import::otf2 {

class MpiTracker {
public:
    struct Envelope {
        std::uint32_t peer;  // in the communicator
        OTF2_CommRef communicator;
        std::uint32_t tag;
        std::uint64_t bytes;
    };

    struct Operation {
        OTF2_CollectiveOp code;
        OTF2_CommRef communicator;
        std::uint32_t root;
    };

    MpiTracker(const Definitions& definitions, std::optional<int> rank, Lane& lane)
        : definitions_(definitions), rank_(rank.value_or(kNoRank)), lane_(lane) {}

    // Of the outermost call only.
    void enter_call(Ns time_ns, NameId name);
    void leave_call(Ns time_ns, StateKind kind);

    void send(Ns time_ns, const Envelope& envelope, std::optional<std::uint64_t> request);
    void complete_send(Ns time_ns, std::uint64_t request);
    void post_receive(Ns time_ns, std::uint64_t request) { posted_receives_[request] = time_ns; }
    void cancel(std::uint64_t request) { posted_receives_.erase(request); }
    void receive(Ns time_ns, const Envelope& envelope, std::optional<std::uint64_t> request);
    void post_collective(Ns time_ns, std::uint64_t request) { posted_collectives_[request] = {time_ns, call_name_}; }
    // False if it involves no other rank.
    bool end_collective(Ns time_ns, const Operation& operation, std::optional<std::uint64_t> request);
    void end_collective_on_window(Ns time_ns, OTF2_CollectiveOp code, OTF2_RmaWinRef window, std::uint32_t root);

    std::int32_t world_rank(OTF2_CommRef communicator, std::uint32_t peer) const;
    std::size_t open_receives() const { return posted_receives_.size(); }

private:
    const Definitions::RankList* peers_in(OTF2_CommRef communicator) const;
    MessageEnd end_for(Ns posted_ns, const Envelope& envelope) const;

    const Definitions& definitions_;
    std::int32_t rank_;
    Lane& lane_;
    ById<std::size_t> open_sends_;
    ById<Ns> posted_receives_;
    ById<std::pair<Ns, NameId>> posted_collectives_;

    // The call that the thread is in, and the rows of what it completes.
    Ns call_begin_ns_ = kNoTime;
    NameId call_name_{0};
    std::vector<std::size_t> call_sends_;
    std::size_t first_call_receive_ = 0;
    std::size_t first_call_collective_ = 0;
};

// In the order in which the process posted them, on whichever thread.
void number_collectives(ProcessDraft& process);

}  // namespace taskscope::import::otf2
