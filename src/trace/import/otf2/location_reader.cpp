#include "trace/import/otf2/location_reader.hpp"

#include "trace/import/otf2/mpi_tracker.hpp"

namespace taskscope::import::otf2 {
namespace {

using Kind = RegionUse::Kind;

class LocationReader : public CallbackTarget {
public:
    LocationReader(Reading& reading, ProcessReading& process, std::string path, Lane& lane, std::string counter_prefix)
        : counts(reading.counts),
          mpi(reading.definitions, process.draft.description.rank, lane, process.collectives),
          reading_(reading),
          definitions_(reading.definitions),
          draft_(reading.draft),
          process_(process.draft),
          task_events_(process.task_events),
          path_(std::move(path)),
          lane_(lane),
          counter_prefix_(std::move(counter_prefix)) {}

    void move_to(OTF2_TimeStamp ticks, std::uint64_t position, OTF2_AttributeList* attributes) {
        position_ = position;
        attributes_ = attributes;
        const Ns time_ns = definitions_.time_ns(ticks);
        if (time_ns < now_ns)
            note(AnomalyKind::BackwardStep, "events whose time is before the previous; moved to that time");
        if (now_ns == kNoTime) first_ns_ = time_ns;
        now_ns = std::max(now_ns, time_ns);
        process_.see(now_ns);
    }

