// Decides what the slices and flows of a file are. Some producers say which slices are tasks; for the others, flows do.
#include "trace/import/chrome/flows.hpp"
#include "trace/import/common/gpu_log.hpp"
#include "trace/import/common/lane_layout.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

// In the order of Producer.
constexpr std::string_view kProducerNames[] = {"",          "Chrome",   "Clang",      "APEX", "PyTorch", "rocprofiler",
                                               "taskscope", "Taskflow", "TensorFlow", "Ray"};

class Interpreter {
public:
    Interpreter(Timeline& timeline, Draft& draft) : timeline_(timeline), draft_(draft), producer_(timeline.producer) {}

    void interpret() {
        draft_.source.producer = kProducerNames[static_cast<std::size_t>(producer_)];
        bind();
        if (producer_ == Producer::Unknown && !flows_.empty()) find_tasks_by_flows();
        if (follows_posts()) find_posted_tasks();
        choose_rank();
        add_processes();
        for (Track& track : timeline_.tracks) add_tasks(track);
        for (const Flow& flow : flows_) follows_posts() ? add_post(flow) : add_flow(flow);
        if (producer_ == Producer::TensorFlow)
            any_edge_ = timeline_.dataflow.add_edges(draft_.process_with_rank(rank_), draft_, timeline_.path);
        for (Group& group : timeline_.groups) add_apex_facts(group);
        for (Track& track : timeline_.tracks) add_regions(track);
        if (producer_ == Producer::Taskscope || add_gpu_log()) return;
        draft_.unobserved.transfers = "a Chrome trace holds no transfers";
        draft_.unobserved.edges = why_no_edges();
    }

private:
    bool on_gpu() const { return producer_ == Producer::PyTorch || producer_ == Producer::Rocprofiler; }

    bool follows_posts() const { return producer_ == Producer::Browser && timeline_.shows_posted_tasks; }

    std::string why_no_edges() const {
        if (any_edge_) return "";
        if (producer_ == Producer::PyTorch) return "it has no work on a GPU";
        if (on_gpu()) return "its flows are launches of kernels, and not their dependencies";
        if (producer_ == Producer::Browser) return "a browser's flows follow single requests, and are no task graph";
        if (producer_ == Producer::Ray) return "Ray's timeline does not say which objects a task waited for";
        return "the trace has no flows from one slice to another";
    }

    void bind() {
        const Pile<FlowPoint>& points = timeline_.flow_points;
        if (producer_ == Producer::Browser && !follows_posts()) {
            draft_.note(
                AnomalyKind::Ignored, "events of a browser's flows",
                [&] { return timeline_.place_of(points[0].event); }, points.size());
        } else if (producer_ != Producer::Apex && producer_ != Producer::TensorFlow) {
            // Those two repeat their flows, more exactly, in each task's arguments.
            flows_ = bind_flows(timeline_, nesting_, draft_);
        }
    }

    // Kernels are the names that flows join, and those of their peers: slices that stand alone on the same threads.
    void find_tasks_by_flows() {
        enum Role : std::uint8_t { kUnseen, kPeer, kFrame, kJoined };
        Column<NameId, Role> roles(draft_.names.size(), kUnseen);
        tsl::robin_map<const Track*, bool> joined_tracks;
        for (Flow& flow : flows_) {
            for (FlowEnd* end : {&flow.from, &flow.to}) {
                if (flow.kind == FlowKind::Launch || climb_to_task(*end)) continue;
                roles[(**end).name] = kJoined;
                joined_tracks[end->track] = true;
            }
        }
        const auto is_task = [&](const Slice& s) { return s.note != note::kRegion || roles[s.name] == kJoined; };
        for (const Track& track : timeline_.tracks) {
            const Slice* outermost = nullptr;
            for (const Slice& slice : track.slices) {
                const bool nested = outermost != nullptr && slice.interval.begin_ns < outermost->interval.end_ns;
                if (!nested) outermost = &slice;
                Role& role = roles[slice.name];
                if (role == kUnseen && joined_tracks.contains(&track)) role = kPeer;
                if (nested && role != kJoined) role = kFrame;
                if (nested && is_task(slice) && roles[outermost->name] != kJoined) roles[outermost->name] = kFrame;
            }
        }
        for (Track& track : timeline_.tracks) {
            Ns task_until_ns = kNoTime;
            for (Slice& slice : track.slices) {
                const bool inside = slice.interval.begin_ns < task_until_ns && slice.interval.end_ns <= task_until_ns;
                const bool kernel = roles[slice.name] == kJoined || roles[slice.name] == kPeer;
                if (slice.note == note::kRegion && kernel && !inside && !track.asynchronous) slice.note = note::kTask;
                if (slice.note != note::kRegion) task_until_ns = std::max(task_until_ns, slice.interval.end_ns);
            }
        }
    }

