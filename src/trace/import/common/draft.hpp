// What an importer has found, in any order and on the file's own time axis. assemble.hpp makes a Trace of it, so that
// sorting, nesting and the repair of overlaps are written once.
#pragma once

#include <deque>

#include "base/error.hpp"
#include "trace/device/log.hpp"
#include "trace/import/common/acts.hpp"
#include "trace/import/common/limits.hpp"
#include "trace/import/common/text_map.hpp"
#include "trace/model/thread_builder.hpp"

namespace taskscope::import {

inline constexpr Ns kNoTime = std::numeric_limits<Ns>::min();
inline constexpr Interval kNoExtent{kNever, kNoTime};

inline void extend(Interval& extent, Ns time_ns) {
    extent = {std::min(extent.begin_ns, time_ns), std::max(extent.end_ns, time_ns)};
}

inline constexpr std::string_view kOpenIntervals = "intervals open on one thread";

// Thrown where the place in the file is not known; `read_within_limits` adds it.
struct LimitExceeded {
    std::size_t limit;
    std::string_view what;
};

struct Slice {
    Interval interval;
    NameId name;
    std::uint32_t note = 0;  // for the importer's own use
};

// A stretch in which a task had a worker. A run inside another one interrupts it.
struct Run {
    Interval interval;
    TaskId task;
};

struct NamedCollective {
    Collective collective;
    NameId name;
};

// One thread, or whatever else a format draws as a row.
struct Lane {
    std::string name;
    std::uint32_t system_id = 0;
    std::uint32_t index = 0;              // in its process
    std::optional<Worker> worker;         // a lane with runs becomes one in any case
    Interval lifetime{kNoTime, kNoTime};  // by default, that of its process
    bool asynchronous = false;            // its regions are free to overlap
    bool runs_nest = true;
    bool main = false;
    bool runs_program = false;  // whenever it is in no task, wait or state; so does a main lane that is no worker
    TaskId creation;            // among plain threads: the control task that stands for it
    Pile<Act> acts;             // a lane has these or runs
    Pile<Slice> regions;
    Pile<Run> runs;
    Pile<State> states;
    Pile<MessageEnd> sends;
    Pile<MessageEnd> receives;
    BigVector<NamedCollective> collectives;
};

struct DraftTask {
    NameId kernel{0};
    TaskId creator;  // the task that was running when it submitted this one
    TaskKind kind = TaskKind::Control;
    bool finished = false;
    Ns submit_ns = kNoTime;
    Ns ready_ns = kNoTime;
    Ns own_ns = kNever;           // if its runs also hold time that was not its own
    Interval extent = kNoExtent;  // of its runs

    bool ran() const { return extent.end_ns != kNoTime; }
};

struct DraftEdge {
    TaskId predecessor;
    TaskId successor;
    bool at_end = false;  // it holds back the successor's end, not its start

    auto operator<=>(const DraftEdge&) const = default;
};

struct Sample {
    Ns time_ns = 0;
    NameId name;
    double value = 0;
};

class ProcessDraft {
public:
    explicit ProcessDraft(std::size_t number) : index(static_cast<std::uint32_t>(number)) {}

    TaskId add_task(NameId kernel);
    // The task that the file knows by this number. It has no body until it is given a kernel.
    TaskId task_with(std::uint64_t key);
    TaskId find_task(std::uint64_t key) const;
    void give_body(TaskId task, NameId kernel);
    // Unless it ran.
    void cancel(TaskId id, NameId kernel);
    DraftTask& task(TaskId id) { return tasks[id.value]; }
    void set(TaskId id, Attribute attribute, std::int64_t value) { attributes.push_back({value, id, attribute}); }
    // A class is made for each new set of names and types.
    void set_fields(TaskId id, std::span<const std::string_view> names, std::span<const FieldValue> values);
    void set_fields(TaskId id, std::string_view assignments);  // "k=3 m=1"

    void see(Ns time_ns) { extend(extent, time_ns); }
    void add_run(Lane& lane, TaskId id, const Interval& interval);
    void add_region(Lane& lane, NameId name, const Interval& interval);
    void add_sample(NameId name, Ns time_ns, double value);

