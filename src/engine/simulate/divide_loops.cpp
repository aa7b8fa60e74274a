#include "engine/simulate/divide_loops.hpp"

#include <map>
#include <numeric>

#include "engine/analysis/loops.hpp"
#include "engine/analysis/sample_cursor.hpp"

namespace taskscope {
namespace {

// GCC compiles `master` to a plain test, so one member holding all the work is the only sign of it.
constexpr double kLoneWorkShare = 0.98;

struct Division {
    std::optional<std::uint64_t> chunks;  // the pieces that can go to different threads
    bool in_blocks = true;                // each thread takes one stretch of the iterations, so unevenness stays
    bool is_league = false;               // the program sets its size

    // How much longer the longest share is than the mean, since chunks are whole.
    double rounding(std::size_t threads) const {
        return chunks ? ratio((*chunks + threads - 1) / threads * threads, *chunks) : 1;
    }
};

Division division_of(const Process& process, const TeamSegment& segment) {
    Division division;
    bool is_told = true;
    for (const TeamShare& share : segment.shares) {
        for (const LoopNote& note : process.measurements.loops.notes_in(share.strands)) {
            division.is_league |= note.schedule == LoopSchedule::Distribute;
            division.in_blocks &= note.schedule <= LoopSchedule::Static && note.chunk == 0;
            is_told &= note.iterations.has_value();
            if (!note.iterations || note.executions == 0) continue;
            const std::uint64_t chunk = std::max(note.chunk, 1U);
            division.chunks =
                std::max(division.chunks.value_or(1), (*note.iterations / note.executions + chunk - 1) / chunk);
        }
    }
    if (!is_told) division.chunks.reset();
    return division;
}

// The work from the start of the iterations up to that fraction of them, were it even within each observed share.
double work_up_to(const std::vector<double>& shares_ns, double fraction) {
    double left = fraction * static_cast<double>(shares_ns.size());
    double work_ns = 0;
    for (const double share_ns : shares_ns) work_ns += share_ns * std::clamp(left--, 0.0, 1.0);
    return work_ns;
}

// Members that the run did not have are not simulated: they would do just what these do.
double new_share_ns(const std::vector<double>& shares_ns, std::size_t rank, std::size_t workers,
                    const Division& division) {
    const std::size_t observed = shares_ns.size();
    if (rank >= std::min<std::uint64_t>(workers, division.chunks.value_or(workers))) return 0;
    if (!division.in_blocks) return ratio(work_up_to(shares_ns, 1), workers) * division.rounding(workers);
    if (workers > observed)
        return shares_ns[rank] * ratio(observed, workers) * division.rounding(workers) / division.rounding(observed);
    return work_up_to(shares_ns, ratio(rank + 1, workers)) - work_up_to(shares_ns, ratio(rank, workers));
}

class LoopDivider {
public:
    LoopDivider(const ReplayModel& model, Costs& costs, std::size_t workers)
        : model_(model), process_(model.process), costs_(costs), workers_(workers) {}

    Ns divide(UntoldLoops untold) {
        const std::optional<Place> coarse = untold == UntoldLoops::Divide ? std::nullopt : heaviest_untold();
        Ns divided_ns = 0;
        for (const TeamSegment& segment : model_.graph.segments) {
            if (!has_all_workers(segment)) continue;
            Division division = division_of(process_, segment);
            if (coarse == place_of(segment) && may_be_coarse(segment)) division.chunks = fewest_chunks(segment);
            if (!division.is_league) divided_ns += divide(segment, division);
        }
        return divided_ns;
    }

private:
    using Place = std::pair<LabelId, std::uint32_t>;

    Place place_of(const TeamSegment& segment) const { return {process_.tasks.kernel[segment.team], segment.index}; }

    bool has_all_workers(const TeamSegment& segment) const {
        return segment.members == model_.observed.workers && segment.only_computes() && segment.is_outermost;
    }

    // A fold stands for many short loops, of which hardly all would be.
    bool may_be_coarse(const TeamSegment& segment) const {
        const TeamShare& share = segment.shares.front();
        const Thread& thread = process_.threads[process_.thread_of(share.strands.first)];
        return workers_ > segment.members && !division_of(process_, segment).chunks &&
               !lies_in_fold(thread, share.interval(process_.strands));
    }

    std::optional<Place> heaviest_untold() const {
        std::map<Place, Ns> work_ns;
        for (const TeamSegment& segment : model_.graph.segments) {
            if (has_all_workers(segment) && may_be_coarse(segment))
                work_ns[place_of(segment)] += segment.shares.front().shared_ns();
        }
        const auto heaviest = std::ranges::max_element(work_ns, {}, &std::pair<const Place, Ns>::second);
        return heaviest != work_ns.end() ? std::optional(heaviest->first) : std::nullopt;
    }

    // Had there been fewer, the observed shares would have been plainly uneven.
    std::uint64_t fewest_chunks(const TeamSegment& segment) const {
        if (segment.members > 1) return std::uint64_t{segment.members} * segment.members;
        const bool has_barriers =
            segment.index > 0 || (&segment != &model_.graph.segments.back() && (&segment + 1)->team == segment.team);
        return has_barriers ? 1 : 2;
    }

    Ns shared_ns(const TeamShare& share) const {
        Ns now_ns = 0;
        for (const StrandId strand : share.strands) now_ns += costs_.work_ns[strand];
        return share.alone_ns == 0 ? now_ns : scaled(now_ns, ratio(share.shared_ns(), share.work_ns));
    }

    Ns divide(const TeamSegment& segment, const Division& division) {
        const auto rank_of = [&](const TeamShare& share) {
            return model_.worker_index_of(share.strands.first).rank % segment.members;
        };
        shares_ns_.assign(segment.members, 0);
        for (const TeamShare& share : segment.shares)
            shares_ns_[rank_of(share)] += static_cast<double>(shared_ns(share));
        const double total_ns = std::reduce(shares_ns_.begin(), shares_ns_.end());
        if (segment.members > 1 && !division.chunks && ratio(std::ranges::max(shares_ns_), total_ns) > kLoneWorkShare)
            return 0;
        for (const TeamShare& share : segment.shares) {
            shorten_share(costs_.work_ns, share,
                          shared_ns(share) - std::llrint(new_share_ns(shares_ns_, rank_of(share), workers_, division)));
        }
        return std::llrint(total_ns);
    }

    const ReplayModel& model_;
    const Process& process_;
    Costs& costs_;
    std::size_t workers_;
    std::vector<double> shares_ns_;  // of the segment at hand, by rank
};

}  // namespace

Ns divide_loops(const ReplayModel& model, Costs& costs, std::size_t workers, UntoldLoops untold) {
    return LoopDivider(model, costs, workers).divide(untold);
}

}  // namespace taskscope
