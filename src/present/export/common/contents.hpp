// A trace as other tools see it: all processes on one time axis, each a few tracks of named slices.
#pragma once

#include <deque>
#include <map>

#include "engine/analysis/cause.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/query/open_trace.hpp"
#include "engine/query/task_index.hpp"
#include "present/export/common/generator.hpp"
#include "present/timeline/crossings.hpp"

namespace taskscope::exporting {

// Only Task slices add up to the summary's kernels, and only Region slices to its regions.
enum class SliceKind : std::uint8_t { Task, Activity, Region, Transfer };

// After the name of its function, in an activity.
inline constexpr const char* kCallbackSuffix = " (callback)";

std::string_view name_of(SliceKind kind);

using NameId = Id<struct NameTag>;

struct SliceName {
    std::string text;
    SliceKind kind = SliceKind::Task;
    std::string colour;  // if the trace states one
    std::string source;
};

struct Slice {
    Interval interval;  // on the common axis
    NameId name;
    SliceKind kind = SliceKind::Activity;
    TaskId task;  // a task that was interrupted has several slices
    bool starts_task = false;
    bool ends_task = false;
    IdRange<StrandId> strands;  // empty for a state, or the runtime
    const Region* region = nullptr;
    const Transfer* transfer = nullptr;
};

struct DeliveryEnd {
    std::uint32_t message = 0;
    bool receives = false;
};

struct Track {
    enum class Kind : std::uint8_t { Thread, Regions, Transfers, Messages };

    Kind kind = Kind::Thread;
    std::size_t index = 0;
    std::size_t process = 0;
    std::string name;
    ThreadId thread;                      // of a Thread or Regions track; the second follows the first
    const Worker* worker = nullptr;       // of a Thread track
    bool shows_waits = false;             // between the slices of a worker
    BigVector<std::uint32_t> transfers;   // rows of the process's table, which do not overlap
    BigVector<DeliveryEnd> message_ends;  // in order of time
};

struct ProcessContents {
    const Process& process;
    std::size_t index;
    std::string name;
    Ns offset_ns;
    std::uint64_t tasks_before;
    const StrandGraph* graph;  // may be null
    TaskIndex numbers{process};
    Column<ThreadId, std::size_t> track_of_thread;
    std::optional<std::size_t> message_track;
    bool keeps_waits = false;  // see wait_facts.hpp

    // From 1, and unique in the trace. In the first process it is the number that `why` takes.
    std::uint64_t id_of(TaskId task) const { return tasks_before + numbers.number_of(task); }
    std::optional<Ns> on_axis(Ns time_ns) const {
        return time_ns == kUnobserved ? std::nullopt : std::optional(time_ns + offset_ns);
    }
    std::optional<Ns> submit_ns(TaskId task) const {
        return process.unobserved.submissions.empty() ? on_axis(process.tasks.submit_ns[task]) : std::nullopt;
    }
    std::optional<Ns> ready_ns(TaskId task) const { return on_axis(ready_ns_of(process, graph, task)); }
    std::string memory_name(std::uint32_t node) const;
    // Those that the summary counts, in order of submission.
    Generator<TaskId> tasks() const;
};

// A message with both its ends among the processes, on the common axis.
struct Delivery {
    std::size_t sender = 0;
    std::size_t receiver = 0;
    Ns send_ns = 0;
    Ns receive_ns = 0;
    std::optional<std::uint64_t> bytes;
    std::int64_t tag = 0;
    const MessageEnd* send = nullptr;  // both null if the trace has only whole messages
    const MessageEnd* receive = nullptr;
};

struct ContentsOptions {
    bool plasma_waits = false;  // an idle worker of PLASMA or QUARK is in the activity `wait`
    bool keeps_waits = false;   // the format can be read back
};

class Contents {
public:
    // `trace` and `open`, which may be null, must outlive it.
    Contents(const Trace& trace, std::span<const MessageEdge> message_edges, const OpenTrace* open,
             ContentsOptions options);

    std::deque<ProcessContents> processes;
    std::vector<Track> tracks;  // by process
    Column<NameId, SliceName> names;
    BigVector<Delivery> messages;  // by sending
    std::vector<Crossing> crossings;
    std::uint64_t last_task_id = 0;
    Ns end_ns = 0;

    // By begin. Only those of a Regions track overlap, and they nest.
    Generator<Slice> slices_of(const Track& track) const;
    NameId kernel_name(const ProcessContents& process, TaskId task) const {
        return label_names_[process.index][process.process.tasks.kernel[task]].kernel;
    }

private:
    struct LabelNames {
        NameId kernel;
        NameId region;
        NameId parallel_region;
        NameId callback;
        NameId unfinished;
        NameId cut;
    };

    NameId intern(SliceName name);
    void add_names(const Process& process);
    Track& add_track(Track::Kind kind, std::size_t process, std::string name);
    void add_thread_tracks(ProcessContents& process);
    void add_transfer_tracks(const ProcessContents& process);
    void add_message_ends();
    NameId name_of_strand(const ProcessContents& process, TaskId task) const;
    Generator<Slice> strand_slices(const Track& track) const;
    Generator<Slice> thread_slices(const Track& track) const;
    Generator<Slice> with_waits(const Track& track) const;
    Generator<Slice> region_slices(const Track& track) const;
    Generator<Slice> transfer_slices(const Track& track) const;

    std::map<std::pair<SliceKind, std::string>, NameId> name_ids_;
    std::vector<Column<LabelId, LabelNames>> label_names_;
    std::vector<bool> ran_tasks_;
    PerCause<NameId> activities_;
    NameId transfer_;
    NameId wait_;
};

}  // namespace taskscope::exporting
