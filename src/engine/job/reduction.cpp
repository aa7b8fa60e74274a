#include "engine/job/reduction.hpp"

#include <set>
#include <utility>

#include "trace/cluster/packing.hpp"

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, Waiting& waiting) {
    archive(waiting.total_ns, waiting.culprit, waiting.culprit_ns, waiting.place, waiting.longest);
}

template <typename Archive>
void serialize(Archive& archive, RankWaits& waits) {
    archive(waits.late_senders, waits.collectives, waits.late_receivers);
}

template <typename Archive>
void serialize(Archive& archive, JobReduction::Entry& entry) {
    RankSummary& rank = entry.summary;
    archive(rank.rank, rank.process, rank.workers, rank.life, rank.time, rank.useful_ns, rank.sends, rank.bytes_sent,
            rank.receives);
    archive(entry.job_size, entry.strands, entry.last_strand, entry.others_left_out, entry.clock_domain,
            entry.untimed_because, entry.pathless_because);
}

// Only the counts that each member has a share of.
template <typename Archive>
void serialize(Archive& archive, JobSummary& job) {
    archive(job.traffic, job.has_task_messages, job.unmatched_sends, job.unmatched_receives, job.collectives,
            job.backward_messages, job.worst_backward_ns);
}

namespace {

using cluster::CollectivePart;
using cluster::MessagePart;
using Entry = JobReduction::Entry;

constexpr std::uint64_t kStallTable = cluster::MessageMatcher::kFirstFreeTable;
// Ranks of one host turn their ticks into nanoseconds separately, and agree only so well.
constexpr Ns kClockErrorNs = 1000;

std::uint32_t ranks_per_row(std::uint32_t job_size) {
    return (job_size + JobSummary::kMaxTrafficRows - 1) / JobSummary::kMaxTrafficRows;
}

// No call blocks for a task's message. It holds the rank up while a task lacks only messages and a worker is idle for
// it.
class TaskWaits {
public:
    TaskWaits(const Process& process, const StrandGraph& graph, const TimeAccount& time) : starved_(time.starved) {
        if (starved_.empty()) return;
        const MessageWaits waits(process, graph);
        needed_ns_.assign(process.tasks.size(), kNever);
        for (const TaskId task : process.tasks.ids()) {
            const Interval awaited = process.tasks.kind[task] == TaskKind::Explicit ? waits.awaited(task) : Interval();
            if (awaited.duration_ns() == 0) continue;
            for (const TaskId predecessor : process.tasks.predecessors[task])
                needed_ns_[predecessor] = std::min(needed_ns_[predecessor], awaited.begin_ns);
        }
    }

    void widen(const Request& request, Interval& wait) const {
        if (!request.task || starved_.empty() || wait.duration_ns() > 0) return;
        const auto stretch = std::partition_point(starved_.begin(), starved_.end(),
                                                  [&](const Interval& i) { return i.end_ns < wait.end_ns; });
        if (stretch != starved_.end())
            wait.begin_ns = std::min(wait.end_ns, std::max(stretch->begin_ns, needed_ns_[request.task]));
    }

private:
    const std::vector<Interval>& starved_;
    Column<TaskId, Ns> needed_ns_;
};

std::string why_untimed(const Process& process) {
    const Communication& communication = process.communication;
    const int rank = process.rank.value_or(kNoRank);
    if (communication.time_is_spliced) return fmt::format("only part of rank {}'s time was profiled", rank);
    if (!communication.clock || communication.clock->uncertainty_ns) return "";
    return fmt::format("the clock of rank {} on {} cannot be fitted: that takes messages both ways, or a barrier", rank,
                       process.host);
}

std::string why_unmatched(const std::vector<Entry>& entries) {
    for (std::size_t i = 1; i < entries.size(); ++i) {
        if (entries[i].summary.rank == entries[i - 1].summary.rank || entries[i].job_size != entries[0].job_size)
            return "the trace holds more than one job; choose the processes of one with --process";
    }
    return "";
}

std::string why_untimed(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries.size() > 1 ? std::span(entries) : std::span<const Entry>()) {
        if (!entry.untimed_because.empty()) return entry.untimed_because;
        if (entry.clock_domain != entries.front().clock_domain) return "the ranks' clocks cannot be compared";
    }
    return "";
}