    void find_posted_tasks() {
        for (Track& track : timeline_.tracks) {
            Ns task_until_ns = kNoTime;
            for (Slice& slice : track.slices) {
                if (slice.interval.begin_ns < task_until_ns || !draft_.names[slice.name].name.ends_with("RunTask"))
                    continue;
                slice.note = note::kTask;
                task_until_ns = slice.interval.end_ns;
            }
        }
    }

    // Of the flows that reach a browser's task, the last that left before it began has posted it.
    void add_post(Flow flow) {
        if (!climb_to_task(flow.to) || flow.from.time_ns > (*flow.to).interval.begin_ns)
            return draft_.note(AnomalyKind::Ignored, "flows that post no task",
                               [&] { return timeline_.place_of(flow.event); });
        ProcessDraft& process = *flow.to.track->group->process;
        DraftTask& task = process.task(flow.to.track->tasks[flow.to.slice]);
        if (flow.from.time_ns < task.submit_ns) return;
        process.see(task.submit_ns = flow.from.time_ns);
        task.creator = climb_to_task(flow.from) ? flow.from.track->tasks[flow.from.slice] : TaskId();
        any_edge_ = true;
    }

    // False, and no change, if no slice around it is a task.
    bool climb_to_task(FlowEnd& end) {
        std::uint32_t slice = end.slice;
        while (slice != FlowEnd::kNoSlice && end.track->slices[slice].note == note::kRegion)
            slice = nesting_.parent_of(*end.track, slice);
        if (slice != FlowEnd::kNoSlice) end.slice = slice;
        return slice != FlowEnd::kNoSlice;
    }

    void choose_rank() {
        const auto& [rank, ranks] = timeline_.job;
        if (producer_ != Producer::PyTorch || !rank || *rank < 0 || ranks < 2 || ranks > kMaxRanks ||
            static_cast<std::uint32_t>(*rank) >= ranks) {
            if (producer_ != Producer::Taskscope && !draft_.processes.empty())
                throw InputError("{} is no rank of a job, so it is a trace of its own; name one file", timeline_.path);
            return;
        }
        if (draft_.find_rank(rank) != nullptr ||
            (!draft_.processes.empty() && !draft_.processes.front().description.rank))
            throw InputError("{} is a second trace of rank {}; name one file, or a directory with one for each rank",
                             timeline_.path, *rank);
        Communication& communication = draft_.process_with_rank(rank_ = rank).description.communication;
        communication.observed = true;
        communication.ranks = ranks;
    }

    // False if nothing ran on a GPU.
    bool add_gpu_log() {
        if (producer_ != Producer::PyTorch || timeline_.gpu_log.empty()) return false;
        ProcessDraft& process = draft_.process_with_rank(rank_);
        for (device::Activity& activity : timeline_.gpu_log) {
            if (activity.kind != device::ActivityKind::Call) continue;
            Track& track = timeline_.tracks[activity.thread.value];
            activity.thread = ThreadId(lane_of(track).index);
            process.description.system_id = parse_number<int>(track.group->id).value_or(0);
        }
        process.gpu_log = std::move(timeline_.gpu_log);
        return adopt_gpu_log(draft_, process, timeline_.path);
    }