    std::uint32_t index;
    Process description;  // of its tables, only `fields` is used
    Interval extent = kNoExtent;
    bool tells_submitters = false;  // by its acts
    bool threads_are_workers = false;
    std::deque<Lane> lanes;
    Pile<DraftTask> tasks;
    tsl::robin_map<std::uint64_t, TaskId, MixedHash> task_by_key;
    Pile<DraftEdge> edges;
    Pile<ThreadFacts::Attributed> attributes;
    Pile<ThreadFacts::Accessed> accesses;
    tsl::robin_map<std::uint64_t, std::uint64_t, MixedHash> data_bytes;
    Pile<Transfer> transfers;
    Pile<Sample> samples;
    device::Log gpu_log;  // screened; its names are the draft's, and its threads the lanes

private:
    TextMap<ClassId> class_by_signature_;
};

struct LinkEnd {
    static constexpr std::uint32_t kNowhere = 0xFFFFFFFF;

    Ns time_ns = 0;
    std::uint32_t process = 0;
    std::uint32_t lane = kNowhere;
};

// A message whose two ends the file itself joins.
struct Link {
    LinkEnd from;
    LinkEnd to;
    std::uint64_t bytes = 0;
    std::int64_t tag = 0;
};

struct TaskRef {
    std::uint32_t process = 0;
    TaskId task;

    auto operator<=>(const TaskRef&) const = default;
};

struct CrossEdge {
    TaskRef predecessor;
    TaskRef successor;
    Ns arrived_ns = kNoTime;  // of the message that carried it, if that is known

    auto operator<=>(const CrossEdge&) const = default;
};

class Draft {
public:
    Draft(std::string trace_path, std::optional<int> time_unit);

    NameId name(std::string_view text);
    bool knows_name(std::string_view text) const { return name_ids_.contains(text); }
    ProcessDraft& add_process();
    // Without a rank: the first process.
    ProcessDraft& process_with_rank(std::optional<int> rank);
    const ProcessDraft* find_rank(std::optional<int> rank) const;
    Lane& add_lane(ProcessDraft& process, std::string lane_name);
    void add_edge(TaskRef predecessor, TaskRef successor, bool at_end = false);

    // The unit that the user gave, or else the usual one of the format.
    int time_unit_or(int usual);
    bool time_unit_given() const { return time_unit_.has_value(); }
    // Sets what a line or string that starts with "Written by taskscope" says; false for any other.
    bool recognise_own_export(std::string_view text);

    Interval extent() const;
    void count(std::string_view what, std::uint64_t amount);
    void note_cut(const std::string& file, std::size_t line);
    template <typename Place>
    void note(AnomalyKind kind, std::string_view what, Place describe_place, std::uint64_t amount = 1) {
        source.anomalies.note(kind, what, describe_place, amount);
    }

    std::string path;
    Source source;
    Unobserved unobserved;
    std::string unfinished;  // why the trace stops early
    std::vector<std::string> unreadable_files;
    std::optional<Runtime> runtime;
    Column<NameId, Label> names;
    std::deque<ProcessDraft> processes;
    bool messages_observed = false;
    bool clocks_may_be_skewed = false;  // its ranks claim one clock, which their messages may refute
    Pile<Link> links;
    Pile<CrossEdge> cross_edges;

private:
    std::optional<int> time_unit_;
    TextMap<NameId> name_ids_;
    std::map<int, std::size_t> process_of_rank_;
    std::size_t lane_count_ = 0;
};

// A number if the text is one.
FieldValue field_value_of(std::string_view text);

std::optional<std::int64_t> whole_number(const FieldValue& value);

std::string describe(const LimitExceeded& excess);

// Runs `read`, and turns a LimitExceeded into an InputError at `place()`.
template <typename Read, typename Place>
void read_within_limits(Read read, Place place) {
    try {
        read();
    } catch (const LimitExceeded& excess) {
        throw InputError("{}: {}", place(), describe(excess));
    }
}

}  // namespace taskscope::import
