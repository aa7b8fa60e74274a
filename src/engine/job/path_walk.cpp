#include "engine/job/path_walk.hpp"

#include "trace/cluster/packing.hpp"

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, PathWalk::Result& result) {
    archive(result.path.times, result.path.kernel_ns, result.path.crossings, result.by_rank);
}

namespace {

enum class Account : std::uint8_t { Kernel, Program, Submission, Runtime, Communication, Serial, Transfer, Latency };

Ns& time_in(PathTimes& times, Account account) {
    constexpr std::array kMembers{&PathTimes::tasks_ns,    &PathTimes::program_ns,       &PathTimes::submission_ns,
                                  &PathTimes::runtime_ns,  &PathTimes::communication_ns, &PathTimes::serial_ns,
                                  &PathTimes::transfer_ns, &PathTimes::latency_ns};
    return times.*kMembers[static_cast<std::size_t>(account)];
}

struct Step {
    Interval interval;
    std::int64_t detail =
        0;           // for Kernel, its label; for Submission, how much lies inside phases, the rest being serial
    Ns held_ns = 0;  // of the time since `previous` ended; the rest is latency
    StrandId previous;
    Account account = Account::Kernel;
    Account held_by = Account::Runtime;
    bool busy_worker = false;
};

struct Jump {
    Ns time_ns = 0;
    std::int32_t rank = kNoRank;
    StrandId strand;
};

Step step_of(const Process& process, const Phases& phases, const StrandGraph& graph, const Footings& footings,
             StrandId strand) {
    const Interval own = process.strands.interval(strand);
    const TaskId task = process.strands.task[strand];
    Step step{{own.begin_ns + process.origin_ns, own.end_ns + process.origin_ns}, process.tasks.kernel[task].value};
    if (process.tasks.kind[task] == TaskKind::Helper) step.account = Account::Runtime;
    if (process.tasks.kind[task] == TaskKind::Thread) {
        step.account = process.communication.rank_is_worker ? Account::Program : Account::Submission;
        step.detail = phases.inside_ns(own);
    }
    if (const std::optional<StrandId> before = footings.before_release(strand)) {
        return {step.interval, 0, kNever, *before, Account::Communication, Account::Communication};
    }
    const Holdup holdup = holdup_of(process, graph, strand);
    step.previous = holdup.strand;
    step.busy_worker = holdup.reason == Holdup::Reason::BusyWorker;
    std::tie(step.held_ns, step.held_by) =
        std::max({std::pair(holdup.communication_ns, Account::Communication),
                  std::pair(holdup.joining_ns, Account::Serial), std::pair(holdup.transfer_ns, Account::Transfer)});
    if (step.held_ns == 0 && holdup.latency_ns == 0)
        std::tie(step.held_ns, step.held_by) = std::pair(kNever, Account::Runtime);
    return step;
}

// What passes from member to member.
struct Position {
    std::int32_t rank = kNoRank;
    StrandId strand;  // none once the walk has ended
    Ns now_ns = 0;
    Account arrived_in = Account::Serial;  // takes the time back to the strand's end
    std::uint64_t steps_left = 0;
};

}  // namespace

class PathWalk::Walker {
public:
    Walker(const PathWalk& tables, Ns job_begin_ns, bool keep_stops)
        : tables_(tables), job_begin_ns_(job_begin_ns), keep_stops_(keep_stops) {}

    // Until the walk ends or leaves the rank.
    void walk_on_rank(Position& at) {
        const std::int32_t rank = at.rank;
        cluster::StoredRows<Step> steps(tables_.shuffle_, tables_.key(kSteps, rank));
        cluster::StoredRows<Jump> jumps(tables_.shuffle_, tables_.key(kJumps, rank));
        const Ns entered_ns = at.now_ns;
        while (at.strand && at.rank == rank) {
            if (at.strand.value >= steps.size() || at.steps_left == 0 || at.now_ns <= job_begin_ns_) {
                at.strand = {};
                break;
            }
            --at.steps_left;
            const Step step = steps[at.strand.value];
            const Jump jump = jumps.size() > 0 ? jumps[at.strand.value] : Jump();
            if (keep_stops_) result_.path.stops.push_back({static_cast<std::uint32_t>(rank), at.strand});
            back_to(at, step.interval.end_ns, at.arrived_in);
            charge(at, step);
            leave(at, step, jump, step.previous ? steps[step.previous.value].interval.end_ns : job_begin_ns_);
        }
        if (!at.strand) back_to(at, job_begin_ns_, Account::Serial);
        result_.by_rank[rank] += entered_ns - at.now_ns;
    }

