#include "trace/import/common/assemble.hpp"

#include <numeric>

#include "base/text.hpp"
#include "trace/device/device_work.hpp"
#include "trace/import/common/lane_layout.hpp"
#include "trace/import/common/links.hpp"
#include "trace/import/common/stray_times.hpp"
#include "trace/model/plain_threads.hpp"
#include "trace/model/process_builder.hpp"

namespace taskscope::import {
namespace {

struct Spawn {
    TaskId creator;
    Ns time_ns = 0;
    TaskId child;

    auto operator<=>(const Spawn&) const = default;
};

// Each process has labels of its own, for the names that it uses.
class LabelMap {
public:
    explicit LabelMap(const Draft& draft) : draft_(draft), entries_(draft.names.size()) {}

    LabelId label(NameId name, std::uint32_t process, ProcessBuilder& builder) {
        Entry& entry = entries_[name];
        if (!entry.label || entry.process != process) entry = {process, builder.add_label(draft_.names[name])};
        return entry.label;
    }

private:
    struct Entry {
        std::uint32_t process = 0;
        LabelId label;
    };

    const Draft& draft_;
    Column<NameId, Entry> entries_;
};

class ProcessAssembler {
public:
    ProcessAssembler(Draft& draft, ProcessDraft& from, LabelMap& labels, Ns origin_ns)
        : draft_(draft), from_(from), labels_(labels), origin_ns_(origin_ns), process_(builder_.process()) {
        if (from.extent == kNoExtent) from.see(origin_ns);
    }

    Process assemble() {
        from_.task_by_key = decltype(from_.task_by_key)();
        describe();
        lay_out_lanes(draft_, from_, origin_ns_);
        add_tasks();
        plan_device_work();
        add_threads();
        if (device_work_) device_work_->add_streams();
        add_attributes();
        add_counters();
        Process process = builder_.finish(from_.extent.end_ns - origin_ns_);
        if (!device_work_) add_edges(process);
        add_data(process);
        from_.tasks = {};
        return process;
    }

    // Of all that the analyses may add up.
    double total_ns() const { return total_ns_; }

private:
    LabelId label(NameId name) { return labels_.label(name, from_.index, builder_); }
    Interval shifted(const Interval& interval) const {
        return {interval.begin_ns - origin_ns_, interval.end_ns - origin_ns_};
    }

    void describe() {
        auto first_labels = std::move(process_.labels);
        process_ = std::move(from_.description);
        process_.labels = std::move(first_labels);
        if (process_.file.empty()) process_.file = draft_.path;
        if (process_.command.empty()) process_.command = draft_.path;
        if (process_.runtimes.empty() && draft_.runtime) process_.runtimes.push_back(*draft_.runtime);
        if (process_.health.unfinished.empty()) process_.health.unfinished = draft_.unfinished;
        process_.unobserved = draft_.unobserved;
    }

    void add_tasks() {
        Ns first_ns = from_.extent.end_ns;
        for (const DraftTask& task : from_.tasks) {
            if (task.submit_ns != kNoTime) first_ns = std::min(first_ns, task.submit_ns);
            first_ns = std::min(first_ns, task.extent.begin_ns);
        }
        builder_.add_tasks(from_.tasks.size());
        TaskTable& tasks = process_.tasks;
        for (const TaskId id : tasks.ids()) {
            DraftTask& task = from_.task(id);
            if (task.submit_ns > task.extent.begin_ns) {
                note(AnomalyKind::Repaired, "tasks that start before their submission; submitted at their start", id);
                task.submit_ns = task.extent.begin_ns;
            }
            tasks.kind[id] = task.kind;
            tasks.kernel.plain()[id] = label(task.kernel);
            tasks.submit_ns.plain()[id] = (task.submit_ns != kNoTime ? task.submit_ns : first_ns) - origin_ns_;
            if (task.ready_ns != kNoTime)
                tasks.ready_ns.set(id, std::min(task.ready_ns, task.extent.begin_ns) - origin_ns_, tasks.size());
            if (task.finished && !task.ran()) tasks.flags[id] = task_flag::kFinished;
            if (task.creator && task.submit_ns != kNoTime) spawns_.push_back({task.creator, task.submit_ns, id});
        }
        std::sort(spawns_.begin(), spawns_.end());
    }

