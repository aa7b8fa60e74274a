#include "present/export/otf2/writer.hpp"

#include <numeric>

#include "base/number.hpp"
#include "present/export/common/counters.hpp"
#include "present/export/common/wait_facts.hpp"
#include "present/export/otf2/archive.hpp"
#include "present/export/otf2/collectives.hpp"

namespace taskscope::exporting {
namespace {

constexpr OTF2_ParameterRef kDependsOn = 0;
constexpr OTF2_ParameterRef kEndsAfter = 1;

// Readers pair sends and receives by their order, for each pair of ranks, tag and communicator. A message that
// overtook another therefore goes on a further communicator.
class Channels {
public:
    explicit Channels(const BigVector<Delivery>& messages) {
        std::map<std::tuple<std::size_t, std::size_t, std::uint32_t>, std::vector<Ns>> last_receives_ns;
        for (const Delivery& message : messages) {
            std::vector<Ns>& latest_ns = last_receives_ns[{message.sender, message.receiver, tag_of(message)}];
            auto channel = std::lower_bound(latest_ns.begin(), latest_ns.end(), message.receive_ns, std::greater<>());
            if (channel == latest_ns.end()) channel = latest_ns.emplace(channel);
            *channel = message.receive_ns;
            of_message.push_back(static_cast<std::uint32_t>(channel - latest_ns.begin()));
            count = std::max(count, of_message.back() + 1);
        }
    }

    static std::uint32_t tag_of(const Delivery& message) { return static_cast<std::uint32_t>(message.tag); }

    BigVector<std::uint32_t> of_message;
    std::uint32_t count = 0;
};

// A location for each track, then one for each process's counters. A team for each process, then the channels, then the
// communicators of collectives.
class Otf2Writer {
public:
    Otf2Writer(const ExportContext& context, const std::filesystem::path& directory)
        : context_(context), archive_(directory, context.signature()) {}

    void write() {
        check(OTF2_GlobalDefWriter_WriteClockProperties(definitions_, 1'000'000'000, 0, contents_.end_ns,
                                                        OTF2_UNDEFINED_TIMESTAMP));
        define_regions();
        define_processes();
        define_metrics();
        auto track = contents_.tracks.begin();
        for (const ProcessContents& process : contents_.processes) {
            const Grouped<ThreadId, TaskId> created(process.process.threads.size(), [&](auto emit) {
                for (const Event& submission : submissions_of(contents_, process)) {
                    if (submission.track != nullptr) emit(submission.track->thread, submission.slice.task);
                }
            });
            for (; track != contents_.tracks.end() && track->process == process.index; ++track)
                write_track(*track,
                            track->kind == Track::Kind::Thread ? created[track->thread] : std::span<const TaskId>());
        }
        write_counters();
        define_teams();
        define_channels();
        archive_.finish();
    }

private:
    void check(OTF2_ErrorCode status) const { archive_.check(status); }
    OTF2_StringRef string(std::string_view text) { return archive_.string(text); }
    OTF2_CommRef channel_ref(std::uint32_t channel) const { return contents_.processes.size() + channel; }

    template <typename Define>
    void define_facts(std::span<const NamedValue> facts, Define define) {
        for (const auto& [name, value] : facts) {
            const auto* number = std::get_if<std::int64_t>(&value);
            number != nullptr ? define(name, OTF2_TYPE_INT64, {.int64 = *number})
                              : define(name, OTF2_TYPE_STRING, {.stringRef = string(to_text(value))});
        }
    }

    void add_attributes(std::span<const NamedValue> facts) {
        for (const auto& [name, value] : facts) archive_.add_attribute(name, value);
    }

    void define_regions() {
        constexpr std::array<OTF2_RegionRole, 4> kRoles{OTF2_REGION_ROLE_TASK, OTF2_REGION_ROLE_ARTIFICIAL,
                                                        OTF2_REGION_ROLE_FUNCTION, OTF2_REGION_ROLE_DATA_TRANSFER};
        for (const NameId id : contents_.names.ids()) {
            const SliceName& name = contents_.names[id];
            const std::size_t colon = name.source.rfind(':');
            const auto line = parse_number<std::uint32_t>(std::string_view(name.source).substr(colon + 1)).value_or(0);
            OTF2_Paradigm paradigm = name.kind == SliceKind::Task ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_NONE;
            if (name.kind == SliceKind::Region)
                paradigm = name.text.starts_with("MPI_") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER;
            check(OTF2_GlobalDefWriter_WriteRegion(
                definitions_, id.value, string(name.text), string(name.text), string(""),
                kRoles[static_cast<std::size_t>(name.kind)], paradigm, OTF2_REGION_FLAG_NONE,
                line != 0 ? string(name.source.substr(0, colon)) : OTF2_UNDEFINED_STRING, line, line));
        }
        check(OTF2_GlobalDefWriter_WriteParameter(definitions_, kDependsOn, string("depends on"),
                                                  OTF2_PARAMETER_TYPE_UINT64));
        check(OTF2_GlobalDefWriter_WriteParameter(definitions_, kEndsAfter, string("ends after"),
                                                  OTF2_PARAMETER_TYPE_UINT64));
    }

