#include "engine/simulate/balance.hpp"

#include "engine/analysis/places.hpp"
#include "trace/model/matching.hpp"

namespace taskscope {
namespace {

struct Load {
    double work_ns = 0;
    double strands = 0;
    double change_ns = 0;
};

struct RankLoad {
    const Process& process;
    Costs& costs;
    double workers = 0;
    double work_ns = 0;
    std::map<std::string_view, Load> places;

    // What comes before MPI has started, and after it has ended, is no part of what a program distributes.
    template <typename Visit>
    void for_each_strand(Visit visit) {
        std::vector<Interval> joining;
        for (const Thread& thread : process.threads) {
            for (const State& state : thread.states) {
                if (state.kind == StateKind::Joining) joining.push_back(state.interval);
            }
        }
        const Interval running =
            joining.size() == 2 ? Interval{joining[0].end_ns, joining[1].begin_ns} : Interval{0, kNever};
        for (const Thread& thread : process.threads) {
            for (const StrandId strand : thread.worker ? thread.strands : IdRange<StrandId>()) {
                if (running.overlap_ns(process.strands.interval(strand)) == 0 ||
                    process.tasks.kind[process.strands.task[strand]] == TaskKind::Helper)
                    continue;
                const LabelId place = place_of(process, thread, strand);
                visit(strand, places[place ? std::string_view(process.labels[place].name) : ""]);
            }
        }
    }
};

// `usual` has each place's mean for a worker. Adds what it sheds to `shed`.
void shed_work(RankLoad& rank, double surplus_ns, const std::map<std::string_view, Load>& usual,
               std::map<std::string_view, Load>& shed) {
    const auto excess_ns = [&](std::string_view place) {
        return std::max(0.0, rank.places[place].work_ns - usual.at(place).work_ns * rank.workers);
    };
    double all_excess_ns = 0;
    for (const auto& [place, load] : rank.places) all_excess_ns += excess_ns(place);
    for (auto& [place, load] : rank.places) {
        load.change_ns = -surplus_ns * ratio(excess_ns(place), all_excess_ns);
        shed[place].work_ns -= load.change_ns;
        shed[place].strands = std::max(shed[place].strands, load.strands / rank.workers);
    }
}

void take_on_work(RankLoad& rank, double share, const std::map<std::string_view, Load>& shed) {
    double elsewhere_ns = 0;
    for (const auto& [place, moved] : shed) {
        const auto own = rank.places.find(place);
        const bool passes_it = own != rank.places.end() && 2 * own->second.strands / rank.workers >= moved.strands;
        (passes_it ? own->second.change_ns : elsewhere_ns) += share * moved.work_ns;
    }
    for (auto& [place, load] : rank.places) load.change_ns += elsewhere_ns * ratio(load.work_ns, rank.work_ns);
}

}  // namespace

void balance_ranks(const RunModel& model, RunCosts& costs) {
    std::vector<RankLoad> ranks;
    double workers = 0;
    for (std::size_t i = 0; i < model.parts.size(); ++i) {
        if (!is_rank(model.parts[i].process)) continue;
        workers += ranks
                       .emplace_back(RankLoad{model.parts[i].process, costs.parts[i],
                                              static_cast<double>(model.parts[i].observed.workers)})
                       .workers;
    }
    std::map<std::string_view, Load> usual;
    double mean_ns = 0;
    for (RankLoad& rank : ranks) {
        rank.for_each_strand([&](StrandId strand, Load& load) {
            load = {load.work_ns + static_cast<double>(rank.costs.work_ns[strand]), load.strands + 1};
        });
        for (const auto& [place, load] : rank.places) {
            rank.work_ns += load.work_ns;
            usual[place].work_ns += load.work_ns / workers;
        }
        mean_ns += rank.work_ns / workers;
    }
    const auto surplus_ns = [&](const RankLoad& rank) { return rank.work_ns - mean_ns * rank.workers; };
    std::map<std::string_view, Load> shed;
    double moved_ns = 0;
    for (RankLoad& rank : ranks) {
        if (surplus_ns(rank) <= 0) continue;
        shed_work(rank, surplus_ns(rank), usual, shed);
        moved_ns += surplus_ns(rank);
    }
    for (RankLoad& rank : ranks) {
        const bool sheds = surplus_ns(rank) > 0;
        if (!sheds) take_on_work(rank, ratio(-surplus_ns(rank), moved_ns), shed);
        // What a nearly idle rank does now says little of how new work would vary, so that is added evenly.
        rank.for_each_strand([&](StrandId strand, const Load& load) {
            const auto work_ns = static_cast<double>(rank.costs.work_ns[strand]);
            const double share = sheds ? ratio(work_ns, load.work_ns) : 1 / load.strands;
            rank.costs.work_ns.set(strand, std::max<Ns>(0, std::llround(work_ns + share * load.change_ns)));
        });
    }
}

}  // namespace taskscope