    // Many producers use pids merely to group rows: a device, a queue, a worker.
    void add_processes() {
        const auto crosses = [](const Flow& flow) { return flow.from.track->group != flow.to.track->group; };
        merged_ =
            on_gpu() || producer_ == Producer::TensorFlow || producer_ == Producer::Ray ||
            (producer_ != Producer::Taskscope && timeline_.groups.size() > 1 && std::ranges::any_of(flows_, crosses));
        for (Group& group : timeline_.groups) {
            if (group.process == nullptr && group.extent == kNoExtent) continue;
            if (group.process == nullptr) {
                group.process = merged_ ? &draft_.process_with_rank(rank_) : &draft_.add_process();
                if (!merged_) describe_process(group);
            }
            if (group.extent == kNoExtent) continue;
            group.process->see(group.extent.begin_ns);
            group.process->see(group.extent.end_ns);
            group.samples.consume([&](const Sample& sample) { group.process->samples.push_back(sample); });
        }
    }

    void describe_process(const Group& group) const {
        Process& description = group.process->description;
        description.system_id = parse_number<int>(group.id).value_or(0);
        if (!group.name.empty()) description.command = fmt::format("{} ({})", timeline_.path, group.name);
    }

    Lane& lane_of(Track& track) {
        if (track.regions_of != nullptr) return lane_of(*track.regions_of);
        if (track.lane != nullptr) return *track.lane;
        const Group& group = *track.group;
        std::string name = track.name;
        if (name.empty())
            name = parse_number<std::int64_t>(track.id) || track.id.empty() ? "thread " + track.id : track.id;
        if (merged_) name = fmt::format("{}: {}", group.name.empty() ? group.id : group.name, name);
        track.lane = &draft_.add_lane(*group.process, std::move(name));
        track.lane->system_id = parse_number<std::uint32_t>(track.id).value_or(track.lane->index);
        track.lane->asynchronous = track.asynchronous;
        return *track.lane;
    }

    void add_tasks(Track& track) {
        const auto is_task = [](const Slice& slice) { return slice.note != note::kRegion; };
        if (std::none_of(track.slices.begin(), track.slices.end(), is_task)) return;
        ProcessDraft& process = *track.group->process;
        // APEX can give each task a tid of its own.
        const bool own_track = producer_ == Producer::Apex && track.name == "Active Task";
        Lane& lane = own_track ? pooled_lane(process) : lane_of(track);
        if (on_gpu()) lane.worker = {.id = lane.index, .kind = "gpu"};
        lane.asynchronous = lane.asynchronous || on_gpu();
        track.tasks.resize(track.slices.size());
        for (std::size_t i = 0; i < track.slices.size(); ++i) {
            const Slice& slice = track.slices[i];
            if (!is_task(slice)) continue;
            const bool keyed = slice.note >= note::kFirstKeyed;
            const TaskId task =
                keyed ? process.task_with(timeline_.task_keys[slice.note - note::kFirstKeyed]) : process.add_task({});
            process.give_body(task, slice.name);
            process.add_run(lane, task, slice.interval);
            process.task(task).finished = slice.note != note::kUnfinishedTask;
            track.tasks[i] = task;
        }
    }

    Lane& pooled_lane(ProcessDraft& process) {
        if (pools_.empty()) {
            draft_.source.warnings.emplace_back(
                "the trace does not say which thread ran each task: its workers are the fewest lanes that hold them");
        }
        return pools_[process.index];
    }