    void enter(OTF2_RegionRef region) {
        ++counts.enters;
        const RegionUse use = use_of(region);
        if (use.kind == Kind::TaskBody && !own()) return add_task_event(TaskEvent::Kind::EnterBody, {}, use.name);
        if (open_.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        Frame frame{use, now_ns, position_};
        if (use.kind == Kind::TaskBody) {
            frame.task = last_task_ = begin_own_task(use.name);
        } else if (use.kind == Kind::Transfer) {
            frame.row = process_.transfers.size();
            process_.transfers.push_back({{now_ns, now_ns},
                                          {},
                                          static_cast<std::uint32_t>(number_named("from")),
                                          static_cast<std::uint32_t>(number_named("to")),
                                          number_named("bytes")});
        } else if (use.kind != Kind::Activity) {
            frame.row = lane_.regions.size();
            lane_.regions.push_back({{now_ns, now_ns}, use.name});
        }
        if (use.kind == Kind::TaskWait) add_task_event(TaskEvent::Kind::BeginWait, {});
        if (is_mpi(use) && mpi_depth_++ == 0) mpi.enter_call(now_ns, use.name);
        open_.push_back(frame);
    }

    void leave(OTF2_RegionRef region) {
        ++counts.leaves;
        const RegionUse use = use_of(region);
        if (use.kind == Kind::TaskBody && !own()) return;
        // One name may have several ids.
        const auto match =
            std::find_if(open_.rbegin(), open_.rend(), [&](const Frame& f) { return f.use.name == use.name; });
        if (match == open_.rend()) return note(AnomalyKind::NeverBegun, "leaves that match no enter; ignored");
        for (auto above = match - open_.rbegin(); above > 0; --above)
            close_unended("regions that are never left; they end with the region around them");
        close();
    }

    OTF2_RegionRef region_of(OTF2_CallingContextRef context) const {
        const OTF2_RegionRef* region = find(definitions_.context_regions, context);
        return region != nullptr ? *region : OTF2_UNDEFINED_REGION;
    }

    void add_task_event(TaskEvent::Kind kind, TaskKey key, NameId kernel = {}) {
        if (own()) {
            if (kind == TaskEvent::Kind::Complete && last_task_) process_.task(last_task_).finished = true;
            return;
        }
        // EZTrace writes the current thread where the creating one belongs.
        if (reading_.producer == Producer::Eztrace) key = {.generation = key.generation};
        task_events_.push_back({now_ns, kind, lane_.index, key, kernel});
    }

    void add_parameter(OTF2_ParameterRef parameter, std::uint64_t value) {
        const OTF2_StringRef* name = find(definitions_.parameter_names, parameter);
        if (!own() || !last_task_ || name == nullptr) return;
        reading_.own_tasks.add_edge(value, {process_.index, last_task_}, definitions_.text(*name) == "ends after");
    }

    void add_metrics(OTF2_MetricRef metric, std::size_t count, const OTF2_Type* types, const OTF2_MetricValue* values) {
        ++counts.metrics;
        const std::vector<Counter>& counters = counters_of(metric);
        if (counters.size() < count) note(AnomalyKind::Repaired, "metrics without a definition; ignored");
        for (std::size_t i = 0; i < std::min(count, counters.size()); ++i) {
            double value = types[i] == OTF2_TYPE_INT64 ? static_cast<double>(values[i].signed_int)
                                                       : static_cast<double>(values[i].unsigned_int);
            if (types[i] == OTF2_TYPE_DOUBLE) value = values[i].floating_point;
            if (counters[i].name) process_.add_sample(counters[i].name, now_ns, value * counters[i].factor);
        }
    }

    void switch_measurement(bool on) {
        if (!on) {
            if (off_since_ns_ == kNoTime) off_since_ns_ = now_ns;
        } else if (off_since_ns_ != kNoTime) {
            note(AnomalyKind::Gap, "pauses of the recording");
            lane_.states.push_back({{std::exchange(off_since_ns_, kNoTime), now_ns}, StateKind::Unknown});
        }
    }

    void set_program(OTF2_StringRef name, std::span<const OTF2_StringRef> arguments) {
        std::string& command = process_.description.command;
        command = definitions_.text(name);
        for (const OTF2_StringRef argument : arguments) command += " " + definitions_.text(argument);
    }

    void finish() {
        if (now_ns == kNoTime) return;
        switch_measurement(true);
        while (!open_.empty()) close_unended("regions that are never left; they end with their location's last event");
        add_task_event(TaskEvent::Kind::EndThread, {});
        if (!own()) lane_.lifetime = {first_ns_, now_ns};
        draft_.note(
            AnomalyKind::NeverEnded, "receives that are posted and never completed", [&] { return path_; },
            mpi.open_receives());
    }

    void note(AnomalyKind kind, std::string_view what) {
        draft_.note(kind, what, [&] { return place(); });
    }
    std::string place() const { return fmt::format("{}, event {}", path_, position_); }

    EventCounts& counts;
    MpiTracker mpi;
    Ns now_ns = kNoTime;
    std::uint64_t heard = 0;  // events of the kinds that we listen to

private:
    struct Frame {
        RegionUse use;
        Ns begin_ns = 0;
        std::uint64_t position = 0;
        std::size_t row = 0;  // among the regions or the transfers
        TaskId task;
    };

    struct Counter {
        NameId name;
        double factor = 1;
    };

    bool own() const { return reading_.producer == Producer::Taskscope; }
    static bool is_mpi(const RegionUse& use) { return use.kind == Kind::Mpi || use.kind == Kind::MpiSetup; }

    RegionUse use_of(OTF2_RegionRef region) {
        if (const RegionUse* known = find(reading_.regions, region)) return *known;
        note(AnomalyKind::Repaired, "events of regions that have no definition");
        return {};
    }

    void close() {
        const Frame frame = open_.back();
        open_.pop_back();
        const Interval interval{frame.begin_ns, now_ns};
        switch (frame.use.kind) {
            case Kind::TaskBody: return process_.add_run(lane_, frame.task, interval);
            case Kind::Transfer: process_.transfers[frame.row].interval = interval; return;
            case Kind::Activity:
                if (const auto state = state_of_activity(draft_.names[frame.use.name].name); state && lane_.worker)
                    lane_.states.push_back({interval, *state});
                return;
            default: lane_.regions[frame.row].interval = interval;
        }
        if (frame.use.kind == Kind::TaskWait) add_task_event(TaskEvent::Kind::EndWait, {});
        if (is_mpi(frame.use) && --mpi_depth_ == 0)
            mpi.leave_call(now_ns, frame.use.kind == Kind::Mpi ? StateKind::Communicating : StateKind::Joining);
    }

    void close_unended(std::string_view what) {
        draft_.note(AnomalyKind::NeverEnded, what,
                    [&] { return fmt::format("{}, event {}", path_, open_.back().position); });
        close();
    }

    template <typename Visit>
    void for_each_attribute(Visit visit) const {
        for (std::uint32_t i = 0, count = OTF2_AttributeList_GetNumberOfElements(attributes_); i < count; ++i) {
            OTF2_AttributeRef attribute = 0;
            OTF2_Type type = OTF2_TYPE_NONE;
            OTF2_AttributeValue raw{};
            OTF2_AttributeList_GetAttributeByIndex(attributes_, i, &attribute, &type, &raw);
            const OTF2_StringRef* name = find(definitions_.attribute_names, attribute);
            const std::optional<FieldValue> value = definitions_.value_of(type, raw);
            if (name != nullptr && value) visit(std::string_view(definitions_.text(*name)), *value);
        }
    }

    std::uint64_t number_named(std::string_view wanted) const {
        std::uint64_t number = 0;
        for_each_attribute([&](std::string_view name, const FieldValue& value) {
            if (name == wanted) number = static_cast<std::uint64_t>(whole_number(value).value_or(0));
        });
        return number;
    }

    TaskId begin_own_task(NameId kernel) {
        constexpr std::string_view kFieldPrefix = "field ";
        const TaskId task = reading_.own_tasks.task(process_, number_named("task"), kernel);
        std::vector<std::string_view> names;
        std::vector<FieldValue> values;
        for_each_attribute([&](std::string_view name, const FieldValue& value) {
            if (name.starts_with(kFieldPrefix)) {
                names.push_back(name.substr(kFieldPrefix.size()));
                values.push_back(value);
            } else if (const auto number = whole_number(value)) {
                set_task_detail(process_, task, name, *number);
            }
        });
        process_.set_fields(task, names, values);
        return task;
    }

    const std::vector<Counter>& counters_of(OTF2_MetricRef metric) {
        if (const std::vector<Counter>* known = find(counters_, metric)) return *known;
        std::vector<Counter>& counters = counters_[metric];
        const OTF2_MetricRef* instance_of = find(definitions_.metric_instances, metric);
        const auto* members = find(definitions_.metric_classes, instance_of != nullptr ? *instance_of : metric);
        if (members == nullptr) return counters;
        for (const OTF2_MetricMemberRef id : *members) {
            const Definitions::MetricMember* member = find(definitions_.metric_members, id);
            if (member == nullptr) break;
            const std::string& name = definitions_.text(member->name);
            const bool derived = own() && is_derived_counter(name);
            counters.push_back({derived ? NameId() : draft_.name(counter_prefix_ + name), member->factor});
        }
        return counters;
    }

    Reading& reading_;
    const Definitions& definitions_;
    Draft& draft_;
    ProcessDraft& process_;
    Pile<TaskEvent>& task_events_;
    std::string path_;
    Lane& lane_;
    std::string counter_prefix_;
    ById<std::vector<Counter>> counters_;
    std::vector<Frame> open_;
    std::size_t mpi_depth_ = 0;
    TaskId last_task_;
    Ns first_ns_ = kNoTime;
    Ns off_since_ns_ = kNoTime;
    std::uint64_t position_ = 0;
    OTF2_AttributeList* attributes_ = nullptr;
};

// Makes a callback of a lambda whose first parameter is the LocationReader.
template <typename Handler, typename... Fields>
OTF2_CallbackCode relay(OTF2_LocationRef /*location*/, OTF2_TimeStamp ticks, std::uint64_t position, void* data,
                        OTF2_AttributeList* attributes, Fields... fields) {
    auto& reader = *static_cast<LocationReader*>(data);
    return reader.guarded([&] {
        reader.move_to(ticks, position, attributes);
        ++reader.heard;
        Handler()(reader, fields...);
    });
}

template <typename Handler, typename... Fields>
void on(OTF2_EvtReaderCallbacks* callbacks,
        OTF2_ErrorCode (*set)(OTF2_EvtReaderCallbacks*,
                              OTF2_CallbackCode (*)(OTF2_LocationRef, OTF2_TimeStamp, std::uint64_t, void*,
                                                    OTF2_AttributeList*, Fields...)),
        Handler /*handler*/) {
    set(callbacks, relay<Handler, Fields...>);
}

void listen_to_regions(OTF2_EvtReaderCallbacks* c) {
    const auto only_the_time = [](LocationReader& /*r*/, auto... /*fields*/) {};
    on(c, OTF2_EvtReaderCallbacks_SetEnterCallback, [](LocationReader& r, auto region) { r.enter(region); });
    on(c, OTF2_EvtReaderCallbacks_SetLeaveCallback, [](LocationReader& r, auto region) { r.leave(region); });
    on(c, OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback,
       [](LocationReader& r, auto context, auto /*distance*/) { r.enter(r.region_of(context)); });
    on(c, OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback,
       [](LocationReader& r, auto context) { r.leave(r.region_of(context)); });
    on(c, OTF2_EvtReaderCallbacks_SetMetricCallback,
       [](LocationReader& r, auto... fields) { r.add_metrics(fields...); });
    on(c, OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback,
       [](LocationReader& r, auto... fields) { r.add_parameter(fields...); });
    on(c, OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback,
       [](LocationReader& r, auto mode) { r.switch_measurement(mode == OTF2_MEASUREMENT_ON); });
    on(c, OTF2_EvtReaderCallbacks_SetBufferFlushCallback, [](LocationReader& r, auto /*until*/) {
        r.note(AnomalyKind::Gap, "stalls while the recorder wrote its buffer out");
    });
    on(c, OTF2_EvtReaderCallbacks_SetProgramBeginCallback,
       [](LocationReader& r, auto name, auto count, auto arguments) {
           r.set_program(name, {arguments, count});
       });
    on(c, OTF2_EvtReaderCallbacks_SetProgramEndCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetThreadBeginCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetThreadEndCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback, only_the_time);
}

template <TaskEvent::Kind Kind>
struct TaskHandler {
    void operator()(LocationReader& r, OTF2_CommRef team, std::uint32_t creator, std::uint64_t generation) const {
        if (Kind == TaskEvent::Kind::Create) ++r.counts.task_creations;
        if (Kind == TaskEvent::Kind::Switch) ++r.counts.task_switches;
        r.add_task_event(Kind, {team, creator, generation});
    }
    // Before OTF2 1.2, a task had one number.
    void operator()(LocationReader& r, std::uint64_t id) const { (*this)(r, 0, 0, id); }
};

void listen_to_tasks(OTF2_EvtReaderCallbacks* c) {
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback, TaskHandler<TaskEvent::Kind::Create>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback, TaskHandler<TaskEvent::Kind::Switch>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback, TaskHandler<TaskEvent::Kind::Complete>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskCreateCallback, TaskHandler<TaskEvent::Kind::Create>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback, TaskHandler<TaskEvent::Kind::Switch>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback, TaskHandler<TaskEvent::Kind::Complete>());
}

void listen_to_mpi(OTF2_EvtReaderCallbacks* c) {
    // Only the non-blocking kinds have a request.
    const auto send = [](LocationReader& r, auto peer, auto communicator, auto tag, auto bytes, auto... request) {
        ++r.counts.sends;
        r.mpi.send(r.now_ns, {peer, communicator, tag, bytes}, {request...});
    };
    const auto receive = [](LocationReader& r, auto peer, auto communicator, auto tag, auto bytes, auto... request) {
        ++r.counts.receives;
        r.mpi.receive(r.now_ns, {peer, communicator, tag, bytes}, {request...});
    };
    on(c, OTF2_EvtReaderCallbacks_SetMpiSendCallback, send);
    on(c, OTF2_EvtReaderCallbacks_SetMpiIsendCallback, send);
    on(c, OTF2_EvtReaderCallbacks_SetMpiRecvCallback, receive);
    on(c, OTF2_EvtReaderCallbacks_SetMpiIrecvCallback, receive);
    on(c, OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback,
       [](LocationReader& r, auto request) { r.mpi.complete_send(r.now_ns, request); });
    on(c, OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback,
       [](LocationReader& r, auto request) { r.mpi.post_receive(r.now_ns, request); });
    on(c, OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback,
       [](LocationReader& r, auto request) { r.mpi.cancel(request); });
    on(c, OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback,
       [](LocationReader& r, auto operation, auto communicator, auto root, auto... /*bytes*/) {
           ++r.counts.collectives;
           r.mpi.end_collective(r.now_ns, operation, communicator, root);
       });
}

// They hold the tables that map this location's numbers and clock to the global ones, which the library then applies.
bool read_local_definitions(Archive& archive, OTF2_LocationRef location) {
    OTF2_DefReader* reader = OTF2_Reader_GetDefReader(archive.reader(), location);
    if (reader == nullptr) {
        archive.take_error();
        return true;
    }
    std::uint64_t count = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadLocalDefinitions(
        archive.reader(), reader, most_records_in(archive.path_of(location, "def")), &count);
    OTF2_Reader_CloseDefReader(archive.reader(), reader);
    return status == OTF2_SUCCESS;
}

}  // namespace

void read_location(Reading& reading, ProcessReading& process, OTF2_LocationRef location, Lane& lane,
                   const std::string& counter_prefix) {
    Archive& archive = reading.archive;
    Draft& draft = reading.draft;
    const std::string path = archive.path_of(location, "evt");
    const auto give_up = [&](const std::string& file) {
        draft.unreadable_files.push_back(fmt::format("cannot read {}: {}", file, archive.take_error()));
    };
    if (!read_local_definitions(archive, location)) return give_up(archive.path_of(location, "def"));
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(archive.reader(), location);
    if (events == nullptr && reading.definitions.locations.at(location).stated_events == 0)
        return void(archive.take_error());
    if (events == nullptr) return give_up(path);

    const std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> callbacks(
        OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
    listen_to_regions(callbacks.get());
    listen_to_tasks(callbacks.get());
    listen_to_mpi(callbacks.get());
    LocationReader reader(reading, process, path, lane, counter_prefix);
    OTF2_Reader_RegisterEvtCallbacks(archive.reader(), events, callbacks.get(), &reader);
    std::uint64_t count = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadLocalEvents(archive.reader(), events, most_records_in(path), &count);
    OTF2_Reader_CloseEvtReader(archive.reader(), events);
    read_within_limits([&] { reader.rethrow_failure(); }, [&] { return reader.place(); });
    reader.finish();
    draft.note(
        AnomalyKind::Ignored, "events of kinds that are not read", [&] { return std::string(path); },
        count - std::min(count, reader.heard));
    if (status != OTF2_SUCCESS)
        process.draft.description.health.unfinished = fmt::format("{}: {}", reader.place(), archive.take_error());
}

}  // namespace taskscope::import::otf2
