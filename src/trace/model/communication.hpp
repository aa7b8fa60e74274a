// What one process sent and received. model/matching.hpp joins the two ends of each message.
//
// An importer sets `observed` and the process's rank, fills each thread's CommunicationFacts, and puts the thread in
// StateKind::Communicating while it is blocked. One that knows only whole messages fills Trace::messages instead.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/model/tasks.hpp"

namespace taskscope {

struct Process;
struct ThreadFacts;

// Ranks are always those of the whole job, whatever the communicator.
inline constexpr std::int32_t kNoRank = -1;
inline constexpr std::int32_t kMaxRanks = 1 << 24;

// A process's own part in a message or a collective.
struct Request {
    Ns posted_ns = 0;
    Ns completed_ns = kUnobserved;
    Interval wait;         // the call that blocked for it; empty if none did
    ThreadId thread;       // that posted it; set by merge_communication
    ThreadId waiter;       // that completed it; likewise
    TaskId task;           // the control task that holds its data, if a task runtime made the request
    bool outside = false;  // posted outside the window; it stays, because ends are matched by their order
};

struct MessageEnd : Request {
    std::uint64_t communicator = 0;
    std::int64_t tag = 0;
    std::uint64_t bytes = 0;
    std::int32_t peer = kNoRank;
};

// Who cannot leave a collective before whom has entered it.
enum class Pattern : std::uint8_t { Unknown, AllToAll, FromRoot, ToRoot, Prefix, Listed };

struct Collective : Request {
    std::uint64_t communicator = 0;
    std::uint64_t sequence = 0;  // among the communicator's collectives, from 0
    std::uint32_t members = 0;
    std::int32_t root = kNoRank;  // of a prefix: its own place in the order
    LabelId name;
    Pattern pattern = Pattern::Unknown;
    std::vector<std::int32_t> sources;  // the ranks that it waits for, if they are listed
};

// A call that had not returned when the trace ended.
struct BlockedCall {
    std::string name;
    std::string site;
    std::int32_t peer = kNoRank;
    std::int32_t tag = -1;  // negative: any, or none
    Ns since_ns = 0;
};

// How the clock of a process's host was mapped onto that of the first process.
struct ClockFit {
    std::string domain;
    Ns offset_ns = 0;  // was added when the domain's first process started
    double drift = 0;  // and this much more for each nanosecond after
    // No time is further off, if both clocks run evenly. Missing unless messages went both ways.
    std::optional<Ns> uncertainty_ns;
};

struct Communication {
    bool observed = false;           // otherwise the trace cannot tell whether there were messages
    bool rank_is_worker = false;     // it has no task runtime, so its main thread stands as its one worker
    std::uint32_t ranks = 0;         // of the job; 0 if unknown
    BigVector<MessageEnd> sends;     // each list in order of posting
    BigVector<MessageEnd> receives;  // only those that completed: before, the sender is not known
    BigVector<Collective> collectives;
    std::optional<ClockFit> clock;
    std::optional<BlockedCall> blocked;  // the latest, if several threads were in one
    bool others_left_out = false;        // by the user's choice of processes
    bool time_is_spliced = false;        // from several stretches, so it no longer compares with another process's
};

// Importers that pair the two halves of non-blocking requests themselves need only the first three lists.
struct CommunicationFacts {
    enum class List : std::uint8_t { None, Sends, Receives, Collectives };

    // One half of a non-blocking request, whose other half may be on another thread.
    struct Half {
        enum class Kind : std::uint8_t { Posted, Completed, Released };

        std::uint64_t id = 0;
        Kind kind = Kind::Posted;
        List list = List::None;  // where this thread keeps the request, if it does
        std::uint32_t row = 0;
        Ns time_ns = 0;
        Interval wait;
        std::uint64_t data = 0;  // Released: the data, and the task that its release ended, if any
        TaskId task;
    };

    // The call that the thread is in: what it completes was waited for until the call ends.
    struct OpenCall {
        Ns begin_ns = 0;
        LabelId name;
        std::size_t sends = 0;  // the lists' sizes at its begin
        std::size_t receives = 0;
        std::size_t collectives = 0;
        std::size_t halves = 0;
        LabelId site;
        std::int32_t peer = kNoRank;
        std::int32_t tag = -1;
    };

    // The runtime learnt of a task from a message, though the program had asked for it together with `origin`.
    struct Discovered {
        TaskId task;
        TaskId origin;
    };

    BigVector<MessageEnd> sends;
    BigVector<MessageEnd> receives;
    BigVector<Collective> collectives;

    BigVector<Half> halves;
    BigVector<Discovered> discovered;
    List last_message = List::None;
    std::optional<std::int32_t> rank;
    std::uint32_t ranks = 0;
    std::optional<OpenCall> call;
    std::optional<MessageEnd> probed;  // found by a probe, and not yet received
    std::size_t releases_before = 0;   // how many tasks the thread had released at its last completion
};

struct Message {
    struct End {
        std::uint32_t process = 0;  // index in the trace
        ThreadId thread;            // may be none
        Ns time_ns = 0;             // in that process's own time: when it was posted, or received
        Id<MessageEnd> row;         // in its sends or receives, if it has such lists
    };

    End from;
    End to;
    std::uint64_t bytes = 0;  // 0 if unknown
    std::int64_t tag = 0;
};

// A dependency on a task of another process. Both are counted tasks.
struct RemoteEdge {
    TaskId successor;
    Ns released_ns = 0;         // when the predecessor ended, in the successor's time; kUnobserved if clocks differ
    std::uint32_t process = 0;  // the `number` of the predecessor's
    TaskId predecessor;
};

void merge_communication(std::span<ThreadFacts* const> threads, Process& process);

}  // namespace taskscope