    void plan_device_work() {
        if (from_.gpu_log.empty()) return;
        for (device::Activity& activity : from_.gpu_log) {
            if (!activity.name) continue;
            activity.name = label(NameId(activity.name.value));
            activity.interval = shifted(activity.interval);
            total_ns_ += static_cast<double>(activity.interval.duration_ns());
        }
        const auto main = std::ranges::find_if(from_.lanes, &Lane::main);
        Ns seen_ns = origin_ns_;
        for (const Slice& region : main->regions) seen_ns = std::max(seen_ns, region.interval.end_ns);
        device_work_.emplace(std::move(from_.gpu_log), builder_,
                             device::DeviceWork::Options{ThreadId(main->index), seen_ns - origin_ns_});
    }

    void add_threads() {
        std::vector<ThreadBuilder*> threads;
        std::vector<TaskId> creations;
        for (const Lane& lane : from_.lanes) {
            threads.push_back(&builder_.add_thread());
            creations.push_back(lane.creation);
        }
        const Stage stage{process_.tasks, threads, [this](NameId name) { return label(name); }, origin_ns_};
        for (std::size_t i = 0; i < threads.size(); ++i) fill_thread(from_.lanes[i], *threads[i], stage);
        if (from_.threads_are_workers) declare_plain_threads(builder_, threads, creations);
    }

    void fill_thread(Lane& lane, ThreadBuilder& builder, const Stage& stage) {
        Interval life{lane.lifetime.begin_ns != kNoTime ? lane.lifetime.begin_ns : from_.extent.begin_ns,
                      lane.lifetime.end_ns != kNoTime ? lane.lifetime.end_ns : from_.extent.end_ns};
        life.end_ns = std::max(life.end_ns, life.begin_ns);
        if (!lane.runs.empty()) {
            extend(life, lane.runs[0].interval.begin_ns);
            extend(life, lane.runs.back().interval.end_ns);
        }
        ThreadFacts& facts = builder.facts();
        facts.thread.name = std::move(lane.name);
        facts.thread.system_id = lane.system_id;
        facts.thread.lifetime = shifted(life);
        builder.at(life.begin_ns - origin_ns_);
        const bool runs_program = lane.runs_program || (lane.main && !lane.worker);
        if (runs_program || lane.worker) total_ns_ += static_cast<double>(from_.extent.end_ns - origin_ns_);
        if (runs_program) {
            builder.begin_thread(lane.system_id, false);
            facts.thread.main = lane.main;
        }
        if (lane.worker) {
            lane.worker->dedicated = !runs_program;
            builder.begin_worker(*lane.worker);
        }
        if (runs_program || !lane.acts.empty()) play(lane.acts, lane.states, builder, stage);
        if (ThreadScript* script = device_work_ ? device_work_->script_of(ThreadId(lane.index)) : nullptr) {
            builder.begin_thread(lane.system_id, false);
            script->play_until(kNever, builder);
        }
        facts.strands.reserve(lane.runs.size());
        lane.runs.consume([&](const Run& run) { add_piece(run, builder); });
        builder.at(std::max(builder.now_ns(), life.end_ns - origin_ns_)).end_thread();
        if (lane.worker && facts.thread.worker && lane.worker->lifetime.duration_ns() > 0) {
            builder.end_worker();
            facts.thread.worker->lifetime = shifted(lane.worker->lifetime);
        }
        add_states(lane, facts.thread);
        add_requests(lane, facts.communication);
        facts.thread.regions.reserve(lane.regions.size());
        lane.regions.consume([&](const Slice& region) {
            facts.thread.regions.push_back({shifted(region.interval), label(region.name), region.note});
            total_ns_ += static_cast<double>(region.interval.duration_ns());
        });
        if (!facts.thread.regions.empty()) {
            Ns& begin_ns = facts.thread.lifetime.begin_ns;
            begin_ns = std::min(begin_ns, facts.thread.regions.front().interval.begin_ns);
        }
    }

    template <typename Row>
    Row shifted_request(Row row) const {
        row.posted_ns -= origin_ns_;
        row.completed_ns = row.completed_ns != kNoTime ? row.completed_ns - origin_ns_ : kUnobserved;
        row.wait = row.wait.duration_ns() > 0 ? shifted(row.wait) : Interval();
        return row;
    }

