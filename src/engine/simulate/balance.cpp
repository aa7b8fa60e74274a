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

// What the overloaded ranks give up at one place.
struct Shed {
    double work_ns = 0;
    double strands = 0;  // of one worker
    // When, and how much until then. It is empty for tasks, which keep no step with other ranks.
    std::vector<std::pair<Ns, double>> course;

    double before_ns(Ns time_ns) const {
        const auto later =
            std::partition_point(course.begin(), course.end(), [&](const auto& at) { return at.first < time_ns; });
        return later == course.begin() ? 0 : (later - 1)->second;
    }
};

using ShedByPlace = std::map<std::string_view, Shed>;
using StrandsByThread = std::map<const Thread*, std::vector<StrandId>>;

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
                visit(thread, strand, place ? std::string_view(process.labels[place].name) : "");
            }
        }
    }

    void add_work(StrandId strand, double more_ns) {
        costs.work_ns.set(strand, std::max<Ns>(0, costs.work_ns[strand] + std::llround(more_ns)));
    }
};

// `usual` has each place's mean for a worker. Adds what it sheds to `shed`.
void shed_work(RankLoad& rank, double surplus_ns, const std::map<std::string_view, Load>& usual, ShedByPlace& shed) {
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
    const Process& process = rank.process;
    rank.for_each_strand([&](const Thread& /*thread*/, StrandId strand, std::string_view place) {
        const Load& load = rank.places[place];
        const double less_ns = -load.change_ns * ratio(rank.costs.work_ns[strand], load.work_ns);
        rank.add_work(strand, -less_ns);
        const Interval own = process.strands.interval(strand);
        if (less_ns > 0 && process.tasks.kind[process.strands.task[strand]] != TaskKind::Explicit)
            shed[place].course.emplace_back(process.origin_ns + own.begin_ns + own.duration_ns() / 2, less_ns);
    });
}

// Each of the strands takes what was shed from its own start until the next one's.
void take_in_step(RankLoad& rank, const StrandsByThread& takers, const Shed& moved, double share) {
    const double each = share * ratio(moved.work_ns, moved.before_ns(kNever)) / static_cast<double>(takers.size());
    for (const auto& [thread, strands] : takers) {
        double taken_ns = 0;
        for (std::size_t i = 0; i < strands.size(); ++i) {
            const double due_ns = moved.before_ns(
                i + 1 < strands.size() ? rank.process.origin_ns + rank.process.strands.begin_ns[strands[i + 1]]
                                       : kNever);
            rank.add_work(strands[i], each * (due_ns - std::exchange(taken_ns, due_ns)));
        }
    }
}

void take_on_work(RankLoad& rank, double share, const ShedByPlace& shed) {
    std::map<std::string_view, StrandsByThread> by_place;
    StrandsByThread anywhere;
    rank.for_each_strand([&](const Thread& thread, StrandId strand, std::string_view place) {
        by_place[place][&thread].push_back(strand);
        anywhere[&thread].push_back(strand);
    });
    double elsewhere_ns = 0;
    for (const auto& [place, moved] : shed) {
        const auto own = rank.places.find(place);
        const bool passes_it = own != rank.places.end() && 2 * own->second.strands / rank.workers >= moved.strands;
        if (!moved.course.empty() && !anywhere.empty()) {
            take_in_step(rank, passes_it ? by_place[place] : anywhere, moved, share);
        } else {
            (passes_it ? own->second.change_ns : elsewhere_ns) += share * moved.work_ns;
        }
    }
    // What a nearly idle rank does now says little of how new tasks would vary, so that work is added evenly.
    rank.for_each_strand([&](const Thread& /*thread*/, StrandId strand, std::string_view place) {
        const Load& load = rank.places[place];
        rank.add_work(strand, (load.change_ns + elsewhere_ns * ratio(load.work_ns, rank.work_ns)) / load.strands);
    });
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
        rank.for_each_strand([&](const Thread& /*thread*/, StrandId strand, std::string_view place) {
            Load& load = rank.places[place];
            load = {load.work_ns + static_cast<double>(rank.costs.work_ns[strand]), load.strands + 1};
        });
        for (const auto& [place, load] : rank.places) {
            rank.work_ns += load.work_ns;
            usual[place].work_ns += load.work_ns / workers;
        }
        mean_ns += rank.work_ns / workers;
    }
    const auto surplus_ns = [&](const RankLoad& rank) { return rank.work_ns - mean_ns * rank.workers; };
    ShedByPlace shed;
    double moved_ns = 0;
    for (RankLoad& rank : ranks) {
        if (surplus_ns(rank) <= 0) continue;
        shed_work(rank, surplus_ns(rank), usual, shed);
        moved_ns += surplus_ns(rank);
    }
    for (auto& [place, moved] : shed) {
        std::sort(moved.course.begin(), moved.course.end());
        for (std::size_t i = 1; i < moved.course.size(); ++i) moved.course[i].second += moved.course[i - 1].second;
    }
    for (RankLoad& rank : ranks) {
        if (surplus_ns(rank) < 0) take_on_work(rank, ratio(-surplus_ns(rank), moved_ns), shed);
    }
}

}  // namespace taskscope
