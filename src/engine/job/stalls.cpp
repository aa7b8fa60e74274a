#include "engine/job/stalls.hpp"

#include <array>

namespace taskscope {
namespace {

using cluster::CollectivePart;
using cluster::Part;

constexpr std::size_t kLongestKept = 16;

Stall stall_of(Stall::Kind kind, const Part& waiter, const Part& cause, std::int32_t cause_rank, std::int64_t place) {
    return {waiter.wait,
            std::min(cause.posted_ns, waiter.wait.end_ns),
            place,
            cause_rank,
            cause.anchor.after,
            waiter.anchor.resumed,
            waiter.anchor.released,
            waiter.anchor.after,
            kind};
}

bool came_during(const Part& cause, const Part& waiter) {
    return waiter.wait.begin_ns < cause.posted_ns && cause.posted_ns <= waiter.wait.end_ns;
}

template <typename Key>
std::pair<Key, Ns> largest(const std::map<Key, Ns>& times) {
    return *std::max_element(times.begin(), times.end(),
                             [](const auto& a, const auto& b) { return a.second < b.second; });
}

class Tally {
public:
    void add(const Stall& stall, const Interval& lost) {
        waiting_.total_ns += lost.duration_ns();
        by_culprit_[stall.cause_rank] += lost.duration_ns();
        by_place_[stall.place] += lost.duration_ns();
        std::vector<Interval>& longest = waiting_.longest;
        const auto longer = [](const Interval& a, const Interval& b) { return a.duration_ns() > b.duration_ns(); };
        longest.insert(std::upper_bound(longest.begin(), longest.end(), lost, longer), lost);
        if (longest.size() > kLongestKept) longest.pop_back();
    }

    template <typename Name>
    Waiting result(Name name_of_place) {
        if (waiting_.total_ns == 0) return {};
        std::tie(waiting_.culprit, waiting_.culprit_ns) = largest(by_culprit_);
        waiting_.place = name_of_place(largest(by_place_).first);
        return waiting_;
    }

private:
    Waiting waiting_;
    std::map<std::int32_t, Ns> by_culprit_;
    std::map<std::int64_t, Ns> by_place_;
};

}  // namespace

void find_stalls(std::int32_t receiver, const cluster::MessagePart& send, const cluster::MessagePart& receive,
                 StallsByRank& stalls) {
    const std::int32_t sender = send.envelope.source;
    // A task may have been held up by its message while the workers had other things to do.
    if (receive.anchor.released || (receive.wait.duration_ns() > 0 && send.posted_ns > receive.wait.begin_ns))
        stalls[receiver].push_back(stall_of(Stall::Kind::LateSender, receive, send, sender, send.envelope.tag));
    if (came_during(receive, send))
        stalls[sender].push_back(stall_of(Stall::Kind::LateReceiver, send, receive, receiver, send.envelope.tag));
}

void find_stalls(std::span<const CollectivePart> parts, StallsByRank& stalls) {
    const CollectivePart* root = nullptr;
    std::vector<const CollectivePart*> arrivals;
    for (const CollectivePart& part : parts) {
        arrivals.push_back(&part);
        if (part.rank == part.root) root = &part;
    }
    std::stable_sort(arrivals.begin(), arrivals.end(),
                     [](const auto* a, const auto* b) { return a->posted_ns < b->posted_ns; });
    for (const CollectivePart& part : parts) {
        // One that came after this rank had left was none that it needed.
        const auto later = std::partition_point(
            arrivals.begin(), arrivals.end(), [&](const auto* other) { return other->posted_ns <= part.wait.end_ns; });
        const CollectivePart* last = later != arrivals.begin() ? *(later - 1) : nullptr;
        const CollectivePart* cause = part.pattern == Pattern::FromRoot ? root : last;
        if (cause == nullptr || cause == &part || !came_during(*cause, part)) continue;
        stalls[part.rank].push_back(stall_of(part.name ? Stall::Kind::Collective : Stall::Kind::Joining, part, *cause,
                                             cause->rank, part.name.value));
        stalls[part.rank].back().by_pattern = part.pattern != Pattern::Unknown;
    }
}

RankWaits add_up(std::vector<Stall>& stalls, const std::vector<std::string>& labels) {
    std::sort(stalls.begin(), stalls.end(), [](const Stall& a, const Stall& b) {
        return std::tie(a.wait.begin_ns, a.kind, b.cause_ns, a.cause_rank, a.place, a.cause_strand) <
               std::tie(b.wait.begin_ns, b.kind, a.cause_ns, b.cause_rank, b.place, b.cause_strand);
    });
    std::array<Tally, 3> tallies;
    Ns counted_until_ns = std::numeric_limits<Ns>::min();
    for (Stall& stall : stalls) {
        const Interval lost{std::max(stall.wait.begin_ns, counted_until_ns), stall.cause_ns};
        if (stall.kind == Stall::Kind::Joining || lost.duration_ns() <= 0) continue;
        tallies[static_cast<std::size_t>(stall.kind)].add(stall, lost);
        stall.lost_from_ns = lost.begin_ns;
        counted_until_ns = lost.end_ns;
    }
    const auto tag = [](std::int64_t place) { return fmt::format("tag {}", place); };
    const auto label = [&](std::int64_t place) { return labels.at(static_cast<std::size_t>(place)); };
    return {tallies[0].result(tag), tallies[1].result(label), tallies[2].result(tag)};
}

}  // namespace taskscope