    void add_requests(Lane& lane, CommunicationFacts& facts) {
        const auto posted = [](const MessageEnd& end) { return end.posted_ns; };
        sort_by(lane.sends, posted);
        sort_by(lane.receives, posted);
        lane.sends.consume([&](const MessageEnd& end) { facts.sends.push_back(shifted_request(end)); });
        lane.receives.consume([&](const MessageEnd& end) { facts.receives.push_back(shifted_request(end)); });
        for (const NamedCollective& named : std::exchange(lane.collectives, {})) {
            facts.collectives.push_back(shifted_request(named.collective));
            facts.collectives.back().name = label(named.name);
        }
    }

    void add_piece(const Run& run, ThreadBuilder& builder) {
        TaskTable& tasks = process_.tasks;
        builder.at(run.interval.begin_ns - origin_ns_).begin_task(run.task);
        for (auto spawn =
                 std::lower_bound(spawns_.begin(), spawns_.end(), Spawn{run.task, run.interval.begin_ns, TaskId(0)});
             spawn != spawns_.end() && spawn->creator == run.task && spawn->time_ns <= run.interval.end_ns; ++spawn) {
            if (tasks.creator[spawn->child]) continue;
            builder.at(spawn->time_ns - origin_ns_)
                .submit(spawn->child, tasks.kernel[spawn->child], tasks.kind[spawn->child], 0);
        }
        // Lanes are not visited in order of time, so the piece that ends the task is found by its end.
        const DraftTask& task = from_.task(run.task);
        const bool ends = task.finished && run.interval.end_ns == task.extent.end_ns;
        builder.at(run.interval.end_ns - origin_ns_);
        ends ? builder.end_task() : builder.suspend_task();
        if (ends) from_.task(run.task).finished = false;
    }

    void add_states(Lane& lane, Thread& thread) const {
        const auto naps = static_cast<std::size_t>(std::count_if(
            lane.states.begin(), lane.states.end(), [](const State& s) { return s.kind == StateKind::Sleeping; }));
        thread.sleeps.reserve(naps);
        thread.states.reserve(lane.states.size() - naps);
        lane.states.consume([&](const State& state) {
            if (state.kind == StateKind::Sleeping) {
                thread.sleeps.push_back({shifted(state.interval), state.interval.duration_ns()});
            } else {
                thread.states.push_back({shifted(state.interval), state.kind});
            }
        });
    }

    void add_attributes() {
        TaskTable& tasks = process_.tasks;
        from_.attributes.consume([&](const ThreadFacts::Attributed& entry) {
            attribute_column(tasks, entry.attribute).set(entry.task, entry.value, tasks.size());
        });
    }

    void add_counters() {
        sort_by(from_.samples, [](const Sample& sample) { return sample.time_ns; });
        counters_.reserve(from_.samples.size());
        from_.samples.consume([&](const Sample& sample) {
            counters_.push_back({sample.time_ns - origin_ns_, label(sample.name), sample.value});
        });
    }

    void add_edges(Process& process) {
        Pile<DraftEdge>& edges = from_.edges;
        std::sort(edges.begin(), edges.end());
        DraftEdge previous;
        edges.erase_if([&](const DraftEdge& edge) {
            const bool loop = edge.predecessor == edge.successor;
            if (loop) note(AnomalyKind::Repaired, "tasks that depend on themselves; edge dropped", edge.successor);
            return std::exchange(previous, edge) == edge || loop;
        });
        for (const bool at_end : {false, true}) {
            (at_end ? process.tasks.end_predecessors : process.tasks.predecessors) = {
                process.tasks.size(), [&](auto emit) {
                    for (const DraftEdge& edge : edges) {
                        if (edge.at_end == at_end) emit(edge.successor, edge.predecessor);
                    }
                }};
        }
        edges = {};
    }

