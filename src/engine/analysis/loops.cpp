#include "engine/analysis/loops.hpp"

#include <map>
#include <set>

namespace taskscope {
namespace {

// Where the runtime is not told of a loop, any stretch between barriers looks like one. These keep out the empty ones.
constexpr double kLeastShareOfRest = 0.05;
constexpr double kLeastRestNs = 2000;
constexpr double kLeastShareOfUntimed = 0.001;

// Numba starts all its regions at one place in this library.
constexpr std::string_view kNumbaLibrary = "omppool";

class LoopFinder {
public:
    LoopFinder(const Process& process, const StrandGraph& graph)
        : process_(process), graph_(graph), facts_(process.measurements.loops), weighed_(facts_.notes.size()) {}

    Loops find() {
        const std::span<const TeamSegment> segments = graph_.segments;
        for (auto first = segments.begin(); first != segments.end();) {
            const auto last =
                std::find_if(first, segments.end(), [&](const TeamSegment& s) { return s.team != first->team; });
            add_team({first, last});
            first = last;
        }
        for (std::size_t i = 0; i < facts_.notes.size(); ++i) {
            if (!weighed_[i]) add_unweighed(facts_.notes[i]);
        }
        choose_rows();
        share_out_runtime();
        return finish();
    }

private:
    struct Key {
        LabelId region;
        LabelId name;
        bool is_rest;  // of its region, outside the loops that have a note
        LabelId caller;

        auto operator<=>(const Key&) const = default;
    };

    struct Row {
        Key key;
        LoopTotals totals;
        bool is_timed = false;
        bool is_kept = true;
        ThreadId counter;  // each team of a league notes the same loop, so only one thread's notes count
    };

    struct Region {
        Ns work_ns = 0;
        std::uint64_t executions = 0;  // of all its loops
        bool is_more_than_a_loop = false;
    };

    struct TeamRun {
        Ns runtime_ns = 0;
        std::vector<std::pair<std::uint32_t, std::uint64_t>> executions;  // by row
    };

    std::uint32_t row_for(TaskId team, const LoopNote* note) {
        const LabelId region = process_.tasks.kernel[team];
        const Key key{region, note != nullptr && note->name.value != 0 ? note->name : region, note == nullptr,
                      facts_.caller_of(team)};
        const auto [place, added] = places_.try_emplace(key, static_cast<std::uint32_t>(rows_.size()));
        if (added) rows_.push_back({key});
        if (added && note == nullptr) rows_.back().totals.iterations.reset();
        if (note != nullptr) regions_[region].is_more_than_a_loop = true;
        return place->second;
    }

    // Returns how many executions it adds.
    std::uint64_t count(Row& row, TaskId team, const LoopNote& note) const {
        LoopTotals& totals = row.totals;
        row.is_timed = row.is_timed || note.is_timed();
        totals.requests += note.requests;
        const StrandId creator = process_.tasks.creator[team];
        const ThreadId thread = process_.thread_of(note.strand);
        if (note.executions == 0 || !creator || process_.thread_of(creator) != thread) return 0;
        if (note.schedule == LoopSchedule::Distribute && row.counter && row.counter != thread) return 0;
        row.counter = thread;
        totals.schedule = note.schedule;
        totals.chunk = note.chunk;
        totals.add({.count = note.executions, .iterations = note.iterations});
        return note.executions;
    }

    bool is_outside_window(const TeamSegment& segment) const {
        return process_.whole_duration_ns &&
               std::all_of(segment.shares.begin(), segment.shares.end(), [&](const TeamShare& share) {
                   return process_.strands.has(share.strands.last - 1, strand_flag::kOutsideWindow) ||
                          share.work_ns == 0;
               });
    }

    void add_team(std::span<const TeamSegment> segments) {
        const TaskId team = segments.front().team;
        TeamRun run;
        bool has_rest = false;
        for (const TeamSegment& segment : segments) {
            if (!segment.only_computes()) regions_[process_.tasks.kernel[team]].is_more_than_a_loop = true;
            if (!segment.only_computes() || is_outside_window(segment)) continue;
            const std::size_t first_piece = result_.pieces.size();
            has_rest = add_pieces(segment, run) || has_rest;
            weigh(segment, std::span(result_.pieces).subspan(first_piece));
            run.runtime_ns += runtime_of(segment, &segment == &segments.back());
        }
        if (has_rest) {
            run.executions.emplace_back(row_for(team, nullptr), process_.executions_of(team));
            rows_[run.executions.back().first].totals.count += run.executions.back().second;
        }
        if (!run.executions.empty()) runs_.push_back(std::move(run));
    }

