#include "engine/job/delays.hpp"

#include "base/text.hpp"
#include "engine/analysis/observed_path.hpp"
#include "engine/analysis/places.hpp"

namespace taskscope {
namespace {

// Where a rank's extra work lay is told from so many of its last strands.
constexpr std::size_t kMostStrandsCompared = 64;

struct LostTime {
    const Stall* stall;
    Ns lost_before_ns;  // in all the rank's earlier ones
    double cost_ns;     // its own length, and what later waits have passed on to it
    bool charged = false;

    Interval interval() const { return {stall->lost_from_ns, stall->cause_ns}; }
};

struct PlaceTime {
    double time_ns = 0;
    StrandId longest;
};

using TimeByPlace = std::map<std::string_view, PlaceTime>;

struct WaitingRank {
    const RunGraph::Part* part = nullptr;
    std::vector<LostTime> waits;  // in order, and apart
    std::vector<Ns> met_all_ns;   // when it left a call that no member leaves before all have entered
    TimeByPlace caused;

    std::span<LostTime> waits_in(const Interval& interval) {
        const auto first = std::partition_point(
            waits.begin(), waits.end(), [&](const LostTime& w) { return w.interval().end_ns <= interval.begin_ns; });
        return {first, std::partition_point(first, waits.end(), [&](const LostTime& w) {
                    return w.interval().begin_ns < interval.end_ns;
                })};
    }

    Ns waited_ns(const Interval& interval) {
        const std::span<LostTime> own = waits_in(interval);
        if (own.size() < 2) return own.empty() ? 0 : own.front().interval().overlap_ns(interval);
        return own.back().lost_before_ns - own[1].lost_before_ns + own.front().interval().overlap_ns(interval) +
               own.back().interval().overlap_ns(interval);
    }

    // Along what held up that strand on this rank.
    TimeByPlace work_before(StrandId strand, Ns since_ns) const {
        const Process& process = part->process;
        TimeByPlace times;
        for (std::size_t steps = 0; strand && steps < kMostStrandsCompared; ++steps) {
            const Ns time_ns = process.strands.interval(strand).overlap_ns({since_ns - process.origin_ns, kNever});
            if (process.origin_ns + process.strands.end_ns[strand] <= since_ns) break;
            const LabelId place = place_of(process, process.threads[process.thread_of(strand)], strand);
            add(times[place ? std::string_view(process.labels[place].name) : ""],
                {static_cast<double>(time_ns), strand});
            strand = holdup_of(process, part->graph, strand).strand;
        }
        return times;
    }

    void add(PlaceTime& sum, const PlaceTime& more) const {
        const StrandTable& strands = part->process.strands;
        sum.time_ns += more.time_ns;
        if (!sum.longest || strands.weight_ns(more.longest) > strands.weight_ns(sum.longest))
            sum.longest = more.longest;
    }
};

Ns latest_until(const std::vector<Ns>& sorted_ns, Ns time_ns) {
    const auto later = std::upper_bound(sorted_ns.begin(), sorted_ns.end(), time_ns);
    return later != sorted_ns.begin() ? *(later - 1) : std::numeric_limits<Ns>::min();
}

class DelayFinder {
public:
    DelayFinder(const Trace& trace, const RunGraph& graph, const StallsByRank& stalls) {
        for (const RunGraph::Part& part : graph.parts()) {
            if (is_rank(part.process)) add_rank(part, stalls);
        }
        for (const auto& [from, to, bytes, tag] : trace.messages) {
            const Process& receiver = trace.processes[to.process];
            exchanged_ns_[std::minmax(
                              {trace.processes[from.process].rank.value_or(kNoRank), receiver.rank.value_or(kNoRank)})]
                .push_back(receiver.origin_ns + to.time_ns);
        }
        for (auto& [pair, times_ns] : exchanged_ns_) std::sort(times_ns.begin(), times_ns.end());
    }