    void define_processes() {
        constexpr OTF2_SystemTreeNodeRef kMachine = 0;
        check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, kMachine, string("machine"), string("machine"),
                                                       OTF2_UNDEFINED_SYSTEM_TREE_NODE));
        std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
        for (const ProcessContents& process : contents_.processes) {
            const auto [host, added] = hosts.try_emplace(process.process.host, hosts.size() + 1);
            if (added) {
                check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, host->second, string(host->first),
                                                               string("node"), kMachine));
            }
            check(OTF2_GlobalDefWriter_WriteLocationGroup(definitions_, process.index, string(process.name),
                                                          OTF2_LOCATION_GROUP_TYPE_PROCESS, host->second,
                                                          OTF2_UNDEFINED_LOCATION_GROUP));
            const auto define = [&](std::string_view name, OTF2_Type type, OTF2_AttributeValue value) {
                check(OTF2_GlobalDefWriter_WriteLocationGroupProperty(definitions_, process.index, string(name), type,
                                                                      value));
            };
            define("command", OTF2_TYPE_STRING, {.stringRef = string(process.process.command)});
            if (const auto rank = process.process.rank) define("rank", OTF2_TYPE_INT64, {.int64 = *rank});
            define_facts(waits_.of(process), define);
        }
    }

    void define_metrics() {
        for (OTF2_MetricRef metric = 0; metric < counters_.all().size(); ++metric) {
            check(OTF2_GlobalDefWriter_WriteMetricMember(definitions_, metric, string(counters_.full_name(metric)),
                                                         string(""), OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_NEXT,
                                                         OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, string("")));
            check(OTF2_GlobalDefWriter_WriteMetricClass(definitions_, metric, 1, &metric, OTF2_METRIC_ASYNCHRONOUS,
                                                        OTF2_RECORDER_KIND_ABSTRACT));
        }
    }

    OTF2_GroupRef define_group(OTF2_GroupType type, OTF2_Paradigm paradigm, const std::vector<std::uint64_t>& members) {
        check(OTF2_GlobalDefWriter_WriteGroup(definitions_, groups_, string(""), type, paradigm, OTF2_GROUP_FLAG_NONE,
                                              members.size(), members.data()));
        return groups_++;
    }

    void define_communicator(OTF2_CommRef reference, const std::string& name, OTF2_GroupRef group) {
        check(OTF2_GlobalDefWriter_WriteComm(definitions_, reference, string(name), group, OTF2_UNDEFINED_COMM,
                                             OTF2_COMM_FLAG_NONE));
    }

    static std::vector<std::uint64_t> counting(std::uint64_t first, std::size_t count) {
        std::vector<std::uint64_t> numbers(count);
        std::iota(numbers.begin(), numbers.end(), first);
        return numbers;
    }

    void define_teams() {
        std::vector<std::uint64_t> threads;
        for (const ProcessContents& process : contents_.processes)
            threads.insert(threads.end(), process.track_of_thread.begin(), process.track_of_thread.end());
        define_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, threads);
        std::uint64_t first = 0;
        for (const ProcessContents& process : contents_.processes) {
            const std::size_t count = process.track_of_thread.size();
            define_communicator(process.index, "threads of " + process.name,
                                define_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP, counting(first, count)));
            first += count;
        }
    }

    void define_channels() {
        if (!contents_.processes.front().message_track) return;
        std::vector<std::uint64_t> ranks;
        for (const ProcessContents& process : contents_.processes) ranks.push_back(process.message_track.value());
        define_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, ranks);
        const OTF2_GroupRef all =
            define_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, counting(0, ranks.size()));
        for (std::uint32_t channel = 0; channel < channels_.count; ++channel)
            define_communicator(channel_ref(channel),
                                channel == 0 ? "messages" : fmt::format("messages {}", channel + 1), all);
        for (const auto& [id, communicator] : communicators_.all()) {
            define_communicator(channel_ref(channels_.count + communicator.index),
                                fmt::format("communicator {}", communicator.index),
                                define_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, communicator.processes));
        }
    }

    void close_location(OTF2_LocationRef location, const std::string& name, OTF2_LocationType type,
                        std::size_t process) {
        const std::uint64_t count = archive_.close_location(events_, location);
        check(OTF2_GlobalDefWriter_WriteLocation(definitions_, location, string(name), type, count, process));
    }

    void define_properties(const Track& track) {
        const auto define = [&](std::string_view name, OTF2_Type type, OTF2_AttributeValue value) {
            check(OTF2_GlobalDefWriter_WriteLocationProperty(definitions_, track.index, string(name), type, value));
        };
        if (track.kind == Track::Kind::Regions) define("regions of", OTF2_TYPE_UINT64, {.uint64 = track.index - 1});
        define_facts(waits_.of(track), define);
        if (track.worker == nullptr) return;
        define("worker kind", OTF2_TYPE_STRING, {.stringRef = string(track.worker->kind)});
        define("worker id", OTF2_TYPE_UINT64, {.uint64 = track.worker->id});
        define("memory node", OTF2_TYPE_UINT64, {.uint64 = track.worker->memory_node});
    }

    void write_track(const Track& track, std::span<const TaskId> created) {
        events_ = archive_.open_location(track.index);
        const ProcessContents& process = contents_.processes[track.process];
        const bool in_team = track.kind == Track::Kind::Thread && process.numbers.size() > 0;
        if (in_team) check(OTF2_EvtWriter_ThreadTeamBegin(events_, nullptr, process.offset_ns, process.index));
        const auto create_until = [&](Ns time_ns) {
            for (; !created.empty() && process.submit_ns(created.front()) <= time_ns; created = created.subspan(1)) {
                check(OTF2_EvtWriter_ThreadTaskCreate(events_, nullptr, process.submit_ns(created.front()).value(),
                                                      process.index, track.thread.value,
                                                      process.numbers.number_of(created.front())));
            }
        };
        std::vector<Events> sources;
        sources.push_back(events_of(contents_, track));
        if (track.kind == Track::Kind::Messages) sources.push_back(collectives_of(contents_, process));
        for (const Event& event : in_order(std::move(sources))) {
            create_until(event.time_ns);
            switch (event.kind) {
                case Event::Kind::Send:
                case Event::Kind::Receive: write_message(event); break;
                case Event::Kind::EnterCollective:
                case Event::Kind::LeaveCollective: write_collective(process, event); break;
                default: write_slice_edge(process, event);
            }
        }
        create_until(kNever);
        const Ns end_ns = process.offset_ns + process.process.duration_ns;
        if (in_team) check(OTF2_EvtWriter_ThreadTeamEnd(events_, nullptr, end_ns, process.index));
        close_location(track.index, track.name, OTF2_LOCATION_TYPE_CPU_THREAD, track.process);
        define_properties(track);
    }

    void write_slice_edge(const ProcessContents& process, const Event& event) {
        const Slice& slice = event.slice;
        if (event.kind == Event::Kind::Begin) add_attributes(waits_.of(process, slice));
        if (slice.kind == SliceKind::Task)
            return event.kind == Event::Kind::Begin ? enter_task(process, event) : leave_task(process, event);
        if (event.kind == Event::Kind::End)
            return check(OTF2_EvtWriter_Leave(events_, nullptr, event.time_ns, slice.name.value));
        if (const Transfer* transfer = slice.transfer) {
            archive_.add_attribute("bytes", transfer->bytes);
            archive_.add_attribute("from", std::uint64_t{transfer->from_node});
            archive_.add_attribute("to", std::uint64_t{transfer->to_node});
        }
        check(OTF2_EvtWriter_Enter(events_, archive_.attributes(), event.time_ns, slice.name.value));
    }

    // OTF2 knows a task by the thread that created it and a number, which is 0 for that thread's own code.
    static std::uint32_t creator_of(const Process& process, TaskId task) {
        const StrandId creator = process.tasks.creator[task];
        return creator ? process.thread_of(creator).value : 0;
    }

    void enter_task(const ProcessContents& process, const Event& event) {
        const TaskId task = event.slice.task;
        check(OTF2_EvtWriter_ThreadTaskSwitch(events_, nullptr, event.time_ns, process.index,
                                              creator_of(process.process, task), process.numbers.number_of(task)));
        archive_.add_attribute("task", process.id_of(task));
        if (event.slice.starts_task) {
            add_attributes(facts_.attributes(process, task));
            for (const auto& [name, value] : facts_.fields(process, task))
                archive_.add_attribute(fmt::format("field {}", name), value);
        }
        check(OTF2_EvtWriter_Enter(events_, archive_.attributes(), event.time_ns, event.slice.name.value));
        if (!event.slice.starts_task) return;
        for (const Predecessor& predecessor : facts_.predecessors(process, task)) {
            check(OTF2_EvtWriter_ParameterUnsignedInt(events_, nullptr, event.time_ns,
                                                      predecessor.of_end ? kEndsAfter : kDependsOn, predecessor.id()));
        }
    }

    void leave_task(const ProcessContents& process, const Event& event) {
        const TaskId task = event.slice.task;
        check(OTF2_EvtWriter_Leave(events_, nullptr, event.time_ns, event.slice.name.value));
        if (event.slice.ends_task) {
            check(OTF2_EvtWriter_ThreadTaskComplete(events_, nullptr, event.time_ns, process.index,
                                                    creator_of(process.process, task),
                                                    process.numbers.number_of(task)));
        }
        check(OTF2_EvtWriter_ThreadTaskSwitch(events_, nullptr, event.time_ns, process.index, event.track->thread.value,
                                              0));
    }

    void write_message(const Event& event) {
        const Delivery& message = contents_.messages[event.index];
        const bool sends = event.kind == Event::Kind::Send;
        if (const std::span<const NamedValue> facts = waits_.of_message(event.index, !sends); !facts.empty()) {
            add_attributes(facts);
            archive_.add_attribute("message", std::uint64_t{event.index + 1});
        }
        check((sends ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            events_, archive_.attributes(), event.time_ns, sends ? message.receiver : message.sender,
            channel_ref(channels_.of_message[event.index]), Channels::tag_of(message), message.bytes.value_or(0)));
    }

    // The bytes of a collective are not recorded.
    void write_collective(const ProcessContents& process, const Event& event) {
        const Collective& collective = process.process.communication.collectives[event.index];
        const auto [operation, blocks] = operation_of(process.process.labels[collective.name].name);
        if (event.kind == Event::Kind::EnterCollective) {
            return check(
                blocks ? OTF2_EvtWriter_MpiCollectiveBegin(events_, nullptr, event.time_ns)
                       : OTF2_EvtWriter_NonBlockingCollectiveRequest(events_, nullptr, event.time_ns, event.index));
        }
        add_attributes(waits_.of(process, collective));
        const OTF2_CommRef communicator =
            channel_ref(channels_.count + communicators_.all().at(collective.communicator).index);
        const std::uint32_t root = communicators_.root_of(collective);
        check(blocks ? OTF2_EvtWriter_MpiCollectiveEnd(events_, archive_.attributes(), event.time_ns, operation,
                                                       communicator, root, 0, 0)
                     : OTF2_EvtWriter_NonBlockingCollectiveComplete(events_, archive_.attributes(), event.time_ns,
                                                                    operation, communicator, root, 0, 0, event.index));
    }

    void write_counters() {
        constexpr OTF2_Type kType = OTF2_TYPE_DOUBLE;
        OTF2_LocationRef location = contents_.tracks.size();
        for (const ProcessContents& process : contents_.processes) {
            // Readers refuse a process without a location.
            events_ = process.track_of_thread.empty() ? archive_.open_location(location) : nullptr;
            for (const Event& sample : counters_.samples_of(process)) {
                if (events_ == nullptr) events_ = archive_.open_location(location);
                const OTF2_MetricValue value{.floating_point = sample.value};
                check(OTF2_EvtWriter_Metric(events_, nullptr, sample.time_ns, sample.index, 1, &kType, &value));
            }
            if (events_ != nullptr) close_location(location++, "counters", OTF2_LOCATION_TYPE_METRIC, process.index);
        }
    }

    const ExportContext& context_;
    Archive archive_;
    OTF2_GlobalDefWriter* definitions_ = archive_.definitions();
    OTF2_EvtWriter* events_ = nullptr;
    const Contents& contents_ = context_.contents;
    const Counters counters_{contents_, &context_.open};
    const Channels channels_{contents_.messages};
    const Communicators communicators_{contents_};
    TaskFacts facts_{contents_, context_.options.edges};
    WaitFacts waits_{contents_};
    OTF2_GroupRef groups_ = 0;
};

}  // namespace

bool can_write_otf2() { return true; }

void write_otf2(const ExportContext& context, const std::filesystem::path& directory) {
    Otf2Writer(context, directory).write();
}

}  // namespace taskscope::exporting
