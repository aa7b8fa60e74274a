#include "present/export/perfetto/writer.hpp"

#include <protozero/pbf_builder.hpp>

#include "base/text.hpp"
#include "present/export/common/counters.hpp"
#include "present/export/common/wait_facts.hpp"
#include "trace/import/perfetto/schema.hpp"

namespace taskscope::exporting {
namespace {

namespace schema = perfetto_schema;

template <typename Message>
using Builder = protozero::pbf_builder<Message>;
using EventBuilder = Builder<schema::TrackEvent>;
using GlobalTaskId = Id<struct GlobalTaskTag>;

// An edge is known by its two tasks. Those count from 1, which leaves the small numbers to messages.
std::uint64_t flow_id(std::uint64_t predecessor, std::uint64_t successor) { return predecessor << 32 | successor; }

// A flow must start before it ends.
bool is_flow(const Predecessor& predecessor, const ProcessContents& contents, TaskId task) {
    const Process& other = predecessor.process->process;
    return !predecessor.of_end &&
           predecessor.process->on_axis(other.strands.begin_ns[other.tasks.last_strand[predecessor.task]]) <
               contents.on_axis(contents.process.begin_ns(task));
}

class PerfettoWriter {
public:
    PerfettoWriter(const ExportContext& context, Output& output) : context_(context), output_(output) {}

    void write() {
        write_packet(schema::kStateCleared, [&](auto& packet) {
            Builder<schema::TrackDescriptor> track(packet, schema::Packet::TrackDescriptor);
            track.add_uint64(schema::TrackDescriptor::Uuid, counter_uuid(counters_.all().size()));
            track.add_string(schema::TrackDescriptor::Name, context_.signature());
        });
        for (const ProcessContents& process : contents_.processes) describe(process);
        for (const Track& track : contents_.tracks) describe(track);
        for (std::size_t counter = 0; counter < counters_.all().size(); ++counter) describe_counter(counter);
        for (const SliceName& name : contents_.names) {
            slice_names_.push_back({intern(schema::InternedData::EventNames, name.text),
                                    intern(schema::InternedData::Categories, name_of(name.kind))});
        }
        find_successors();
        std::vector<Events> others = counters_.samples();
        for (const ProcessContents& process : contents_.processes) {
            if (process.keeps_waits) others.push_back(collectives_of(contents_, process));
        }
        for (const Event& event : all_events(contents_, std::move(others))) {
            const ProcessContents& process = contents_.processes[event.process];
            if (event.kind == Event::Kind::LeaveCollective) {
                write_facts(track_uuid(event.track->index), event.time_ns, "collective",
                            waits_.of(process, process.process.communication.collectives[event.index]));
            } else if (event.kind != Event::Kind::EnterCollective) {
                write_event(event);
            }
        }
    }

private:
    struct Heading {
        std::uint64_t name;
        std::uint64_t category;
    };

    static std::uint64_t process_uuid(std::size_t process) { return process + 1; }
    std::uint64_t track_uuid(std::size_t track) const { return process_uuid(contents_.processes.size()) + track; }
    std::uint64_t counter_uuid(std::size_t counter) const { return track_uuid(contents_.tracks.size()) + counter; }

    template <typename Fill>
    void write_packet(std::uint32_t flags, Fill fill) {
        std::string& bytes = packets_[depth_++];
        bytes.clear();
        {
            Builder<schema::Trace> trace(bytes);
            Builder<schema::Packet> packet(trace, schema::Trace::Packet);
            packet.add_uint32(schema::Packet::SequenceId, 1);
            if (flags != 0) packet.add_uint32(schema::Packet::SequenceFlags, flags);
            fill(packet);
        }
        output_.write(bytes);
        --depth_;
    }

    // A new string gets a packet of its own, which goes out before the one that is being filled.
    std::uint64_t intern(schema::InternedData table, std::string_view text) {
        auto& known = interned_[static_cast<std::size_t>(table) - 1];
        if (const auto found = known.find(text); found != known.end()) return found->second;
        const std::uint64_t id = known.size() + 1;
        known.emplace(text, id);
        write_packet(schema::kNeedsState, [&](auto& packet) {
            Builder<schema::InternedData> data(packet, schema::Packet::InternedData);
            Builder<schema::InternedString> entry(data, table);
            entry.add_uint64(schema::InternedString::Id, id);
            entry.add_string(schema::InternedString::Text, valid_utf8(text));
        });
        return id;
    }

    template <typename Fill>
    void write_descriptor(std::uint64_t uuid, Fill fill) {
        write_packet(0, [&](auto& packet) {
            Builder<schema::TrackDescriptor> track(packet, schema::Packet::TrackDescriptor);
            track.add_uint64(schema::TrackDescriptor::Uuid, uuid);
            fill(track);
        });
    }

