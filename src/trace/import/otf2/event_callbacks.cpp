// Tells the library what to do with each kind of event.
#include "trace/import/otf2/location_reader.hpp"

namespace taskscope::import::otf2 {
namespace {

// Makes a callback of a lambda whose first parameter is the LocationReader.
template <typename Handler, typename... Fields>
OTF2_CallbackCode relay(OTF2_LocationRef /*location*/, OTF2_TimeStamp ticks, std::uint64_t position, void* data,
                        OTF2_AttributeList* attributes, Fields... fields) {
    auto& reader = *static_cast<LocationReader*>(data);
    return reader.guarded([&] {
        reader.move_to(ticks, position, attributes);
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

constexpr auto only_the_time = [](LocationReader& /*r*/, auto... /*fields*/) {};

void listen_to_regions(OTF2_EvtReaderCallbacks* c) {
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
}

template <ThreadEvent::Kind Kind>
struct TaskHandler {
    void operator()(LocationReader& r, OTF2_CommRef team, std::uint32_t creator, std::uint64_t generation) const {
        if (Kind == ThreadEvent::Kind::CreateTask) ++r.counts.task_creations;
        if (Kind == ThreadEvent::Kind::SwitchTask) ++r.counts.task_switches;
        r.add({.kind = Kind, .group = team, .creator = creator, .number = generation});
    }
    // Before OTF2 1.2, a task had one number.
    void operator()(LocationReader& r, std::uint64_t id) const { (*this)(r, 0, 0, id); }
};

template <ThreadEvent::Kind Kind>
struct LockHandler {
    void operator()(LocationReader& r, OTF2_Paradigm model, std::uint32_t lock, std::uint32_t /*order*/) const {
        r.add({.kind = Kind, .number = std::uint64_t{model} << 32 | lock});
    }
    void operator()(LocationReader& r, std::uint32_t lock, std::uint32_t order) const {
        (*this)(r, OTF2_PARADIGM_OPENMP, lock, order);
    }
};

template <ThreadEvent::Kind Kind>
struct GroupHandler {
    void operator()(LocationReader& r, OTF2_CommRef group, std::uint64_t number = 0) const {
        r.add({.kind = Kind, .group = group, .number = number});
    }
};

void listen_to_threads(OTF2_EvtReaderCallbacks* c) {
    using enum ThreadEvent::Kind;
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback, TaskHandler<CreateTask>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback, TaskHandler<SwitchTask>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback, TaskHandler<CompleteTask>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskCreateCallback, TaskHandler<CreateTask>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback, TaskHandler<SwitchTask>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback, TaskHandler<CompleteTask>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback, LockHandler<Acquire>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback, LockHandler<Release>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback, LockHandler<Acquire>());
    on(c, OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback, LockHandler<Release>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback, GroupHandler<TeamBegin>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback, GroupHandler<TeamEnd>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadCreateCallback, GroupHandler<CreateThread>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadBeginCallback, GroupHandler<BeginThread>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadWaitCallback, GroupHandler<AwaitThread>());
    on(c, OTF2_EvtReaderCallbacks_SetThreadEndCallback, only_the_time);
    const auto fork = [](LocationReader& r, auto... /*fields*/) { r.add({.kind = Enter, .role = Role::Fork}); };
    const auto join = [](LocationReader& r, auto... /*fields*/) { r.add({.kind = Leave, .role = Role::Fork}); };
    on(c, OTF2_EvtReaderCallbacks_SetThreadForkCallback, fork);
    on(c, OTF2_EvtReaderCallbacks_SetThreadJoinCallback, join);
    on(c, OTF2_EvtReaderCallbacks_SetOmpForkCallback, fork);
    on(c, OTF2_EvtReaderCallbacks_SetOmpJoinCallback, join);
}

void listen_to_mpi(OTF2_EvtReaderCallbacks* c) {
    // Only the non-blocking kinds have a request.
    const auto send = [](LocationReader& r, auto peer, auto communicator, auto tag, auto bytes, auto... request) {
        ++r.counts.sends;
        const MpiTracker::Envelope envelope{peer, communicator, tag, bytes};
        if (!r.take_own_message(true, envelope)) r.mpi.send(r.now_ns, envelope, {request...});
    };
    const auto receive = [](LocationReader& r, auto peer, auto communicator, auto tag, auto bytes, auto... request) {
        ++r.counts.receives;
        const MpiTracker::Envelope envelope{peer, communicator, tag, bytes};
        if (!r.take_own_message(false, envelope)) r.mpi.receive(r.now_ns, envelope, {request...});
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
    const auto end_collective = [](LocationReader& r, auto operation, auto communicator, auto root, auto /*sent*/,
                                   auto /*received*/, auto... request) {
        ++r.counts.collectives;
        if (!r.take_own_collective()) r.mpi.end_collective(r.now_ns, {operation, communicator, root}, {request...});
    };
    on(c, OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback, end_collective);
    on(c, OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback, end_collective);
    on(c, OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback,
       [](LocationReader& r, auto request) { r.mpi.post_collective(r.now_ns, request); });
    on(c, OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetCommCreateCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetCommDestroyCallback, only_the_time);
}

void listen_to_one_sided(OTF2_EvtReaderCallbacks* c) {
    on(c, OTF2_EvtReaderCallbacks_SetRmaPutCallback,
       [](LocationReader& r, auto... fields) { r.begin_one_sided(fields..., false); });
    on(c, OTF2_EvtReaderCallbacks_SetRmaGetCallback,
       [](LocationReader& r, auto... fields) { r.begin_one_sided(fields..., true); });
    on(c, OTF2_EvtReaderCallbacks_SetRmaAtomicCallback,
       [](LocationReader& r, auto window, auto target, auto /*type*/, auto sent, auto received, auto id) {
           r.begin_one_sided(window, target, std::max(sent, received), id, false);
       });
    const auto complete = [](LocationReader& r, auto /*window*/, auto id) { r.end_one_sided(id); };
    on(c, OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback, complete);
    on(c, OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback, complete);
    on(c, OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback, complete);
    on(c, OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback,
       [](LocationReader& r, auto operation, auto /*level*/, auto window, auto root, auto... /*bytes*/) {
           r.mpi.end_collective_on_window(r.now_ns, operation, window, root);
       });
    on(c, OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetRmaOpTestCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback, only_the_time);
    on(c, OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback, only_the_time);
}

template <const char* What>
struct Unread {
    void operator()(LocationReader& r, auto... /*fields*/) const { r.note(AnomalyKind::Unread, What); }
};

template <const char* What>
void count_as(OTF2_EvtReaderCallbacks* c, auto... setters) {
    (on(c, setters, Unread<What>()), ...);
}

void count_the_rest(OTF2_EvtReaderCallbacks* c) {
    static constexpr char kFiles[] = "events of file I/O";
    static constexpr char kSamples[] = "samples";
    static constexpr char kParameters[] = "parameters of regions";
    static constexpr char kWindows[] = "locks and group synchronisations of windows";
    static constexpr char kUnknown[] = "events of a later OTF2";
    count_as<kFiles>(
        c, OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback, OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback,
        OTF2_EvtReaderCallbacks_SetIoDuplicateHandleCallback, OTF2_EvtReaderCallbacks_SetIoSeekCallback,
        OTF2_EvtReaderCallbacks_SetIoChangeStatusFlagsCallback, OTF2_EvtReaderCallbacks_SetIoDeleteFileCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback, OTF2_EvtReaderCallbacks_SetIoOperationTestCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationIssuedCallback, OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback,
        OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback, OTF2_EvtReaderCallbacks_SetIoAcquireLockCallback,
        OTF2_EvtReaderCallbacks_SetIoReleaseLockCallback, OTF2_EvtReaderCallbacks_SetIoTryLockCallback);
    count_as<kSamples>(c, OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback);
    count_as<kParameters>(c, OTF2_EvtReaderCallbacks_SetParameterIntCallback,
                          OTF2_EvtReaderCallbacks_SetParameterStringCallback);
    count_as<kWindows>(c, OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback,
                       OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback,
                       OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback, OTF2_EvtReaderCallbacks_SetRmaTryLockCallback,
                       OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback, OTF2_EvtReaderCallbacks_SetRmaSyncCallback,
                       OTF2_EvtReaderCallbacks_SetRmaWaitChangeCallback);
    count_as<kUnknown>(c, OTF2_EvtReaderCallbacks_SetUnknownCallback);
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
    listen_to_threads(callbacks.get());
    listen_to_mpi(callbacks.get());
    listen_to_one_sided(callbacks.get());
    count_the_rest(callbacks.get());
    LocationReader reader(reading, process, path, lane, counter_prefix);
    OTF2_Reader_RegisterEvtCallbacks(archive.reader(), events, callbacks.get(), &reader);
    std::uint64_t count = 0;
    const OTF2_ErrorCode status = OTF2_Reader_ReadLocalEvents(archive.reader(), events, most_records_in(path), &count);
    OTF2_Reader_CloseEvtReader(archive.reader(), events);
    read_within_limits([&] { reader.rethrow_failure(); }, [&] { return reader.place(); });
    reader.finish();
    if (status != OTF2_SUCCESS)
        process.draft.description.health.unfinished = fmt::format("{}: {}", reader.place(), archive.take_error());
}

}  // namespace taskscope::import::otf2