void add_counts(const JobSummary& share, JobSummary& job) {
    for (const auto& [cell, traffic] : share.traffic) {
        Traffic& sum = job.traffic[cell];
        sum = {sum.messages + traffic.messages, sum.bytes + traffic.bytes};
    }
    job.has_task_messages |= share.has_task_messages;
    job.unmatched_sends += share.unmatched_sends;
    job.unmatched_receives += share.unmatched_receives;
    job.collectives += share.collectives;
    job.backward_messages += share.backward_messages;
    job.worst_backward_ns = std::max(job.worst_backward_ns, share.worst_backward_ns);
}

}  // namespace

JobReduction::JobReduction(const cluster::Team& team, std::size_t memory_bytes)
    : shuffle_(team, memory_bytes),
      path_(shuffle_, kStallTable + 1),
      in_memory_(memory_bytes == cluster::kNeverSpill) {}

void JobReduction::count(const Process& process, RankSummary& rank) {
    const Communication& communication = process.communication;
    const std::uint32_t per_row = ranks_per_row(communication.ranks);
    const auto row_of = [&](std::int32_t of) { return static_cast<std::uint32_t>(of) / per_row * per_row; };
    for (const MessageEnd& send : communication.sends) {
        own_.has_task_messages |= static_cast<bool>(send.task);
        if (send.outside) continue;
        ++rank.sends;
        rank.bytes_sent += send.bytes;
        if (!can_be_matched(process, send, true)) ++own_.unmatched_sends;
        if (send.peer < 0 || static_cast<std::uint32_t>(send.peer) >= communication.ranks) continue;
        Traffic& cell = own_.traffic[{row_of(rank.rank), row_of(send.peer)}];
        cell = {cell.messages + 1, cell.bytes + send.bytes};
    }
    for (const MessageEnd& receive : communication.receives) {
        if (receive.outside) continue;
        ++rank.receives;
        if (!can_be_matched(process, receive, false)) ++own_.unmatched_receives;
    }
}

void JobReduction::add(const AnalysedRank* rank) {
    if (rank == nullptr || !is_rank(rank->process)) return shuffle_.deliver();
    const Process& process = rank->process;
    Entry entry;
    entry.summary = {process.rank.value_or(kNoRank), rank->index, process.worker_count(), process.life(),
                     rank->time.total};
    for (const WorkerTime& worker : rank->time.workers) entry.summary.useful_ns += worker.useful_ns;
    entry.job_size = process.communication.ranks;
    entry.strands = process.strands.size();
    entry.others_left_out = process.communication.others_left_out;
    entry.clock_domain = process.clock_domain;
    entry.untimed_because = why_untimed(process);
    count(process, entry.summary);
    path_.put_labels(process);
    if (rank->graph) {
        const StrandGraph& graph = *rank->graph;
        const Anchors anchors(process, graph);
        const TaskWaits task_waits(process, graph, rank->time);
        matcher_.add(process, [&](const Request& request, cluster::Part& part) {
            part.anchor = anchors.of(request);
            task_waits.widen(request, part.wait);
        });
        if (!in_memory_) path_.put_steps(process, rank->phases, anchors);
        entry.last_strand = last_strand(process, graph);
    } else {
        matcher_.add(process);
        // One that lies wholly outside a window has no part in the path.
        if (process.duration_ns > 0)
            entry.pathless_because = fmt::format("on rank {}, {}", entry.summary.rank, rank->graph.because());
    }
    entries_.push_back(std::move(entry));
    shuffle_.deliver();
}

void JobReduction::match(const std::vector<Entry>& entries) {
    std::set<std::int32_t> present;
    for (const Entry& entry : entries) present.insert(entry.summary.rank);
    const auto expected = [&](std::int32_t rank) { return !entries.front().others_left_out || present.contains(rank); };
    StallsByRank stalls;
    const auto flush = [&] {
        for (const auto& [rank, own] : std::exchange(stalls, {}))
            shuffle_.put({kStallTable, static_cast<std::uint64_t>(rank)}, own);
    };
    const auto visit_message = [&](std::int32_t receiver, const MessagePart* send, const MessagePart* receive) {
        if (send == nullptr) {
            own_.unmatched_receives += !receive->outside && expected(receive->envelope.source) ? 1 : 0;
        } else if (receive == nullptr) {
            own_.unmatched_sends += !send->outside && expected(receiver) ? 1 : 0;
        } else {
            find_stalls(receiver, *send, *receive, stalls);
            const Ns backward_ns = send->posted_ns - receive->wait.end_ns;
            if (send->outside || backward_ns <= kClockErrorNs) return;
            ++own_.backward_messages;
            own_.worst_backward_ns = std::max(own_.worst_backward_ns, backward_ns);
        }
    };
    const auto visit_collective = [&](std::span<const CollectivePart> parts) {
        find_stalls(parts, stalls);
        if (std::any_of(parts.begin(), parts.end(),
                        [](const CollectivePart& part) { return part.name && !part.outside; }))
            ++own_.collectives;
    };
    matcher_.for_each_message(visit_message, flush);
    matcher_.for_each_collective(visit_collective, flush);
}