    // An instant is a message's end, so other facts get a slice of no length.
    void write_facts(std::uint64_t track, Ns time_ns, std::string_view category, std::span<const NamedValue> facts) {
        for (const schema::EventType type : {schema::kSliceBegin, schema::kSliceEnd}) {
            write_packet(schema::kNeedsState, [&](auto& packet) {
                packet.add_uint64(schema::Packet::Timestamp, static_cast<std::uint64_t>(time_ns));
                EventBuilder fields(packet, schema::Packet::TrackEvent);
                fields.add_uint64(schema::TrackEvent::TrackUuid, track);
                if (type == schema::kSliceEnd) return fields.add_enum(schema::TrackEvent::Type, type);
                head(fields, type,
                     {intern(schema::InternedData::EventNames, category),
                      intern(schema::InternedData::Categories, category)});
                annotate(fields, facts);
            });
        }
    }

    void describe(const ProcessContents& process) {
        write_descriptor(process_uuid(process.index), [&](auto& track) {
            Builder<schema::ProcessDescriptor> own(track, schema::TrackDescriptor::Process);
            own.add_int32(schema::ProcessDescriptor::Pid, static_cast<std::int32_t>(process_uuid(process.index)));
            own.add_string(schema::ProcessDescriptor::CommandLine, valid_utf8(process.process.command));
            own.add_string(schema::ProcessDescriptor::Name, process.name);
        });
        const std::span<const NamedValue> waits = waits_.of(process);
        std::vector<NamedValue> facts(waits.begin(), waits.end());
        facts.push_back({"host", std::string_view(process.process.host)});
        facts.push_back({"command", std::string_view(process.process.command)});
        if (const auto rank = process.process.rank) facts.push_back({"rank", std::int64_t{*rank}});
        write_facts(process_uuid(process.index), 0, "about", facts);
    }

    // Thread ids follow the process ids: a thread with a process's id would be taken for its main thread.
    void describe(const Track& of) {
        write_descriptor(track_uuid(of.index), [&](auto& track) {
            Builder<schema::ThreadDescriptor> own(track, schema::TrackDescriptor::Thread);
            own.add_int32(schema::ThreadDescriptor::Pid, static_cast<std::int32_t>(process_uuid(of.process)));
            own.add_int32(schema::ThreadDescriptor::Tid, static_cast<std::int32_t>(track_uuid(of.index)));
            own.add_string(schema::ThreadDescriptor::Name, valid_utf8(of.name));
        });
        const std::span<const NamedValue> waits = waits_.of(of);
        std::vector<NamedValue> facts(waits.begin(), waits.end());
        if (const Worker* worker = of.worker) {
            facts.push_back({"worker_kind", std::string_view(worker->kind)});
            facts.push_back({"worker_id", std::uint64_t{worker->id}});
            facts.push_back({"memory_node", std::uint64_t{worker->memory_node}});
        }
        if (of.kind == Track::Kind::Regions) facts.push_back({"regions_of", track_uuid(of.index - 1)});
        if (!facts.empty()) write_facts(track_uuid(of.index), 0, "about", facts);
    }

    void describe_counter(std::size_t counter) {
        write_descriptor(counter_uuid(counter), [&](auto& track) {
            track.add_uint64(schema::TrackDescriptor::ParentUuid, process_uuid(counters_.all()[counter].process));
            track.add_string(schema::TrackDescriptor::Name, valid_utf8(counters_.full_name(counter)));
            track.add_message(schema::TrackDescriptor::Counter, "", 0);
        });
    }

    void find_successors() {
        successors_ = {contents_.last_task_id + 1, [&](auto emit) {
                           for (const ProcessContents& process : contents_.processes) {
                               for (const TaskId task : process.tasks()) {
                                   for (const Predecessor& predecessor : facts_.predecessors(process, task)) {
                                       if (is_flow(predecessor, process, task))
                                           emit(GlobalTaskId(predecessor.id()), GlobalTaskId(process.id_of(task)));
                                   }
                               }
                           }
                       }};
    }

    void annotate(EventBuilder& event, std::string_view name, const FieldValue& value) {
        const std::uint64_t name_id = intern(schema::InternedData::AnnotationNames, name);
        Builder<schema::Annotation> annotation(event, schema::TrackEvent::Annotations);
        annotation.add_uint64(schema::Annotation::NameId, name_id);
        switch (static_cast<FieldType>(value.index())) {
            case FieldType::Signed:
                return annotation.add_int64(schema::Annotation::Signed, std::get<std::int64_t>(value));
            case FieldType::Unsigned:
                return annotation.add_uint64(schema::Annotation::Unsigned, std::get<std::uint64_t>(value));
            case FieldType::Real: return annotation.add_double(schema::Annotation::Real, std::get<double>(value));
            case FieldType::Text:
                return annotation.add_string(schema::Annotation::Text, valid_utf8(std::get<std::string_view>(value)));
        }
    }

    void annotate(EventBuilder& event, std::span<const NamedValue> facts) {
        for (const auto& [name, value] : facts) annotate(event, name, value);
    }