    Delays find() {
        BigVector<std::pair<std::int32_t, LostTime*>> waits;
        for (auto& [number, rank] : ranks_) {
            for (LostTime& wait : rank.waits) waits.emplace_back(number, &wait);
        }
        std::stable_sort(waits.begin(), waits.end(), [](const auto& a, const auto& b) {
            return a.second->interval().end_ns > b.second->interval().end_ns;
        });
        for (const auto& [number, wait] : waits) charge(number, *wait);

        Delays delays;
        std::vector<std::pair<std::int32_t, PlaceTime>> places;
        for (const auto& [number, time_ns] : caused_ns_) delays.by_rank_ns[number] = std::llround(time_ns);
        for (const auto& [number, rank] : ranks_) {
            for (const auto& [name, time] : rank.caused) places.emplace_back(number, time);
        }
        std::stable_sort(places.begin(), places.end(),
                         [](const auto& a, const auto& b) { return a.second.time_ns > b.second.time_ns; });
        for (const auto& [number, time] : std::span(places).first(std::min(places.size(), Delays::kMaxPlaces)))
            delays.places.push_back(
                {number, describe_place(ranks_[number].part->process, time.longest), std::llround(time.time_ns)});
        return delays;
    }

private:
    void add_rank(const RunGraph::Part& part, const StallsByRank& stalls) {
        const Process& process = part.process;
        WaitingRank& rank = ranks_[process.rank.value_or(kNoRank)] = {&part};
        Ns lost_ns = 0;
        const auto own = stalls.find(process.rank.value_or(kNoRank));
        for (const Stall& stall : own != stalls.end() ? std::span(own->second) : std::span<const Stall>()) {
            if (stall.lost_from_ns == kNever) continue;
            const Ns length_ns = stall.cause_ns - stall.lost_from_ns;
            rank.waits.push_back({&stall, std::exchange(lost_ns, lost_ns + length_ns), static_cast<double>(length_ns)});
        }
        rank.met_all_ns.push_back(process.origin_ns);
        for (const Collective& call : process.communication.collectives) {
            if (call.pattern == Pattern::AllToAll && call.completed_ns != kUnobserved)
                rank.met_all_ns.push_back(process.origin_ns + call.completed_ns);
        }
        for (const Thread& thread : process.threads) {
            for (const State& state : thread.states) {
                if (state.kind == StateKind::Joining)
                    rank.met_all_ns.push_back(process.origin_ns + state.interval.end_ns);
            }
        }
        std::sort(rank.met_all_ns.begin(), rank.met_all_ns.end());
    }

    void charge(std::int32_t number, LostTime& wait) {
        const Stall& stall = *wait.stall;
        wait.charged = true;
        if (!ranks_.contains(stall.cause_rank)) return;
        WaitingRank& waiter = ranks_[number];
        WaitingRank& late = ranks_[stall.cause_rank];
        const Ns arrived_ns = stall.lost_from_ns;
        const Ns since_ns =
            std::max(latest_until(waiter.met_all_ns, arrived_ns),
                     latest_until(exchanged_ns_[std::minmax({number, stall.cause_rank})], stall.wait.begin_ns));
        const Interval of_late{since_ns, stall.cause_ns};
        const Ns late_waited_ns = late.waited_ns(of_late);
        const Ns extra_ns =
            std::max<Ns>(0, stall.cause_ns - late_waited_ns - (arrived_ns - waiter.waited_ns({since_ns, arrived_ns})));
        double direct_ns = wait.cost_ns;
        for (LostTime& earlier : late.waits_in(of_late)) {
            const double passed_ns = earlier.charged ? 0
                                                     : wait.cost_ns * ratio(earlier.interval().overlap_ns(of_late),
                                                                            extra_ns + late_waited_ns);
            earlier.cost_ns += passed_ns;
            direct_ns -= passed_ns;
        }
        caused_ns_[stall.cause_rank] += direct_ns;
        if (direct_ns >= 1)
            blame_places(late, late.work_before(stall.cause_strand, since_ns),
                         waiter.work_before(stall.after, since_ns), direct_ns);
    }

    static void blame_places(WaitingRank& late, TimeByPlace&& extra, const TimeByPlace& of_waiter, double cost_ns) {
        double all_extra_ns = 0;
        for (auto& [place, time] : extra) {
            if (const auto same = of_waiter.find(place); same != of_waiter.end())
                time.time_ns = std::max(0.0, time.time_ns - same->second.time_ns);
            all_extra_ns += time.time_ns;
        }
        for (const auto& [place, time] : extra) {
            if (time.time_ns > 0) late.add(late.caused[place], {cost_ns * time.time_ns / all_extra_ns, time.longest});
        }
    }

    std::map<std::int32_t, WaitingRank> ranks_;
    std::map<std::pair<std::int32_t, std::int32_t>, std::vector<Ns>>
        exchanged_ns_;  // when a message between two arrived
    std::map<std::int32_t, double> caused_ns_;
};

}  // namespace

std::string describe_worst(const Delays& delays, std::int32_t rank) {
    for (const RankDelay& delay : delays.places) {
        if (rank == kNoRank || delay.rank == rank)
            return fmt::format(" Rank {}'s extra time in {} made others wait {}.", delay.rank, delay.place,
                               format_duration(delay.caused_ns));
    }
    return "";
}

Delays find_delays(const Trace& trace, const RunGraph& graph, const StallsByRank& stalls) {
    return DelayFinder(trace, graph, stalls).find();
}

}  // namespace taskscope
