// Tasks, and the strands in which they ran.
#pragma once

#include <tsl/robin_map.h>
#include <optional>
#include <string_view>

#include "base/grouped.hpp"
#include "base/hash.hpp"
#include "base/packed_column.hpp"
#include "base/time.hpp"

namespace taskscope {

using TaskId = Id<struct TaskTag>;
using StrandId = Id<struct StrandTag>;
using LabelId = Id<struct LabelTag>;
using DataId = Id<struct DataTag>;
using ThreadId = Id<struct ThreadTag>;

enum class TaskKind : std::uint8_t {
    Missing,   // its submission was lost
    Explicit,  // a task of the program: the only kind that is counted and listed
    Control,   // no body; it only orders others
    Probe,     // a control task that no later access waits for
    Helper,    // a body that belongs to the runtime
    Team,      // a parallel region: the parent of its members
    Member,    // one thread's share of a parallel region
    Batch,     // a taskloop: the parent of its explicit tasks
    Thread,    // the code of a thread outside any task
    Join,      // added so that m tasks before n others take m + n edges
    Callback,  // the program's code, which the runtime runs before or after a task
    Cancelled  // a task of the program that was dropped before it started; it only orders others
};

namespace task_flag {
inline constexpr std::uint8_t kUndeferred = 1;
inline constexpr std::uint8_t kWritesEverything = 2;
inline constexpr std::uint8_t kSiblingData = 4;
inline constexpr std::uint8_t kFinished = 8;
inline constexpr std::uint8_t kPart = 16;           // of a team or a batch, which is its parent
inline constexpr std::uint8_t kOutsideWindow = 32;  // wholly or partly
}  // namespace task_flag

// As taskscope_access.
enum class AccessMode : std::uint8_t {
    Read,
    Write,
    Commute,
    Reduce,
    Inoutset,
    Combine,
    Unordered,
    Overwrite,
    Update,
    UnorderedRead,
    UnorderedOverwrite,
    UnorderedUpdate
};

class Access {
public:
    static constexpr std::size_t kMaxData = std::size_t{1} << 28;

    Access() = default;
    Access(DataId data, AccessMode mode) : bits_(data.value << 4 | static_cast<std::uint32_t>(mode)) {}

    DataId data() const { return DataId(bits_ >> 4); }
    AccessMode declared() const { return static_cast<AccessMode>(bits_ & 15); }
    // How it orders tasks: one of the modes up to Unordered.
    AccessMode mode() const {
        if (declared() <= AccessMode::Unordered) return declared();
        return declared() <= AccessMode::Update ? AccessMode::Write : AccessMode::Unordered;
    }
    // Nothing if the mode does not tell.
    std::optional<bool> reads() const;
    std::optional<bool> writes() const;
    auto operator<=>(const Access&) const = default;

private:
    std::uint32_t bits_ = 0;
};

// A column that takes no memory until some task has a value, and two bytes a task while there are few distinct ones.
class TaskAttribute {
public:
    [[gnu::always_inline]] std::optional<std::int64_t> operator[](TaskId task) const {
        const std::uint16_t code = task.value < codes_.size() ? codes_[task] : kAbsent;
        if (code == kAbsent) return std::nullopt;
        return code == kSpelledOut ? spelled_out_[task] : dictionary_[code];
    }
    void set(TaskId task, std::int64_t value, std::size_t task_count);
    bool used() const { return !codes_.empty(); }
    bool takes_at_most(std::uint16_t values) const { return dictionary_.size() <= values && spelled_out_.empty(); }
    std::size_t bytes() const { return 2 * codes_.size() + 8 * (dictionary_.size() + spelled_out_.size()); }

private:
    static constexpr std::uint16_t kAbsent = 0xFFFF;
    static constexpr std::uint16_t kSpelledOut = 0xFFFE;