    // From when it could begin until it is over, less its longest share.
    Ns runtime_of(const TeamSegment& segment, bool is_last) const {
        Interval whole{kNever, 0};
        Ns longest_ns = 0;
        for (const TeamShare& share : segment.shares) {
            const Interval own = share.interval(process_.strands);
            whole = {std::min(whole.begin_ns, graph_.ready_ns[node_of(share.strands.first)]),
                     std::max(whole.end_ns, own.end_ns)};
            longest_ns = std::max(longest_ns, own.duration_ns());
        }
        if (is_last && process_.health.unfinished.empty())
            whole.end_ns = std::max(whole.end_ns, life_of_team(process_, segment.team).end_ns);
        return std::max<Ns>(0, whole.duration_ns() - longest_ns);
    }

    // True if some of its time is in no loop that has a note.
    bool add_pieces(const TeamSegment& segment, TeamRun& run) {
        std::optional<std::uint32_t> untimed_row;
        untaken_ns_.clear();
        for (const TeamShare& share : segment.shares) {
            Ns untaken_ns = share.shared_ns();
            // A note's time includes the waits for locks.
            const double working = ratio(share.work_ns, share.interval(process_.strands).duration_ns());
            for (const LoopNote& note : facts_.notes_in(share.strands)) {
                weighed_[static_cast<std::size_t>(&note - facts_.notes.data())] = true;
                const std::uint32_t row = row_for(segment.team, &note);
                if (const std::uint64_t executions = count(rows_[row], segment.team, note))
                    run.executions.emplace_back(row, executions);
                if (!note.is_timed()) {
                    untimed_row = row;
                    continue;
                }
                const Ns time_ns = std::min(untaken_ns, scaled(note.time_ns, working));
                untaken_ns -= time_ns;
                result_.pieces.push_back({row, &segment, &share, time_ns, std::min(time_ns, note.requests_ns)});
            }
            untaken_ns_.push_back(untaken_ns);
        }
        Ns alone_ns = 0;
        Ns longest_ns = 0;
        for (std::size_t i = 0; i < segment.shares.size(); ++i) {
            alone_ns += segment.shares[i].alone_ns;
            longest_ns = std::max(longest_ns, untaken_ns_[i]);
        }
        if (!untimed_row && (longest_ns == 0 || alone_ns > longest_ns)) return false;
        const std::uint32_t row = untimed_row ? *untimed_row : row_for(segment.team, nullptr);
        for (std::size_t i = 0; i < segment.shares.size(); ++i)
            result_.pieces.push_back({row, &segment, &segment.shares[i], untaken_ns_[i]});
        return !untimed_row;
    }

    // Threads wait only at the barrier, so loops with `nowait` share its imbalance, each by its own unevenness.
    void weigh(const TeamSegment& segment, std::span<const LoopPiece> pieces) {
        struct Spread {
            Ns total_ns = 0;
            Ns longest_ns = 0;

            void add(Ns time_ns) { *this = {total_ns + time_ns, std::max(longest_ns, time_ns)}; }
        };
        const auto excess_ns = [&](const Spread& s) { return s.longest_ns - s.total_ns / segment.members; };
        Spread all;
        Spread shared;
        for (const TeamShare& share : segment.shares) {
            all.add(share.work_ns);
            shared.add(share.shared_ns());
        }
        std::map<std::uint32_t, Spread> by_row;
        for (const LoopPiece& piece : pieces) {
            by_row[piece.loop].add(piece.time_ns);
            LoopTotals& totals = rows_[piece.loop].totals;
            totals.work_ns += piece.time_ns - piece.requests_ns;
            totals.mean_work_ns += (piece.time_ns - piece.requests_ns) / segment.members;
            totals.requests_ns += piece.requests_ns;
            totals.mean_requests_ns += piece.requests_ns / segment.members;
            totals.threads = std::max(totals.threads, segment.members);
            totals.is_weighed = true;
        }
        regions_[process_.tasks.kernel[segment.team]].work_ns += shared.total_ns;
        Ns uneven_ns = 0;
        for (const auto& [row, spread] : by_row) uneven_ns += excess_ns(spread);
        const Ns lost_ns = std::min({excess_ns(all), excess_ns(shared), uneven_ns});
        for (const auto& [row, spread] : by_row)
            rows_[row].totals.imbalance_ns += scaled(lost_ns, ratio(excess_ns(spread), uneven_ns));
    }

    void add_unweighed(const LoopNote& note) {
        const TaskId member = process_.strands.task[note.strand];
        const TaskId team = process_.tasks.parent[member];
        const bool cut_away = process_.whole_duration_ns && process_.tasks.has(member, task_flag::kOutsideWindow);
        if (process_.tasks.kind[member] != TaskKind::Member || !team || !note.is_timed() || cut_away) return;
        Row& row = rows_[row_for(team, &note)];
        count(row, team, note);
        row.totals.work_ns += note.time_ns;
    }