std::map<std::int32_t, RankWaits> JobReduction::add_up_stalls(StallsByRank& kept) {
    std::map<std::int32_t, RankWaits> own;
    shuffle_.for_each_id({kStallTable}, [&](std::uint64_t id) {
        const auto rank = static_cast<std::int32_t>(id);
        std::vector<Stall> stalls = shuffle_.rows<Stall>({kStallTable, id});
        own[rank] = add_up(stalls, path_.labels_of(rank));
        if (in_memory_) {
            kept[rank] = std::move(stalls);
        } else {
            path_.put_jumps(rank, stalls);
        }
    });
    std::map<std::int32_t, RankWaits> all;
    for (auto& share : cluster::collect(shuffle_.team(), std::move(own))) all.merge(share);
    return all;
}

Available<ObservedPath> JobReduction::walk_path(const std::vector<Entry>& entries, const JobSummary& job) const {
    PathWalker::Position start{.now_ns = job.life().end_ns};
    Ns last_end_ns = std::numeric_limits<Ns>::min();
    for (const Entry& entry : entries) {
        if (!entry.pathless_because.empty()) return Unavailable{entry.pathless_because};
        start.steps_left += entry.strands;
        if (!entry.last_strand || entry.summary.life.end_ns <= last_end_ns) continue;
        last_end_ns = entry.summary.life.end_ns;
        start.process = static_cast<std::uint32_t>(entry.summary.rank);
        start.strand = entry.last_strand;
    }
    ObservedPath path = path_.walk(start, job.life().begin_ns);
    auto by_rank_ns = std::exchange(path.by_process_ns, {});
    for (const RankSummary& rank : job.ranks)
        path.by_process_ns[static_cast<std::uint32_t>(rank.process)] =
            by_rank_ns[static_cast<std::uint32_t>(rank.rank)];
    return path;
}

std::optional<ReducedJob> JobReduction::finish() {
    const cluster::Team& team = shuffle_.team();
    std::vector<Entry> entries;
    for (const std::vector<Entry>& share : cluster::collect(team, std::move(entries_)))
        entries.insert(entries.end(), share.begin(), share.end());
    cluster::share(team, entries);
    if (entries.empty()) return std::nullopt;
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
        return std::pair(a.summary.rank, a.summary.process) < std::pair(b.summary.rank, b.summary.process);
    });
    ReducedJob reduced;
    JobSummary& job = reduced.summary;
    for (const Entry& entry : entries) {
        job.size = std::max(job.size, entry.job_size);
        job.ranks.push_back(entry.summary);
        job.total = {job.total.messages + entry.summary.sends, job.total.bytes + entry.summary.bytes_sent};
    }
    job.ranks_per_row = ranks_per_row(job.size);
    job.unmatched_because = why_unmatched(entries);
    job.untimed_because = job.unmatched_because.empty() ? why_untimed(entries) : job.unmatched_because;
    reduced.path = Unavailable{job.untimed_because};
    if (job.unmatched_because.empty()) match(entries);
    if (job.untimed_because.empty()) {
        std::map<std::int32_t, RankWaits> waits = add_up_stalls(reduced.stalls);
        for (RankSummary& rank : job.ranks) rank.waits = std::move(waits[rank.rank]);
        if (!in_memory_) reduced.path = walk_path(entries, job);
    }
    for (const JobSummary& share : cluster::collect(team, std::move(own_))) add_counts(share, job);
    return team.leads() ? std::optional(std::move(reduced)) : std::nullopt;
}

}  // namespace taskscope