    // Accesses are kept for display. They make no edges: the file's own are the truth.
    void add_data(Process& process) {
        tsl::robin_map<std::uint64_t, DataId, MixedHash> ids;
        const auto id_of = [&](std::uint64_t key) {
            const auto [entry, added] = ids.try_emplace(key, DataId(process.data.size()));
            if (added) process.data.push_back({key, from_.data_bytes[key]});
            if (process.data.size() > Access::kMaxData) throw LimitExceeded{Access::kMaxData, "pieces of data"};
            return entry->second;
        };
        process.tasks.accesses = {process.tasks.size(), [&](auto emit) {
                                      for (const auto& [key, task, mode] : from_.accesses)
                                          emit(task, Access(id_of(key), mode));
                                  }};
        from_.accesses = {};
        sort_by(from_.transfers, [](const Transfer& transfer) { return transfer.interval.begin_ns; });
        from_.transfers.consume([&](Transfer transfer) {
            transfer.interval = shifted(transfer.interval);
            transfer.data = id_of(0);
            process.transfers.push_back(transfer);
        });
        process.counters = std::move(counters_);
    }

    void note(AnomalyKind kind, std::string_view what, TaskId id) {
        draft_.note(kind, what, [&] {
            const DraftTask& task = from_.task(id);
            const std::string& kernel = draft_.names[task.kernel].name;
            return task.ran() ? fmt::format("{} at {}", kernel, format_instant(task.extent.begin_ns - origin_ns_))
                              : kernel;
        });
    }

    Draft& draft_;
    ProcessDraft& from_;
    LabelMap& labels_;
    Ns origin_ns_;
    ProcessBuilder builder_;
    Process& process_;
    std::vector<Spawn> spawns_;
    std::optional<device::DeviceWork> device_work_;
    BigVector<CounterSample> counters_;
    double total_ns_ = 0;
};

// A submission counts as observed only if that of every task is.
void settle_submissions(Draft& draft) {
    if (std::ranges::any_of(draft.processes, [](const ProcessDraft& own) { return !own.gpu_log.empty(); })) return;
    const auto unknown = [](const DraftTask& task) {
        return task.kind == TaskKind::Explicit && task.submit_ns == kNoTime;
    };
    for (const ProcessDraft& process : draft.processes) {
        if (std::any_of(process.tasks.begin(), process.tasks.end(), unknown))
            draft.unobserved.submissions = "the trace does not say when each task was submitted";
    }
    const auto hides_them = [](const ProcessDraft& own) { return !own.tells_submitters && !own.tasks.empty(); };
    if (std::ranges::none_of(draft.processes, &ProcessDraft::tells_submitters) ||
        std::ranges::any_of(draft.processes, hides_them) || !draft.unobserved.submissions.empty())
        draft.unobserved.submitters = "the trace does not say which thread submitted each task, or when it waited";
}

// Fills `trace.processes`, by rank.
void add_processes(Draft& draft, Trace& trace) {
    const Interval extent = draft.extent();
    const std::string_view advice = draft.source.time_unit.empty() ? "" : "; if their unit is wrong, give --time-unit";
    if (extent.duration_ns() > kMaxSpanNs)
        throw InputError("{}: its times span more than the limit of 31 years{}", draft.path, advice);

    std::vector<std::uint32_t> order(draft.processes.size());
    std::iota(order.begin(), order.end(), 0);
    sort_by(order, [&](std::uint32_t index) { return draft.processes[index].description.rank; });
    LabelMap labels(draft);
    double total_ns = 0;
    trace.processes.reserve(order.size());
    for (const std::uint32_t index : order) {
        ProcessAssembler assembler(draft, draft.processes[index], labels, extent.begin_ns);
        trace.processes.push_back(assembler.assemble());
        total_ns += assembler.total_ns();
    }
    if (total_ns > static_cast<double>(kMaxTimeNs))
        throw InputError("{}: its intervals add up to more than the limit of 126 years{}", draft.path, advice);
    link_processes(draft, order, extent.begin_ns, trace);
}

}  // namespace

Trace assemble(Draft draft) {
    draft.process_with_rank(std::nullopt);
    set_aside_stray_times(draft);
    settle_submissions(draft);
    Trace trace{draft.path};
    read_within_limits([&] { add_processes(draft, trace); }, [&] { return draft.path; });
    trace.unreadable_files = std::move(draft.unreadable_files);
    trace.source = std::move(draft.source);
    return trace;
}

}  // namespace taskscope::import
