#include "engine/job/run_path.hpp"

#include "trace/cluster/packing.hpp"

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, ObservedPath& path) {
    archive(static_cast<PathTimes&>(path), path.length_ns, path.by_kernel_ns, path.by_process_ns, path.rank_changes);
}

namespace {

// Calls `jump_at(strand)` for a place to keep the latest cause of each strand that was held up.
template <typename JumpAt, typename ProcessOf>
void find_jumps(std::span<const Stall> stalls, std::size_t strands, JumpAt jump_at, ProcessOf process_of) {
    for (const Stall& stall : stalls) {
        for (const StrandId held : {stall.resumed, stall.released}) {
            if (!stall.cause_strand || held.value >= strands) continue;
            Jump& jump = jump_at(held);
            if (!jump.strand || stall.cause_ns > jump.time_ns)
                jump = {stall.cause_ns, process_of(stall.cause_rank), stall.cause_strand};
        }
    }
}

class StepsInMemory : public Steps {
public:
    StepsInMemory(const RunGraph::Part& part, const Phases& phases)
        : process_(part.process), phases_(phases), anchors_(part.process, part.graph) {}

    std::size_t size() override { return process_.strands.size(); }
    Step at(StrandId strand) override { return anchors_.step_of(phases_, strand); }
    Jump jump_at(StrandId strand) override {
        const auto found = jumps.find(strand.value);
        return found != jumps.end() ? found->second : Jump();
    }
    Ns end_ns(StrandId strand) override { return process_.origin_ns + process_.strands.end_ns[strand]; }

    tsl::robin_map<std::uint64_t, Jump, MixedHash> jumps;

private:
    const Process& process_;
    const Phases& phases_;
    Anchors anchors_;
};

class StoredSteps : public Steps {
public:
    StoredSteps(const cluster::Shuffle& shuffle, cluster::Shuffle::Key steps, cluster::Shuffle::Key jumps)
        : steps_(shuffle, steps), jumps_(shuffle, jumps) {}

    std::size_t size() override { return steps_.size(); }
    Step at(StrandId strand) override { return steps_[strand.value]; }
    Jump jump_at(StrandId strand) override { return jumps_.size() > 0 ? jumps_[strand.value] : Jump(); }
    Ns end_ns(StrandId strand) override { return at(strand).interval.end_ns; }

private:
    cluster::StoredRows<Step> steps_;
    cluster::StoredRows<Jump> jumps_;
};

// To the task of another process whose data came last, where that is what made a task ready.
void add_jumps_by_edges(const RunGraph::Part& part, const std::map<std::uint32_t, const RunGraph::Part*>& by_number,
                        StepsInMemory& steps) {
    const Process& process = part.process;
    for (const RemoteEdge& edge : process.remote_edges) {
        const auto other = by_number.find(edge.process);
        const StrandId held = process.tasks.first_strand[edge.successor];
        if (other == by_number.end() || !held || edge.released_ns < part.graph.ready_ns[node_of(held)]) continue;
        const Process& sender = other->second->process;
        if (edge.predecessor.value >= sender.tasks.size()) continue;
        const Jump jump{process.origin_ns + edge.released_ns, static_cast<std::uint32_t>(other->second->index),
                        sender.tasks.last_strand[edge.predecessor], true};
        if (Jump& known = steps.jumps[held.value]; !known.strand || jump.time_ns > known.time_ns) known = jump;
    }
}

}  // namespace

