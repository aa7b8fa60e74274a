#include "present/export/paje/writer.hpp"

#include <set>

#include "present/export/common/counters.hpp"
#include "present/export/common/paje_syntax.hpp"
#include "present/export/common/task_facts.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope::exporting {
namespace {

enum Line : int {
    kContainerType,
    kStateType,
    kVariableType,
    kLinkType,
    kValue,
    kCreateProcess,
    kCreateThread,
    kCreateRegions,
    kCreateMemory,
    kDestroy,
    kPush,
    kPushTask,
    kPushTaskAgain,
    kPop,
    kSetVariable,
    kStartLink,
    kEndLink
};

constexpr std::string_view kCreateFields = "Time Alias Type Container Name";
constexpr std::string_view kStateFields = "Time Container Type Value";
constexpr PajeDefinition kDefinitions[] = {
    {kContainerType, "DefineContainerType", "Alias Type Name"},
    {kStateType, "DefineStateType", "Alias Type Name"},
    {kVariableType, "DefineVariableType", "Alias Type Name Color"},
    {kLinkType, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name"},
    {kValue, "DefineEntityValue", "Alias Type Name Color"},
    {kCreateProcess, "CreateContainer", kCreateFields, "Rank Host Command"},
    {kCreateThread, "CreateContainer", kCreateFields, "WorkerKind WorkerId MemoryNode"},
    {kCreateRegions, "CreateContainer", kCreateFields, "Thread"},
    {kCreateMemory, "CreateContainer", kCreateFields},
    {kDestroy, "DestroyContainer", "Time Name Type"},
    {kPush, "PushState", kStateFields},
    {kPushTask, "PushState", kStateFields,
     "JobId Kernel SubmitTime ReadyTime Priority Iteration Sequence Flops DependsOn EndsAfter Fields"},
    {kPushTaskAgain, "PushState", kStateFields, "JobId Kernel"},
    {kPop, "PopState", "Time Container Type"},
    {kSetVariable, "SetVariable", kStateFields},
    {kStartLink, "StartLink", "Time Container Type Value StartContainer Key", "Size Tag"},
    {kEndLink, "EndLink", "Time Container Type Value EndContainer Key"},
};

// Aliases start with an underscore, since readers look names and aliases up alike.
constexpr std::array<std::string_view, 3> kStateTypes{"_task", "_activity", "_region"};

// Readers refuse two things of one name under one parent.
class DistinctNames {
public:
    std::string operator()(std::string_view name) {
        std::string result = paje_string(name);
        for (std::size_t& uses = uses_[result]; !taken_.insert(result).second;)
            result = paje_string(fmt::format("{} #{}", name, ++uses + 1));
        return result;
    }

private:
    std::set<std::string> taken_;
    std::map<std::string, std::size_t> uses_;
};

class PajeWriter {
public:
    PajeWriter(const ExportContext& context, Output& output) : context_(context), output_(output) {}

    void write() {
        output_.print("# {} Times are in milliseconds.\n", context_.signature());
        write_paje_definitions(kDefinitions, output_);
        write_types();
        write_values();
        create_containers();
        for (const Event& event : all_events(contents_, counters_.samples())) write_event(event);
        std::reverse(containers_.begin(), containers_.end());
        for (const std::string& container : containers_)
            output_.print("{} {} {}\n", +kDestroy, Milliseconds{contents_.end_ns}, container);
    }

private:
    void write_types() {
        output_.print(
            "{0} _process 0 Process\n{0} _thread _process Thread\n{0} _regions _process Regions\n"
            "{0} _memory _process Memory\n"
            "{1} _task _thread Task\n{1} _activity _thread Activity\n{1} _region _regions Region\n"
            "{2} _message 0 _process _process Message\n{2} _transfer _process _memory _memory Transfer\n",
            +kContainerType, +kStateType, +kLinkType);
        DistinctNames distinct;
        for (const char* type :
             {"Process", "Thread", "Regions", "Memory", "Task", "Activity", "Region", "Message", "Transfer"})
            distinct(type);
        std::map<std::pair<std::string, bool>, std::size_t> types;
        for (const Counters::Counter& counter : counters_.all()) {
            const auto [type, added] = types.try_emplace({counter.name, counter.worker != nullptr}, types.size());
            variables_.push_back(counter.worker != nullptr
                                     ? fmt::format("_t{} _v{}", counter.worker->index, type->second)
                                     : fmt::format("_p{} _v{}", counter.process, type->second));
            if (!added) continue;
            output_.print("{} _v{} {} {} {}\n", +kVariableType, type->second,
                          counter.worker != nullptr ? "_thread" : "_process", distinct(counter.name),
                          paje_colour(safe_colour(type->second)));
        }
    }

    // Null when tasks are shown by kernel.
    const TaskAttribute* grouping(const Process& process) const {
        if (context_.options.colour_by == Mode::Kernel) return nullptr;
        return context_.options.colour_by == Mode::Sequence ? &process.tasks.sequence : &process.tasks.iteration;
    }

    static std::string group_alias(std::optional<std::int64_t> group) {
        return group ? fmt::format("_g{}", *group) : "_g";
    }

    void write_values() {
        std::array<DistinctNames, kStateTypes.size()> distinct;
        const bool by_kernel = context_.options.colour_by == Mode::Kernel;
        for (const NameId id : contents_.names.ids()) {
            const SliceName& name = contents_.names[id];
            quoted_names_.push_back(paje_string(name.text));
            if (name.kind == SliceKind::Transfer || (name.kind == SliceKind::Task && !by_kernel)) continue;
            const auto type = static_cast<std::size_t>(name.kind);
            output_.print("{} _s{} {} {} {}\n", +kValue, id.value, kStateTypes[type], distinct[type](name.text),
                          paje_colour(context_.colour_of(id)));
        }
        output_.print("{0} _m _message message {1}\n{0} _c _transfer transfer {2}\n", +kValue,
                      paje_colour(colour_of(Cause::Communication)), paje_colour(colour_of(Cause::Transfer)));
        if (!by_kernel) write_group_values();
    }

    void write_group_values() {
        const Mode mode = context_.options.colour_by;
        const std::string_view noun = name_of(mode);
        std::set<std::optional<std::int64_t>> groups;
        for (const ProcessContents& process : contents_.processes) {
            for (const TaskId task : process.tasks()) groups.insert((*grouping(process.process))[task]);
        }
        for (const std::optional<std::int64_t>& group : groups) {
            const Category category = mode == Mode::Sequence ? context_.legend.category_of_sequence(group)
                                                             : Legend::category_of_iteration(group);
            const std::string& colour = context_.legend.of(mode)[category - kFirstClass].colour;
            output_.print("{} {} _task \"{}\" {}\n", +kValue, group_alias(group),
                          group ? fmt::format("{} {}", noun, *group) : fmt::format("no {}", noun), paje_colour(colour));
        }
    }

    // The line is left open for the fields of our own.
    void create(Line line, const std::string& alias, std::string_view type, std::string_view parent,
                const std::string& name) {
        output_.print("{} 0 {} {} {} {}", +line, alias, type, parent, name);
        containers_.push_back(fmt::format("{} {}", alias, type));
    }

    void create_containers() {
        DistinctNames process_names;
        auto track = contents_.tracks.begin();
        for (const ProcessContents& process : contents_.processes) {
            const Process& facts = process.process;
            const std::string alias = fmt::format("_p{}", process.index);
            create(kCreateProcess, alias, "_process", "0", process_names(process.name));
            write_number(facts.rank);
            output_.print(" {} {}\n", paje_string(facts.host), paje_string(facts.command));
            DistinctNames distinct;
            for (; track != contents_.tracks.end() && track->process == process.index; ++track) {
                if (track->thread) create_track(*track, alias, distinct(track->name));
            }
            std::set<std::uint32_t> nodes;
            for (const Transfer& transfer : facts.transfers) nodes.insert({transfer.from_node, transfer.to_node});
            for (const std::uint32_t node : nodes) {
                create(kCreateMemory, fmt::format("{}m{}", alias, node), "_memory", alias,
                       distinct(process.memory_name(node)));
                output_.write("\n");
            }
        }
    }

    void create_track(const Track& track, const std::string& parent, const std::string& name) {
        const std::string alias = fmt::format("_t{}", track.index);
        if (track.kind == Track::Kind::Regions) {
            create(kCreateRegions, alias, "_regions", parent, name);
            return output_.print(" _t{}\n", track.index - 1);
        }
        create(kCreateThread, alias, "_thread", parent, name);
        if (track.worker == nullptr) return output_.write(" - - -\n");
        output_.print(" {} {} {}\n", paje_string(track.worker->kind), track.worker->id, track.worker->memory_node);
    }

    template <typename Number>
    void write_number(const std::optional<Number>& number) {
        number ? output_.print(" {}", *number) : output_.write(" -");
    }

    void write_event(const Event& event) {
        const Milliseconds time{event.time_ns};
        if (event.kind == Event::Kind::Sample)
            return output_.print("{} {} {} {}\n", +kSetVariable, time, variables_[event.index], event.value);
        if (event.track->kind == Track::Kind::Messages) return write_message(event);
        if (event.track->kind == Track::Kind::Transfers) return write_transfer(event);
        const Slice& slice = event.slice;
        const std::string_view type = kStateTypes[static_cast<std::size_t>(slice.kind)];
        if (event.kind == Event::Kind::End)
            return output_.print("{} {} _t{} {}\n", +kPop, time, event.track->index, type);
        if (slice.kind == SliceKind::Task) return write_task(event);
        output_.print("{} {} _t{} {} _s{}\n", +kPush, time, event.track->index, type, slice.name.value);
    }

    void write_task(const Event& event) {
        const Slice& slice = event.slice;
        const ProcessContents& process = contents_.processes[event.process];
        const TaskTable& tasks = process.process.tasks;
        const TaskAttribute* groups = grouping(process.process);
        output_.print("{} {} _t{} _task ", slice.starts_task ? +kPushTask : +kPushTaskAgain,
                      Milliseconds{event.time_ns}, event.track->index);
        groups != nullptr ? output_.write(group_alias((*groups)[slice.task])) : output_.print("_s{}", slice.name.value);
        output_.print(" {} {}", process.id_of(slice.task), quoted_names_[slice.name]);
        if (!slice.starts_task) return output_.write("\n");
        for (const std::optional<Ns> time_ns : {process.submit_ns(slice.task), process.ready_ns(slice.task)})
            write_number(time_ns ? std::optional(Milliseconds{*time_ns}) : std::nullopt);
        for (const TaskAttributeName& attribute : kAttributes) write_number((tasks.*attribute.column)[slice.task]);
        const std::span<const Predecessor> predecessors = facts_.predecessors(process, slice.task);
        for (const bool of_end : {false, true}) {
            bool any = false;
            for (const Predecessor& predecessor : predecessors) {
                if (predecessor.of_end == of_end)
                    output_.print("{}{}", std::exchange(any, true) ? " " : " \"", predecessor.id());
            }
            output_.write(any ? "\"" : " -");
        }
        output_.print(" {}\n", paje_string(facts_.fields_as_text(process, slice.task)));
    }

    void write_message(const Event& event) {
        const bool sends = event.kind == Event::Kind::Send;
        output_.print("{} {} 0 _message _m _p{} m{}", sends ? +kStartLink : +kEndLink, Milliseconds{event.time_ns},
                      event.process, event.index);
        if (sends) {
            write_number(contents_.messages[event.index].bytes);
            output_.print(" {}", contents_.messages[event.index].tag);
        }
        output_.write("\n");
    }

    void write_transfer(const Event& event) {
        const Transfer& transfer = *event.slice.transfer;
        const bool begins = event.kind == Event::Kind::Begin;
        output_.print("{0} {1} _p{2} _transfer _c _p{2}m{3} c{2}_{4}", begins ? +kStartLink : +kEndLink,
                      Milliseconds{event.time_ns}, event.process, begins ? transfer.from_node : transfer.to_node,
                      &transfer - contents_.processes[event.process].process.transfers.data());
        begins ? output_.print(" {} -\n", transfer.bytes) : output_.write("\n");
    }

    const ExportContext& context_;
    Output& output_;
    const Contents& contents_ = context_.contents;
    const Counters counters_{contents_, &context_.open};
    TaskFacts facts_{contents_, context_.options.edges};
    Column<NameId, std::string> quoted_names_;
    std::vector<std::string> variables_;   // for each counter, its container and type
    std::vector<std::string> containers_;  // alias and type, parents first
};

}  // namespace

void write_paje(const ExportContext& context, Output& output) { PajeWriter(context, output).write(); }

}  // namespace taskscope::exporting