    void spread_pool(ProcessDraft& process) {
        const auto pool = pools_.find(process.index);
        if (pool == pools_.end()) return;
        sort_outermost_first(pool->second.runs);
        RowPacker packer;
        std::vector<Lane*> lanes;
        pool->second.runs.consume([&](const Run& run) {
            const std::size_t row = packer.row_for(run.interval);
            if (row == lanes.size()) lanes.push_back(&draft_.add_lane(process, fmt::format("lane {}", row)));
            lanes[row]->runs.push_back(run);
        });
    }

    void add_flow(Flow flow) {
        const auto report = [&](AnomalyKind kind, std::string_view what) {
            draft_.note(kind, what, [&] { return timeline_.place_of(flow.event); });
        };
        if (!climb_to_task(flow.to) || (flow.kind != FlowKind::Launch && !climb_to_task(flow.from)))
            return report(AnomalyKind::Ignored, "flows that do not join tasks");
        ProcessDraft& process = *flow.to.track->group->process;
        const TaskRef successor{process.index, flow.to.track->tasks[flow.to.slice]};
        DraftTask& task = process.task(successor.task);
        if (flow.kind == FlowKind::Launch) {
            task.submit_ns = flow.from.time_ns;
            return process.see(task.submit_ns);
        }
        const TaskRef predecessor{flow.from.track->group->process->index, flow.from.track->tasks[flow.from.slice]};
        if (predecessor == successor) return report(AnomalyKind::Ignored, "flows within one task");
        any_edge_ = true;
        const Ns begin_ns = (*flow.to).interval.begin_ns;
        if (producer_ == Producer::Taskscope || (*flow.from).interval.end_ns <= begin_ns) {
            draft_.add_edge(predecessor, successor, flow.kind == FlowKind::EndDependency);
        } else if (flow.to.time_ns < flow.from.time_ns) {
            report(AnomalyKind::BackwardEdge, "flows that arrive before they start; ignored");
        } else if (flow.from.time_ns > begin_ns) {
            report(AnomalyKind::BackwardEdge, "flows to a task that is already running; ignored");
        } else if (flow.from.time_ns > task.submit_ns && predecessor.process == successor.process) {
            // The source was still running when the target began, so it spawned it.
            task.submit_ns = flow.from.time_ns;
            task.creator = predecessor.task;
        }
    }

    // A parent that had ended is a dependency; any other created the task.
    void add_apex_facts(Group& group) {
        if (group.process == nullptr || producer_ != Producer::Apex) return;
        ProcessDraft& process = *group.process;
        spread_pool(process);
        draft_.runtime = {.name = "APEX"};
        for (const auto& [key, time_ns] : group.creations) {
            if (const TaskId task = process.find_task(key)) process.task(task).submit_ns = time_ns;
        }
        for (const auto& [child_key, parent_key] : group.parents) {
            const TaskId child = process.find_task(child_key);
            const TaskId parent = process.find_task(parent_key);
            if (!child || !parent || child == parent) continue;
            any_edge_ = true;
            if (process.task(parent).extent.end_ns <= process.task(child).extent.begin_ns) {
                process.edges.push_back({parent, child});
            } else {
                process.task(child).creator = parent;
            }
        }
    }

    void add_regions(Track& track) {
        track.slices.erase_if([](const Slice& slice) { return slice.note != note::kRegion; });
        if (track.slices.empty()) return;
        Pile<Slice>& regions = lane_of(track).regions;
        if (regions.empty()) return void(regions = std::move(track.slices));
        track.slices.consume([&](const Slice& slice) { regions.push_back(slice); });
    }

    Timeline& timeline_;
    Draft& draft_;
    Producer producer_;
    Nesting nesting_;
    Pile<Flow> flows_;
    std::map<std::uint32_t, Lane> pools_;  // by process: runs whose thread is unknown
    std::optional<int> rank_;
    bool merged_ = false;
    bool any_edge_ = false;
};

}  // namespace

void interpret(Timeline& timeline, Draft& draft) { Interpreter(timeline, draft).interpret(); }

}  // namespace taskscope::import::chrome
