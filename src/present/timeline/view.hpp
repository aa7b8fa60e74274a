// A trace made ready for the viewer: its summary, and indexes that answer any zoom level quickly.
// All its methods may be called from several threads.
#pragma once

#include "base/lazy.hpp"
#include "engine/query/why.hpp"
#include "present/timeline/crossings.hpp"
#include "present/timeline/lane.hpp"
#include "present/timeline/message_arrows.hpp"
#include "present/timeline/paths.hpp"
#include "present/timeline/tracks.hpp"

namespace taskscope {

struct ProcessView {
    ProcessView(const ProcessAnalysis& of, const Legend& legend, Ns offset);

    const ProcessAnalysis& analysis;
    Ns offset_ns;  // of its time 0 on the common axis
    TaskIndex index;
    TaskClasses classes;
    LaneContext context{analysis, index, classes};
    Grouped<TaskId, TaskId> successors;
    Grouped<TaskId, Crossing> crossings_in;
    Grouped<TaskId, Crossing> crossings_out;
    Lazy<DataVolumes> volumes{[this] { return DataVolumes(analysis.process); }};
    std::optional<Exclusions> turns;            // set if the graph is available
    std::optional<MessageWaits> message_waits;  // likewise
    Column<ThreadId, std::uint32_t> lane_of_thread;

    std::uint32_t lane_of(StrandId strand) const { return lane_of_thread[analysis.process.thread_of(strand)]; }
    Interval on_axis(const Interval& own) const { return {own.begin_ns + offset_ns, own.end_ns + offset_ns}; }
    Interval from_axis(const Interval& common) const {
        return {common.begin_ns - offset_ns, common.end_ns - offset_ns};
    }
};

// How the command line names what a view shows.
struct Invocation {
    std::string trace;          // the words for the trace and its processes, quoted for a shell
    std::string limits;         // those that limit its time, each after a space
    std::optional<Ns> from_ns;  // `--from` for the start of the axis; none if the view is of phases or regions
};

class TraceView {
public:
    TraceView(Trace loaded, std::string selection, Invocation named = {});
    TraceView(const TraceView&) = delete;
    TraceView& operator=(const TraceView&) = delete;
    ~TraceView() = default;

    const OpenTrace open;
    const Trace& trace = open.trace;
    const Invocation invocation;
    Summary summary;
    Legend legend;
    std::vector<std::unique_ptr<ProcessView>> processes;
    const ProcessView* main = nullptr;
    std::vector<std::unique_ptr<Lane>> lanes;
    std::vector<Track> tracks;  // of the main process
    std::array<Path, kPaths> paths;
    MessageArrows arrows;
    MessageArrows hand_overs;  // of locks, from the holder to the waiter; the tag is the lock's label

    // In the lane's own time, as its spans are.
    Interval range_in(const Lane& lane, const Interval& common) const {
        return processes[lane.process]->from_axis(common);
    }

    Interval on_axis(const ObservedPath::Stop& stop) const {
        const ProcessView& view = *processes[stop.process];
        return view.on_axis(view.analysis.process.strands.interval(stop.strand));
    }

    // Where `summary --from` counts from, on the axis: the start of a job, or else that of the main process.
    Ns window_origin_ns() const { return summary.spans_ranks() ? 0 : main->offset_ns; }
    // What `summary` reads when it is given that range of the axis. Throws InputError if nothing lies in it.
    Trace cut_to(const Interval& range) const;

    // Indexes of the path's steps that overlap `range`, evenly thinned to `limit`.
    std::vector<std::size_t> path_steps_in(const Path& path, const Interval& range, std::size_t limit) const;
};

using Runs = std::span<const std::unique_ptr<TraceView>>;

}  // namespace taskscope