ObservedPath observed_path(const RunGraph& graph, std::span<const Phases* const> phases, const StallsByRank& stalls,
                           Interval run, bool keep_stops) {
    std::map<std::size_t, const RunGraph::Part*> parts;
    std::map<std::uint32_t, const RunGraph::Part*> by_number;
    std::map<std::int32_t, std::uint32_t> process_of_rank;
    for (const RunGraph::Part& part : graph.parts()) {
        parts[part.index] = by_number[part.process.number] = &part;
        if (is_rank(part.process))
            process_of_rank[part.process.rank.value_or(kNoRank)] = static_cast<std::uint32_t>(part.index);
    }
    std::map<std::size_t, StepsInMemory> steps;
    PathWalker::Position at{.now_ns = run.end_ns};
    Ns last_end_ns = std::numeric_limits<Ns>::min();
    for (const RunGraph::Part& part : graph.parts()) {
        const Process& process = part.process;
        StepsInMemory& own = steps.try_emplace(part.index, part, *phases[steps.size()]).first->second;
        if (const auto found = stalls.find(process.rank.value_or(kNoRank)); found != stalls.end() && is_rank(process)) {
            find_jumps(
                found->second, own.size(), [&](StrandId strand) -> Jump& { return own.jumps[strand.value]; },
                [&](std::int32_t rank) { return process_of_rank.at(rank); });
        }
        add_jumps_by_edges(part, by_number, own);
        if (const auto before = graph.predecessor_of(part)) {
            const Jump jump{before->process.life().end_ns, static_cast<std::uint32_t>(before->index),
                            last_strand(before->process, before->graph)};
            for (const Thread& thread : process.threads) {
                if (!thread.strands.empty() && !part.graph.blocker[node_of(thread.strands.first)])
                    own.jumps[thread.strands.first.value] = jump;
            }
        }
        at.steps_left += own.size();
        const StrandId last = last_strand(process, part.graph);
        if (!last || process.life().end_ns <= last_end_ns || process.life().end_ns > run.end_ns) continue;
        last_end_ns = process.life().end_ns;
        at.process = static_cast<std::uint32_t>(part.index);
        at.strand = last;
    }
    if (!at.strand) at.process = static_cast<std::uint32_t>(steps.begin()->first);
    PathWalker walker(run.begin_ns, keep_stops);
    do {
        walker.walk(at, steps.at(at.process));
    } while (at.strand);
    return std::move(walker).finish(
        [&](std::uint32_t process, LabelId kernel) { return parts.at(process)->process.labels[kernel].name; });
}

void StoredPath::put_steps(const Process& process, const Phases& phases, const Anchors& anchors) {
    BigVector<Step> steps;
    steps.reserve(process.strands.size());
    for (const StrandId strand : process.strands.ids()) steps.push_back(anchors.step_of(phases, strand));
    shuffle_.put(key(kSteps, process.rank.value_or(kNoRank)), steps);
}

void StoredPath::put_labels(const Process& process) {
    std::vector<std::string> names;
    for (const Label& label : process.labels) names.push_back(label.name);
    shuffle_.put(key(kLabels, process.rank.value_or(kNoRank)), cluster::pack(names));
}

std::vector<std::string> StoredPath::labels_of(std::int32_t rank) const {
    const std::vector<char> bytes = shuffle_.rows<char>(key(kLabels, rank));
    std::vector<std::string> names;
    cluster::unpack({bytes.begin(), bytes.end()}, names);
    return names;
}

void StoredPath::put_jumps(std::int32_t rank, std::span<const Stall> stalls) {
    std::vector<Jump> jumps(cluster::StoredRows<Step>(shuffle_, key(kSteps, rank)).size());
    find_jumps(
        stalls, jumps.size(), [&](StrandId strand) -> Jump& { return jumps[strand.value]; },
        [](std::int32_t cause_rank) { return static_cast<std::uint32_t>(cause_rank); });
    shuffle_.put(key(kJumps, rank), jumps);
}

ObservedPath StoredPath::walk(PathWalker::Position at, Ns run_begin_ns) const {
    const cluster::Team& team = shuffle_.team();
    PathWalker walker(run_begin_ns, false);
    while (at.strand) {
        const std::size_t owner = shuffle_.owner_of(at.process);
        while (at.strand && shuffle_.owner_of(at.process) == team.member()) {
            StoredSteps steps(shuffle_, key(kSteps, at.process), key(kJumps, at.process));
            walker.walk(at, steps);
        }
        if (team.size() > 1) cluster::unpack(team.broadcast(cluster::pack(at), owner), at);
    }
    std::pair<std::uint32_t, std::vector<std::string>> labels;  // of the rank that was asked for last
    ObservedPath own = std::move(walker).finish([&](std::uint32_t rank, LabelId kernel) {
        if (labels.second.empty() || labels.first != rank) labels = {rank, labels_of(static_cast<std::int32_t>(rank))};
        return labels.second.at(kernel.value);
    });
    ObservedPath whole;
    for (const ObservedPath& stretch : cluster::collect(team, std::move(own))) whole.merge(stretch);
    return whole;
}

}  // namespace taskscope