    Result finish() && {
        for (const auto& [rank, times] : kernel_ns_) {
            const std::vector<std::string> labels = tables_.labels_of(rank);
            for (const auto& [label, time_ns] : times)
                result_.path.kernel_ns[labels.at(static_cast<std::size_t>(label))] += time_ns;
        }
        std::reverse(result_.path.stops.begin(), result_.path.stops.end());
        return std::move(result_);
    }

private:
    Ns back_to(Position& at, Ns time_ns, Account account) {
        const Ns length_ns = at.now_ns - std::clamp(time_ns, job_begin_ns_, at.now_ns);
        time_in(result_.path.times, account) += length_ns;
        at.now_ns -= length_ns;
        return length_ns;
    }

    void charge(Position& at, const Step& step) {
        const bool submits = step.account == Account::Submission;
        if (submits) back_to(at, std::max(step.interval.begin_ns, at.now_ns - step.detail), Account::Submission);
        const Ns length_ns = back_to(at, step.interval.begin_ns, submits ? Account::Serial : step.account);
        if (step.account == Account::Kernel) kernel_ns_[at.rank][step.detail] += length_ns;
    }

    // A jump always goes back in time, so the walk cannot circle between ranks.
    void leave(Position& at, const Step& step, const Jump& jump, Ns previous_end_ns) {
        const Ns jump_ns = std::min(jump.time_ns, at.now_ns - 1);
        if (jump.strand && jump_ns > previous_end_ns) {
            at.arrived_in = step.held_by == Account::Serial ? Account::Serial : Account::Communication;
            back_to(at, jump_ns, at.arrived_in);
            if (jump.rank != at.rank) ++result_.path.crossings;
            at.rank = jump.rank;
            at.strand = jump.strand;
            return;
        }
        if (step.previous)
            back_to(at, at.now_ns - std::clamp<Ns>(at.now_ns - previous_end_ns, 0, step.held_ns), step.held_by);
        if (step.busy_worker) ++result_.path.times.resource_steps;
        at.arrived_in = Account::Latency;
        at.strand = step.previous;
    }

    const PathWalk& tables_;
    Ns job_begin_ns_;
    bool keep_stops_;
    Result result_;
    std::map<std::int32_t, std::map<std::int64_t, Ns>> kernel_ns_;
};

void PathWalk::put_steps(const Process& process, const Phases& phases, const StrandGraph& graph,
                         const Footings& footings) {
    BigVector<Step> steps;
    steps.reserve(process.strands.size());
    for (const StrandId strand : process.strands.ids())
        steps.push_back(step_of(process, phases, graph, footings, strand));
    shuffle_.put(key(kSteps, process.rank.value_or(kNoRank)), steps);
}

void PathWalk::put_labels(const Process& process) {
    std::vector<std::string> names;
    for (const Label& label : process.labels) names.push_back(label.name);
    shuffle_.put(key(kLabels, process.rank.value_or(kNoRank)), cluster::pack(names));
}

std::vector<std::string> PathWalk::labels_of(std::int32_t rank) const {
    const std::vector<char> bytes = shuffle_.rows<char>(key(kLabels, rank));
    std::vector<std::string> names;
    cluster::unpack({bytes.begin(), bytes.end()}, names);
    return names;
}

void PathWalk::put_jumps(std::int32_t rank, std::span<const Stall> stalls) {
    std::vector<Jump> jumps(cluster::StoredRows<Step>(shuffle_, key(kSteps, rank)).size());
    for (const Stall& stall : stalls) {
        for (const StrandId held : {stall.resumed, stall.released}) {
            if (!stall.cause_strand || held.value >= jumps.size()) continue;
            Jump& jump = jumps[held.value];
            if (!jump.strand || stall.cause_ns > jump.time_ns)
                jump = {stall.cause_ns, stall.cause_rank, stall.cause_strand};
        }
    }
    shuffle_.put(key(kJumps, rank), jumps);
}

PathWalk::Result PathWalk::walk(const Start& start, bool keep_stops) const {
    const cluster::Team& team = shuffle_.team();
    const auto owner_at = [&](const Position& at) { return shuffle_.owner_of(static_cast<std::uint64_t>(at.rank)); };
    Walker walker(*this, start.job.begin_ns, keep_stops);
    Position at{start.rank, start.strand, start.job.end_ns, Account::Serial, start.step_limit};
    while (at.strand) {
        const std::size_t owner = owner_at(at);
        while (at.strand && owner_at(at) == team.member()) walker.walk_on_rank(at);
        if (team.size() > 1) cluster::unpack(team.broadcast(cluster::pack(at), owner), at);
    }
    std::vector<Result> parts = cluster::collect(team, std::move(walker).finish());
    if (parts.empty()) return {};
    Result& whole = parts.front();
    for (const Result& part : std::span(parts).subspan(1)) {
        whole.path.times += part.path.times;
        whole.path.crossings += part.path.crossings;
        for (const auto& [name, time_ns] : part.path.kernel_ns) whole.path.kernel_ns[name] += time_ns;
        whole.by_rank.insert(part.by_rank.begin(), part.by_rank.end());
    }
    return std::move(whole);
}

}  // namespace taskscope
