#include "trace/model/locks.hpp"

#include "trace/model/thread_builder.hpp"

namespace taskscope {
namespace {

struct HandOver {
    LockId lock;
    Ns time_ns;
    StrandId strand;

    auto operator<=>(const HandOver&) const = default;
};

void find_holders(Process& process, const BigVector<HandOver>& hand_overs) {
    // libomp tells of a release only after it, when the next thread may already have the lock.
    constexpr Ns kToldLateNs = 2000;
    const StrandTable& strands = process.strands;
    for (LockWait& wait : process.locks.waits) {
        const Interval waited{strands.end_ns[wait.after - 1], strands.begin_ns[wait.after]};
        const IdRange<StrandId> own = process.threads[process.thread_of(wait.after)].strands;
        auto last = std::upper_bound(hand_overs.begin(), hand_overs.end(),
                                     HandOver{wait.lock, waited.end_ns + kToldLateNs, {}});
        while (last != hand_overs.begin() && (--last)->lock == wait.lock && last->time_ns >= waited.begin_ns) {
            if (own.contains(last->strand) || strands.begin_ns[last->strand] >= waited.end_ns) continue;
            wait.holder = last->strand;
            wait.after_release =
                static_cast<float>(ratio(std::max<Ns>(0, waited.end_ns - last->time_ns), waited.duration_ns()));
            break;
        }
    }
}

}  // namespace

const LockWait* Locks::wait_before(StrandId strand) const {
    const auto found =
        std::partition_point(waits.begin(), waits.end(), [&](const LockWait& wait) { return wait.after < strand; });
    return found != waits.end() && found->after == strand ? &*found : nullptr;
}

std::span<const LockHold> Locks::holds_in(StrandId strand) const {
    const auto [first, last] =
        std::equal_range(holds.begin(), holds.end(), LockHold{strand},
                         [](const LockHold& a, const LockHold& b) { return a.strand < b.strand; });
    return {first, last};
}

void add_lock_wait(std::uint64_t lock, LabelId name, const Interval& wait, ThreadBuilder& builder) {
    builder.at(std::max(builder.now_ns(), wait.begin_ns)).begin_state(StateKind::Locking);
    builder.place_state(name);
    builder.at(wait.end_ns).end_state();
    builder.facts().locks.waits.push_back({lock, builder.running_strand(), name, 0});
}

void add_lock_hold(std::uint64_t lock, LabelId name, const Interval& hold, std::uint32_t stands_for,
                   ThreadBuilder& builder) {
    constexpr std::uint32_t kMostHolds = 1 << 16;
    const StrandTable& strands = builder.facts().strands;
    BigVector<LockFacts::Event>& holds = builder.facts().locks.holds;
    const StrandId open = builder.running_strand();
    for (StrandId strand = open; strand == open || strands.end_ns[strand] > hold.begin_ns; strand = strand - 1) {
        const Interval own{strands.begin_ns[strand], strand == open ? hold.end_ns : strands.end_ns[strand]};
        const Ns held_ns = own.overlap_ns(hold) * (strand == open ? std::min(stands_for, kMostHolds) : 1);
        const bool repeats =
            !holds.empty() && holds.back().strand == strand && holds.back().lock == lock && holds.back().name == name;
        repeats ? void(holds.back().time_ns += held_ns) : holds.push_back({lock, strand, name, held_ns});
        if (strand.value == 0) break;
    }
}

void merge_locks(std::span<ThreadFacts* const> threads, Process& process) {
    Locks& locks = process.locks;
    tsl::robin_map<std::uint64_t, LockId, MixedHash> ids;
    const auto id_of = [&](std::uint64_t lock) { return ids.try_emplace(lock, LockId(ids.size())).first->second; };
    BigVector<HandOver> hand_overs;
    for (std::size_t i = 0; i < threads.size(); ++i) {
        const LockFacts facts = std::move(threads[i]->locks);
        const IdRange<StrandId> own = process.threads[ThreadId(i)].strands;
        const auto for_each = [&](const BigVector<LockFacts::Event>& events, auto visit) {
            for (const LockFacts::Event& event : events) {
                if (const StrandId strand = own.first + event.strand.value; own.contains(strand)) visit(event, strand);
            }
        };
        for_each(facts.waits, [&](const auto& wait, StrandId after) {
            locks.waits.push_back({after, id_of(wait.lock), wait.name});
        });
        for_each(facts.hand_overs, [&](const auto& release, StrandId strand) {
            hand_overs.push_back({id_of(release.lock), release.time_ns, strand});
        });
        for_each(facts.holds, [&](const auto& hold, StrandId strand) {
            const auto share = static_cast<float>(ratio(hold.time_ns, process.strands.weight_ns(strand)));
            locks.holds.push_back({strand, id_of(hold.lock), hold.name, share});
        });
    }
    locks.count = ids.size();
    std::stable_sort(locks.holds.begin(), locks.holds.end(),
                     [](const LockHold& a, const LockHold& b) { return a.strand < b.strand; });
    std::sort(hand_overs.begin(), hand_overs.end());
    find_holders(process, hand_overs);
}

}  // namespace taskscope