    Column<TaskId, std::uint16_t> codes_;
    std::vector<std::int64_t> dictionary_;
    tsl::robin_map<std::uint64_t, std::uint16_t, MixedHash> code_of_;
    Column<TaskId, std::int64_t> spelled_out_;  // once the dictionary is full
};

// Times that only some runtimes report. Until one is set, they take no memory.
class ReportedTimes {
public:
    Ns operator[](TaskId task) const { return task.value < times_.size() ? times_[task] : kUnobserved; }
    void set(TaskId task, Ns time_ns, std::size_t task_count) {
        if (times_.size() < task_count) times_.plain().resize(task_count, kUnobserved);
        times_.plain()[task] = time_ns;
    }
    void pack() { times_.pack(); }
    void unpack() { times_.unpack(); }
    std::size_t bytes() const { return times_.bytes(); }

private:
    PackableColumn<TaskId, Ns> times_;
};

struct TaskTable {
    Column<TaskId, TaskKind> kind;
    Column<TaskId, std::uint8_t> flags;
    PackableColumn<TaskId, LabelId> kernel;
    PackableColumn<TaskId, TaskId> parent;
    PackableColumn<TaskId, StrandId> creator;  // the strand that ended at, or last before, its submission
    PackableColumn<TaskId, StrandId> first_strand;
    PackableColumn<TaskId, StrandId> last_strand;
    PackableColumn<TaskId, Ns> submit_ns;
    ReportedTimes ready_ns;
    ReportedTimes queued_ns;          // when it entered the queue of the worker in `queue`
    PackedColumn<TaskId, Ns> own_ns;  // read it through the process

    TaskAttribute priority;
    TaskAttribute pinned_worker;
    TaskAttribute queue;
    TaskAttribute iteration;
    TaskAttribute sequence;
    TaskAttribute flops;

    Grouped<TaskId, Access> accesses;
    Grouped<TaskId, TaskId> predecessors;      // may not start before these are done
    Grouped<TaskId, TaskId> end_predecessors;  // is not done before these are

    std::size_t size() const { return kind.size(); }
    IdRange<TaskId> ids() const { return kind.ids(); }
    bool has(TaskId task, std::uint8_t flag) const { return (flags[task] & flag) != 0; }

    // A task of the program that ran to its end inside the window.
    bool counted(TaskId task) const {
        return kind[task] == TaskKind::Explicit &&
               (flags[task] & (task_flag::kFinished | task_flag::kOutsideWindow)) == task_flag::kFinished;
    }

    TaskId add(std::size_t count, TaskKind of_kind);
};

namespace strand_flag {
inline constexpr std::uint8_t kRuntimeAfter = 1;  // until the task's next strand, its thread was inside the runtime
inline constexpr std::uint8_t kStartsRun = 2;     // the task started or resumed here
inline constexpr std::uint8_t kEndsTask = 4;
inline constexpr std::uint8_t kAlone = 8;           // part of a team's work that cannot be shared out
inline constexpr std::uint8_t kOutsideWindow = 16;  // wholly
}  // namespace strand_flag

// A strand is a piece of one task's execution with no spawn, wait or task switch inside it.
// They are stored thread by thread, each thread's in order of time.
struct StrandTable {
    PackableColumn<StrandId, Ns> begin_ns;
    PackableColumn<StrandId, Ns> end_ns;
    Column<StrandId, TaskId> task;
    PackableColumn<StrandId, StrandId> next;  // of the same task
    Column<StrandId, std::uint8_t> flags;

    std::size_t size() const { return task.size(); }
    IdRange<StrandId> ids() const { return task.ids(); }
    Ns weight_ns(StrandId strand) const { return end_ns[strand] - begin_ns[strand]; }
    Interval interval(StrandId strand) const { return {begin_ns[strand], end_ns[strand]}; }
    bool has(StrandId strand, std::uint8_t flag) const { return (flags[strand] & flag) != 0; }
    Ns runtime_after_ns(StrandId strand) const {
        return has(strand, strand_flag::kRuntimeAfter) ? begin_ns[next[strand]] - end_ns[strand] : 0;
    }

    void reserve(std::size_t count);
    void resize(std::size_t count);
};

enum class WaitKind : std::uint8_t {
    All,
    Children,
    Group,
    Barrier,
    Tasks,
    Team,
    Throttle,
    GroupBegin,  // no wait: a taskgroup opened during the strand
    Device       // for the GPU's operations in the rows that follow
};

inline std::string_view name_of(WaitKind kind) {
    constexpr std::string_view kNames[] = {"all",  "children", "group", "barrier", "tasks",
                                           "team", "throttle", "",      "device"};
    return kNames[static_cast<std::size_t>(kind)];
}

// The task waited between `before` and its next strand. A wait for several tasks has a row for each.
struct Wait {
    StrandId before;
    WaitKind kind = WaitKind::Tasks;
    TaskId target;
};

// The task was not done before the end of this strand.
struct Release {
    StrandId strand;
    TaskId task;
};

}  // namespace taskscope