    static void head(EventBuilder& fields, schema::EventType type, const Heading& heading) {
        fields.add_enum(schema::TrackEvent::Type, type);
        fields.add_uint64(schema::TrackEvent::NameId, heading.name);
        fields.add_uint64(schema::TrackEvent::CategoryIds, heading.category);
    }

    void write_event(const Event& event) {
        const bool names_something = event.kind != Event::Kind::End && event.kind != Event::Kind::Sample;
        write_packet(names_something ? schema::kNeedsState : 0, [&](auto& packet) {
            packet.add_uint64(schema::Packet::Timestamp, static_cast<std::uint64_t>(event.time_ns));
            EventBuilder fields(packet, schema::Packet::TrackEvent);
            fields.add_uint64(schema::TrackEvent::TrackUuid,
                              event.track != nullptr ? track_uuid(event.track->index) : counter_uuid(event.index));
            switch (event.kind) {
                case Event::Kind::Begin: return fill_begin(fields, event);
                case Event::Kind::End: return fields.add_enum(schema::TrackEvent::Type, schema::kSliceEnd);
                case Event::Kind::Sample: return fill_sample(fields, event.value);
                default: return fill_message(fields, event);
            }
        });
    }

    static void fill_sample(EventBuilder& fields, double value) {
        fields.add_enum(schema::TrackEvent::Type, schema::kCounter);
        if (value == std::trunc(value) && value >= 0 && value < 1e15)
            return fields.add_int64(schema::TrackEvent::CounterValue, static_cast<std::int64_t>(value));
        fields.add_double(schema::TrackEvent::RealCounterValue, value);
    }

    void fill_begin(EventBuilder& fields, const Event& event) {
        const Slice& slice = event.slice;
        head(fields, schema::kSliceBegin, slice_names_[slice.name]);
        if (const Transfer* transfer = slice.transfer) {
            annotate(fields, "bytes", transfer->bytes);
            annotate(fields, "from", std::uint64_t{transfer->from_node});
            annotate(fields, "to", std::uint64_t{transfer->to_node});
        }
        const ProcessContents& process = contents_.processes[event.process];
        annotate(fields, waits_.of(process, slice));
        if (slice.kind != SliceKind::Task) return;
        const std::uint64_t id = process.id_of(slice.task);
        annotate(fields, "task", id);
        if (slice.ends_task) {
            for (const GlobalTaskId successor : successors_[GlobalTaskId(id)])
                fields.add_fixed64(schema::TrackEvent::FlowIds, flow_id(id, successor.value));
        }
        if (!slice.starts_task) return;
        annotate(fields, facts_.attributes(process, slice.task));
        for (const auto& [name, value] : facts_.fields(process, slice.task))
            annotate(fields, fmt::format("field {}", name), value);
        for (const Predecessor& predecessor : facts_.predecessors(process, slice.task)) {
            if (is_flow(predecessor, process, slice.task)) {
                fields.add_fixed64(schema::TrackEvent::TerminatingFlowIds, flow_id(predecessor.id(), id));
            } else {
                backward_.add(predecessor);
            }
        }
        backward_.flush(
            [&](std::string_view name, const std::string& ids) { annotate(fields, name, std::string_view(ids)); });
    }

    void fill_message(EventBuilder& fields, const Event& event) {
        const Delivery& message = contents_.messages[event.index];
        const bool sends = event.kind == Event::Kind::Send;
        head(fields, schema::kInstant,
             {intern(schema::InternedData::EventNames, sends ? "send" : "receive"),
              intern(schema::InternedData::Categories, "message")});
        annotate(fields, "message", event.index + 1);
        if (message.send_ns < message.receive_ns)
            fields.add_fixed64(sends ? schema::TrackEvent::FlowIds : schema::TrackEvent::TerminatingFlowIds,
                               event.index + 1);
        annotate(fields, "peer", contents_.processes[sends ? message.receiver : message.sender].name);
        if (message.bytes) annotate(fields, "bytes", *message.bytes);
        annotate(fields, "tag", message.tag);
        annotate(fields, waits_.of_message(event.index, !sends));
    }

    const ExportContext& context_;
    Output& output_;
    const Contents& contents_ = context_.contents;
    const Counters counters_{contents_, &context_.open};
    TaskFacts facts_{contents_, context_.options.edges};
    WaitFacts waits_{contents_};
    BackwardEdges backward_;
    Grouped<GlobalTaskId, GlobalTaskId> successors_;
    Column<NameId, Heading> slice_names_;
    std::array<std::map<std::string, std::uint64_t, std::less<>>, 3> interned_;
    std::array<std::string, 2> packets_;  // one that is being filled, and one that interns a string for it
    std::size_t depth_ = 0;
};

}  // namespace

void write_perfetto(const ExportContext& context, Output& output) { PerfettoWriter(context, output).write(); }

}  // namespace taskscope::exporting
