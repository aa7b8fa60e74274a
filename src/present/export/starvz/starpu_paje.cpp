// StarVZ finds things by StarPU's names, and reads their fields by position.
#include <set>

#include "present/export/common/counters.hpp"
#include "present/export/common/paje_syntax.hpp"
#include "present/export/common/task_facts.hpp"
#include "present/export/rec/writer.hpp"
#include "present/export/starvz/writer.hpp"

namespace taskscope::exporting {
namespace {

// StarVZ keeps the lines up to 7 in place, and sorts the others by time.
enum StarpuLine : int {
    kDefineContainer = 1,
    kDefineState = 3,
    kDefineVariable,
    kDefineLink,
    kDefineValue,
    kCreate,
    kDestroyContainer,
    kSetState = 10,
    kSetValue = 13,
    kLinkEnd = 19,
    kSetTask,
    kMessageStart = 23,
    kTransferStart
};

constexpr PajeDefinition kStarpuDefinitions[] = {
    {kDefineContainer, "DefineContainerType", "Alias Type Name"},
    {kDefineState, "DefineStateType", "Alias Type Name"},
    {kDefineVariable, "DefineVariableType", "Alias Type Name Color"},
    {kDefineLink, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name"},
    {kDefineValue, "DefineEntityValue", "Alias Type Name Color"},
    {kCreate, "CreateContainer", "Time Alias Type Container Name"},
    {kDestroyContainer, "DestroyContainer", "Time Name Type"},
    {kSetState, "SetState", "Time Container Type Value"},
    {kSetValue, "SetVariable", "Time Container Type Value"},
    {kLinkEnd, "EndLink", "Time Type Container Value EndContainer Key"},
    {kSetTask, "SetState", "Time Container Type Value",
     "Size Params Footprint Tag JobId SubmitOrder GFlop X Y Iteration Subiteration NumaNodes"},
    {kMessageStart, "StartLink", "Time Type Container Value StartContainer Key", "MPITAG"},
    {kTransferStart, "StartLink", "Time Type Container Value StartContainer Key"},
};

// StarVZ drops a state that is neither a task nor one of StarPU's, so each activity takes the nearest of these.
struct RuntimeState {
    std::string_view alias;
    std::string_view name;
    Cause cause;                // for its colour
    std::string_view activity;  // the end of its name
};

constexpr RuntimeState kStarpuStates[] = {{"I", "Idle", Cause::Dependencies},
                                          {"B", "Overhead", Cause::Runtime, "runtime"},
                                          {"Fi", "FetchingInput", Cause::Transfer, "fetching"},
                                          {"P", "Progressing", Cause::Communication, "communicating"},
                                          {"C", "Callback", Cause::Serial, kCallbackSuffix},
                                          {"E", "Executing", Cause::Executing}};

// StarVZ takes the letters of a worker's name for its kind, and what precedes an underscore for its node.
std::string letters_of_kind(const Track& track) {
    std::string letters;
    for (const unsigned char c : track.worker != nullptr ? track.worker->kind : "") {
        if (std::isalpha(c) != 0) letters += static_cast<char>(std::toupper(c));
    }
    return letters.empty() ? "THREAD" : letters;
}

class StarpuPajeWriter {
public:
    StarpuPajeWriter(const ExportContext& context, Output& output) : context_(context), output_(output) {}

    void write() {
        output_.print("# {} Times are in milliseconds.\n", context_.signature());
        write_paje_definitions(kStarpuDefinitions, output_);
        write_types();
        write_values();
        output_.print("{} 0 MPIroot MPIP 0 root\n", +kCreate);
        auto track = contents_.tracks.begin();
        for (const ProcessContents& process : contents_.processes) {
            const auto first = track;
            while (track != contents_.tracks.end() && track->process == process.index) ++track;
            create_containers(process, {first, track});
        }
        std::vector<Events> sources = counters_.samples();
        for (const Track& shown : contents_.tracks) {
            if (shown.kind != Track::Kind::Thread || !workers_[shown.index].empty())
                sources.push_back(idle_at_first(shown));
        }
        for (const Event& event : in_order(std::move(sources))) write_event(event);
        output_.print("{} {} MPIroot MPIP\n", +kDestroyContainer, Milliseconds{contents_.end_ns});
    }

private:
    std::string prefix_of(std::size_t process) const {
        return contents_.processes.size() > 1 ? fmt::format("{}_", process) : "";
    }

    // The end of a slice makes a worker idle, and so does its start-up.
    Events idle_at_first(const Track& track) const {
        Events events = events_of(contents_, track);
        const Event* next = events.next();
        if (track.worker != nullptr) {
            const Event start{Event::Kind::End,
                              track.worker->lifetime.begin_ns + contents_.processes[track.process].offset_ns,
                              track.process, &track};
            if (next == nullptr || next->time_ns > start.time_ns) co_yield start;
        }
        for (; next != nullptr; next = events.next()) co_yield *next;
    }

    void write_types() {
        output_.print(
            "{0} MPIP 0 \"MPI Program\"\n{0} P MPIP Program\n{0} Mn P \"Memory Node\"\n{0} T Mn Thread\n"
            "{0} Mm Mn \"Memory Manager\"\n{0} W T Worker\n{0} MPICt P \"MPI Communication Thread\"\n"
            "{0} Sc P \"Scheduler State\"\n{1} WS W \"Worker State\"\n"
            "{2} nsubmitted Sc \"Number of Submitted Uncompleted Tasks\" {4}\n"
            "{2} nready Sc \"Number of Ready Tasks\" {4}\n{2} gf W GFlops {4}\n{2} node W \"Memory of Worker\" {4}\n"
            "{3} MPIL MPIP MPICt MPICt \"MPI communication\"\n{3} L P Mm Mm \"Intra-node data Fetch\"\n",
            +kDefineContainer, +kDefineState, +kDefineVariable, +kDefineLink, "\"0 0 0\"");
        if (!contents_.messages.empty()) output_.print("{} CtS MPICt \"Communication Thread State\"\n", +kDefineState);
    }

    void write_values() {
        std::set<std::string> defined;
        for (const RuntimeState& state : kStarpuStates) {
            output_.print("{} {} WS {} {}\n", +kDefineValue, state.alias, state.name,
                          paje_colour(colour_of(state.cause)));
            defined.insert({paje_string(state.alias), paje_string(state.name)});
        }
        const std::set<std::string> reserved = defined;
        for (const NameId id : contents_.names.ids()) {
            const SliceName& name = contents_.names[id];
            if (name.kind != SliceKind::Task) {
                const auto* state = std::find_if(
                    std::begin(kStarpuStates), std::end(kStarpuStates) - 1,
                    [&](const RuntimeState& s) { return !s.activity.empty() && name.text.ends_with(s.activity); });
                values_.push_back(std::string(state->alias));
                continue;
            }
            std::string value = paje_string(plain_cell(name.text));
            if (reserved.contains(value)) value = paje_string(name.text + " (task)");
            if (defined.insert(value).second)
                output_.print("{0} {1} WS {1} {2}\n", +kDefineValue, value, paje_colour(context_.colour_of(id)));
            values_.push_back(std::move(value));
        }
    }

    bool runs_tasks(const Track& track) const {
        for (const Slice& slice : contents_.slices_of(track)) {
            if (slice.kind == SliceKind::Task) return true;
        }
        return false;
    }

    void create_containers(const ProcessContents& process, std::span<const Track> tracks) {
        const std::string prefix = prefix_of(process.index);
        const auto create = [&](std::string_view alias, std::string_view type, std::string_view parent,
                                std::string_view name) {
            output_.print("{0} 0 {1}{2} {3} {1}{4} {1}{5}\n", +kCreate, prefix, alias, type, parent, name);
        };
        output_.print("{0} 0 {1}p P MPIroot {1}program\n", +kCreate, prefix);
        create("sched", "Sc", "p", "scheduler");
        if (process.message_track) create("mpict", "MPICt", "p", "mpict");
        std::set<std::uint32_t> nodes;
        const auto memory = [&](std::uint32_t node) {
            std::string alias = fmt::format("mn{}", node);
            if (!nodes.insert(node).second) return alias;
            create(alias, "Mn", "p", fmt::format("MEMNODE{}", node));
            create(fmt::format("mm{}", node), "Mm", alias, fmt::format("MEMMANAGER{}", node));
            return alias;
        };
        for (const Transfer& transfer : process.process.transfers) {
            memory(transfer.from_node);
            memory(transfer.to_node);
        }
        std::set<std::uint32_t> ids;
        std::map<std::string, std::size_t> of_kind;
        for (const Track* track : by_worker_id(tracks)) {
            // The alias ends in the worker's id, which joins it to tasks.rec.
            const bool own_id = track->worker != nullptr && ids.insert(track->worker->id).second;
            const std::string worker =
                own_id ? fmt::format("w{}", track->worker->id) : fmt::format("x{}", (1U << 30) + track->index);
            const std::string thread = fmt::format("t{}", track->thread.value);
            const std::string kind = letters_of_kind(*track);
            const std::uint32_t node = track->worker != nullptr ? track->worker->memory_node : 0;
            create(thread, "T", memory(node), fmt::format("T{}", track->thread.value));
            create(worker, "W", thread, fmt::format("{}{}", kind, of_kind[kind]++));
            workers_[track->index] = prefix + worker;
            // StarVZ tells the ranks' variables apart only if the first of them is a worker's.
            output_.print("{} 0 {}{} node {}\n", +kSetValue, prefix, worker, node);
        }
    }

    // Workers, and then the other threads that ran a task.
    std::vector<const Track*> by_worker_id(std::span<const Track> tracks) const {
        std::vector<const Track*> shown;
        for (const Track& track : tracks) {
            if (track.kind == Track::Kind::Thread && (track.worker != nullptr || runs_tasks(track)))
                shown.push_back(&track);
        }
        std::ranges::stable_sort(shown, {}, [](const Track* t) { return t->worker != nullptr ? t->worker->id : ~0U; });
        return shown;
    }

    void write_event(const Event& event) {
        if (event.kind == Event::Kind::Sample) return write_sample(event);
        switch (event.track->kind) {
            case Track::Kind::Thread: return write_state(event);
            case Track::Kind::Messages: return write_message(event);
            case Track::Kind::Transfers: return write_transfer(event);
            case Track::Kind::Regions: return;
        }
    }

    void write_sample(const Event& event) {
        const Counters::Kind kind = counters_.all()[event.index].kind;
        if (kind != Counters::Kind::Submitted && kind != Counters::Kind::Ready) return;
        output_.print("{} {} {}sched {} {}\n", +kSetValue, Milliseconds{event.time_ns}, prefix_of(event.process),
                      kind == Counters::Kind::Ready ? "nready" : "nsubmitted", event.value);
    }

    void write_state(const Event& event) {
        const Milliseconds time{event.time_ns};
        const Slice& slice = event.slice;
        const std::string& worker = workers_[event.track->index];
        const bool begins = event.kind == Event::Kind::Begin;
        const ProcessContents& process = contents_.processes[event.process];
        const TaskTable& tasks = process.process.tasks;
        const auto flops = slice.task ? tasks.flops[slice.task] : std::nullopt;
        if (flops) {
            output_.print("{} {} {} gf {:.6f}\n", +kSetValue, time, worker,
                          begins ? ratio(*flops, process.process.own_ns(slice.task)) : 0);
        }
        if (!begins || !slice.task)
            return output_.print("{} {} {} WS {}\n", +kSetState, time, worker, begins ? values_[slice.name] : "I");
        std::uint64_t bytes = 0;
        for (const Access access : tasks.accesses[slice.task]) bytes += process.process.data[access.data()].bytes;
        const auto iteration = tasks.iteration[slice.task];
        // R reads NA as a missing value. In StarPU's files, the order of submission has the form of an id.
        output_.print("{0} {1} {2} WS {3} {4} NA NA NA {5} {5} {6} NA NA {7} NA NA\n", +kSetTask, time, worker,
                      values_[slice.name], bytes != 0 ? std::to_string(bytes) : "NA",
                      job_id(contents_, process, slice.task), flops ? fmt::format("{}", FixedPoint<9>{*flops}) : "NA",
                      iteration ? std::to_string(*iteration) : "NA");
    }

    void write_message(const Event& event) {
        const Delivery& message = contents_.messages[event.index];
        const bool sends = event.kind == Event::Kind::Send;
        output_.print("{} {} MPIL MPIroot {} {}mpict mpicom_{}", sends ? +kMessageStart : +kLinkEnd,
                      Milliseconds{event.time_ns}, message.bytes ? std::to_string(*message.bytes) : "NA",
                      prefix_of(event.process), event.index);
        sends ? output_.print(" {}\n", message.tag) : output_.write("\n");
    }

    void write_transfer(const Event& event) {
        const Transfer& transfer = *event.slice.transfer;
        const bool begins = event.kind == Event::Kind::Begin;
        output_.print("{0} {1} L {2}p {3} {2}mm{4} {2}com_{5}\n", begins ? +kTransferStart : +kLinkEnd,
                      Milliseconds{event.time_ns}, prefix_of(event.process), transfer.bytes,
                      begins ? transfer.from_node : transfer.to_node,
                      &transfer - contents_.processes[event.process].process.transfers.data());
    }

    const ExportContext& context_;
    Output& output_;
    const Contents& contents_ = context_.contents;
    const Counters counters_{contents_, &context_.open};
    Column<NameId, std::string> values_;
    std::vector<std::string> workers_{contents_.tracks.size()};  // for each track, its alias if it is shown
};

}  // namespace

void write_starpu_paje(const ExportContext& context, Output& output) { StarpuPajeWriter(context, output).write(); }

}  // namespace taskscope::exporting
