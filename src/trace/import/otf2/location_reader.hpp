// The events of one location.
#pragma once

#include "trace/import/common/own_export.hpp"
#include "trace/import/otf2/definitions.hpp"
#include "trace/import/otf2/task_tracker.hpp"

namespace taskscope::import::otf2 {

enum class Producer : std::uint8_t { Other, Eztrace, Taskscope };

// What a region's events stand for.
struct RegionUse {
    enum class Kind : std::uint8_t { Plain, TaskBody, TaskWait, Mpi, MpiSetup, Activity, Transfer };

    NameId name{0};
    Kind kind = Kind::Plain;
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
    NumberedTasks own_tasks;
    EventCounts counts;
};

// Shared by the locations of a process.
struct ProcessReading {
    ProcessDraft& draft;
    Pile<TaskEvent> task_events;
    ById<std::uint64_t> collectives;
};

// `counter_prefix` tells the metrics of several threads apart. A file that cannot be read to its end leaves the trace
// incomplete.
void read_location(Reading& reading, ProcessReading& process, OTF2_LocationRef location, Lane& lane,
                   const std::string& counter_prefix);

}  // namespace taskscope::import::otf2
