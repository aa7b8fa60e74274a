// The events of a file, sorted by kind. Which slices are tasks, and which pids are processes, shows only at its end.
#pragma once

#include "trace/import/chrome/dataflow.hpp"

namespace taskscope::import::chrome {

enum class Producer : std::uint8_t {
    Unknown,
    Browser,
    Clang,
    Apex,
    PyTorch,
    Rocprofiler,
    Taskscope,
    Taskflow,
    TensorFlow,
    Ray
};

// A slice's `note` is one of these, or kFirstKeyed plus an index in Timeline::task_keys.
namespace note {
inline constexpr std::uint32_t kRegion = 0;
inline constexpr std::uint32_t kTask = 1;
inline constexpr std::uint32_t kUnfinishedTask = 2;
inline constexpr std::uint32_t kFirstKeyed = 3;
}  // namespace note

// The begin or the end of a slice.
struct Mark {
    Ns time_ns = 0;
    std::uint64_t key = 0;  // marks pair up only within a key
    NameId name;
    std::uint32_t note = 0;
    std::uint32_t event = 0;
    bool begins = false;
};

struct Group;

// One tid of one pid.
struct Track {
    Group* group = nullptr;
    std::string id;
    std::uint32_t index = 0;
    std::string name;
    bool asynchronous = false;
    bool has_slices = false;
    Pile<Slice> slices;
    Pile<Mark> marks;
    Track* regions_of = nullptr;
    Lane* lane = nullptr;
    std::vector<TaskId> tasks;  // for each slice, once they are known; empty if it has none
};

// One pid.
struct Group {
    struct Parent {
        std::uint64_t child;
        std::uint64_t parent;
    };
    struct Creation {
        std::uint64_t task;
        Ns time_ns;
    };

    std::string id;
    std::string name;
    TextMap<Track*> tracks;
    Track* asynchronous = nullptr;
    Interval extent = kNoExtent;
    Pile<Sample> samples;
    Pile<Parent> parents;  // these two are APEX's
    Pile<Creation> creations;
    ProcessDraft* process = nullptr;
};

enum class FlowKind : std::uint8_t { Dependency, EndDependency, Launch };

struct FlowPoint {
    std::uint64_t key = 0;
    Ns time_ns = 0;
    Track* track = nullptr;
    NameId slice_name;  // set if the event is itself the slice
    std::uint32_t event = 0;
    char phase = 's';  // 'e' is an 'f' after which the id is free again
    bool binds_to_next = false;
    FlowKind kind = FlowKind::Dependency;
};

struct Timeline {
    std::string path;
    Producer producer = Producer::Unknown;
    std::deque<Group> groups;
    std::deque<Track> tracks;
    Pile<FlowPoint> flow_points;
    Pile<std::uint64_t> task_keys;  // slices with one key are pieces of one task
    Interval extent = kNoExtent;
    device::Log gpu_log;  // its threads are the tracks
    JobPlace job;
    Dataflow dataflow;
    bool shows_posted_tasks = false;  // a browser's

    std::string place_of(std::uint64_t event) const { return fmt::format("{}, event {}", path, event); }
};

// Turns the marks of each track into slices, and sorts these, outermost first.
void pair_marks(Timeline& timeline, Draft& draft);

// Moves everything into the draft.
void interpret(Timeline& timeline, Draft& draft);

}  // namespace taskscope::import::chrome