    void choose_rows() {
        for (const Row& row : rows_) regions_[row.key.region].executions += row.totals.count;
        for (Row& row : rows_) {
            const Region& region = regions_[row.key.region];
            const LoopTotals& totals = row.totals;
            const double share = ratio(totals.work_ns, region.work_ns);
            if (row.key.is_rest && region.is_more_than_a_loop) {
                row.is_kept = share >= kLeastShareOfRest &&
                              ratio(totals.mean_work_ns, region.executions) >= kLeastRestNs &&
                              ratio(totals.mean_work_ns, process_.duration_ns) >= kLeastShareOfUntimed;
            } else {
                row.is_kept = row.is_timed || row.key.is_rest || share >= kLeastShareOfUntimed;
            }
        }
    }

    // In a fold, one barrier takes the time of all; so every loop of a team is charged its mean.
    void share_out_runtime() {
        for (const TeamRun& run : runs_) {
            std::uint64_t all = 0;
            for (const auto& [row, executions] : run.executions) all += rows_[row].is_kept ? executions : 0;
            for (const auto& [row, executions] : run.executions)
                rows_[row].totals.runtime_ns += scaled(run.runtime_ns, ratio(executions, all));
        }
    }

    void give_name(Row& row, bool has_other_callers) {
        const Label& label = process_.labels[row.key.name];
        LoopTotals& totals = row.totals;
        totals.region = process_.labels[row.key.region].name;
        totals.caller = row.key.caller.value != 0 ? process_.labels[row.key.caller].name : "";
        totals.source = label.site.empty() ? label.source : label.site;
        totals.name = label.name;
        if (row.key.is_rest && regions_[row.key.region].is_more_than_a_loop) totals.name = "rest of " + label.name;
        if (totals.caller.empty()) return;
        if (is_of_numba(totals)) {
            totals.name = totals.caller;
        } else if (has_other_callers) {
            totals.name += " from " + totals.caller;
        }
    }

    Loops finish() {
        std::map<LabelId, std::set<LabelId>> callers;
        for (const Row& row : rows_) callers[row.key.region].insert(row.key.caller);
        constexpr std::uint32_t kDropped = UINT32_MAX;
        std::vector<std::uint32_t> loop_of_row(rows_.size(), kDropped);
        std::map<std::string, std::uint32_t> by_name;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            Row& row = rows_[i];
            if (!row.is_kept) continue;
            give_name(row, callers[row.key.region].size() > 1);
            row.totals.runtime_ns += row.totals.mean_requests_ns;
            const auto [place, added] =
                by_name.try_emplace(row.totals.name, static_cast<std::uint32_t>(result_.all.size()));
            added ? result_.all.push_back(row.totals) : result_.all[place->second].add(row.totals);
            loop_of_row[i] = place->second;
        }
        for (LoopPiece& piece : result_.pieces) piece.loop = loop_of_row[piece.loop];
        std::erase_if(result_.pieces, [](const LoopPiece& piece) { return piece.loop == kDropped; });
        return std::move(result_);
    }

    const Process& process_;
    const StrandGraph& graph_;
    const LoopFacts& facts_;
    std::vector<bool> weighed_;  // by note
    std::vector<Row> rows_;
    std::map<Key, std::uint32_t> places_;
    std::map<LabelId, Region> regions_;
    std::vector<TeamRun> runs_;
    std::vector<Ns> untaken_ns_;  // by share of the segment at hand
    Loops result_;
};

}  // namespace

std::vector<bool> Loops::named(const std::string& name) const {
    std::vector<bool> chosen;
    chosen.reserve(all.size());
    for (const LoopTotals& loop : all) chosen.push_back(loop.name == name || loop.region == name);
    return chosen;
}

bool is_of_numba(const LoopTotals& loop) { return loop.region.find(kNumbaLibrary) != std::string::npos; }

Loops loops_of(const Process& process, const StrandGraph& graph) { return LoopFinder(process, graph).find(); }

void shorten_share(Weights& work_ns, const TeamShare& share, Ns by_ns) {
    Ns now_ns = 0;
    for (const StrandId strand : share.strands) now_ns += work_ns[strand];
    if (now_ns == 0) return work_ns.set(share.strands.first, std::max<Ns>(0, -by_ns));
    const double kept = std::max(0.0, 1 - ratio(by_ns, now_ns));
    for (const StrandId strand : share.strands) work_ns.scale(strand, kept);
}

Interval life_of_team(const Process& process, TaskId team) {
    const StrandId creator = process.tasks.creator[team];
    // The creator's next strand is the empty one between the submission and the wait.
    const StrandId waiting = creator && process.waits_after(creator).empty() ? process.strands.next[creator] : creator;
    const StrandId resumed = waiting ? process.strands.next[waiting] : StrandId();
    return {process.tasks.submit_ns[team], resumed ? process.strands.begin_ns[resumed] : process.duration_ns};
}

}  // namespace taskscope
