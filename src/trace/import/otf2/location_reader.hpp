// The events of one location.
#pragma once

#include "trace/import/common/own_export.hpp"
#include "trace/import/common/own_waits.hpp"
#include "trace/import/otf2/mpi_tracker.hpp"
#include "trace/import/otf2/regions.hpp"

namespace taskscope::import::otf2 {

struct RegionUse {
    NameId name{0};
    Role role = Role::Plain;
};

struct EventCounts {
    std::uint64_t enters = 0;
    std::uint64_t leaves = 0;
    std::uint64_t sends = 0;
    std::uint64_t receives = 0;
    std::uint64_t collectives = 0;
    std::uint64_t metrics = 0;
    std::uint64_t task_creations = 0;
    std::uint64_t task_switches = 0;
};

// Shared by all locations.
struct Reading {
    Archive& archive;
    const Definitions& definitions;
    Draft& draft;
    Producer producer = Producer::Other;
    ById<RegionUse> regions;
    bool has_task_regions = false;
    std::map<std::int32_t, std::uint32_t> process_of_rank;
    NumberedTasks own_tasks;
    EventCounts counts;
};

// Shared by the locations of a process.
struct ProcessReading {
    ProcessDraft& draft;
    OwnWaits own_waits;
    Pile<ThreadEvent> thread_events;
};

class LocationReader : public CallbackTarget {
public:
    // `counter_prefix` tells the metrics of several threads apart.
    LocationReader(Reading& reading, ProcessReading& process, std::string path, Lane& lane, std::string counter_prefix);

    // Before each event.
    void move_to(OTF2_TimeStamp ticks, std::uint64_t position, OTF2_AttributeList* attributes);

    void enter(OTF2_RegionRef region);
    void leave(OTF2_RegionRef region);
    OTF2_RegionRef region_of(OTF2_CallingContextRef context) const;
    void add(ThreadEvent event);
    void add_parameter(OTF2_ParameterRef parameter, std::uint64_t value);
    void add_metrics(OTF2_MetricRef metric, std::size_t count, const OTF2_Type* types, const OTF2_MetricValue* values);
    void begin_one_sided(OTF2_RmaWinRef window, std::uint32_t target, std::uint64_t bytes, std::uint64_t id,
                         bool fetches);
    void end_one_sided(std::uint64_t id);
    // Each returns true if the event is one of an export of ours, and needs no more.
    bool take_own_message(bool sends, const MpiTracker::Envelope& envelope);
    bool take_own_collective();
    void switch_measurement(bool on);
    void set_program(OTF2_StringRef name, std::span<const OTF2_StringRef> arguments);
    void finish();

    void note(AnomalyKind kind, std::string_view what);
    std::string place() const { return fmt::format("{}, event {}", path_, position_); }

    EventCounts& counts;
    MpiTracker mpi;
    Ns now_ns = kNoTime;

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
        NameId total_of;  // the name without its thread, if tasks should have their share
        double factor = 1;
    };

    bool own() const { return reading_.producer == Producer::Taskscope; }
    RegionUse use_of(OTF2_RegionRef region);
    void close();
    void close_unended(std::string_view what);
    template <typename Visit>
    void for_each_attribute(Visit visit) const;
    Facts facts() const;
    TaskId begin_own_task(NameId kernel);
    const std::vector<Counter>& counters_of(OTF2_MetricRef metric);

    Reading& reading_;
    const Definitions& definitions_;
    Draft& draft_;
    ProcessDraft& process_;
    ProcessReading& shared_;
    std::string path_;
    Lane& lane_;
    std::string counter_prefix_;
    ById<std::vector<Counter>> counters_;
    ById<std::size_t> open_one_sided_;  // rows of the draft's links
    std::vector<Frame> open_;
    std::size_t mpi_depth_ = 0;
    TaskId last_task_;
    Ns first_ns_ = kNoTime;
    Ns off_since_ns_ = kNoTime;
    std::uint64_t position_ = 0;
    OTF2_AttributeList* attributes_ = nullptr;
};

// In event_callbacks.cpp. A file that cannot be read to its end leaves the trace incomplete.
void read_location(Reading& reading, ProcessReading& process, OTF2_LocationRef location, Lane& lane,
                   const std::string& counter_prefix);

}  // namespace taskscope::import::otf2
