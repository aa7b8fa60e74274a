// The kernel's reports on every process that we start from now on, through perf_event_open.
#pragma once

#include <poll.h>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "record/sampling/sample_store.hpp"

namespace taskscope::sampling {

struct Mapping {
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    std::uint64_t file_offset = 0;
    std::string path;
    std::string build_id;
};

// A thread's registers, and the bytes from its stack pointer up.
struct StackCopy {
    std::uint64_t stack_pointer = 0;
    std::uint64_t frame_pointer = 0;
    std::uint64_t link_register = 0;  // 0 where there is none
    std::string bytes;
};

struct Event {
    enum class Type : std::uint8_t {
        Tick,
        Faults,
        Resumed,
        Preempted,
        Blocked,
        Born,
        Exited,
        Named,
        Exec,
        Mapped,
        Lost
    };

    Type type = Type::Tick;
    std::uint32_t core = 0;  // an index, and not the system's number
    Task task;
    Ns time_ns = 0;
    std::uint64_t address = 0;  // of a tick or a fault
    Task parent;                // of one that is born
    Ns lost_since_ns = 0;
    std::string name;
    std::unique_ptr<Mapping> mapping;
    std::unique_ptr<StackCopy> stack;
};

class PerfEvents {
public:
    static constexpr std::int64_t kFaultsPerEvent = 64;

    // Throws std::system_error if the kernel refuses.
    explicit PerfEvents(bool stacks);
    ~PerfEvents();
    PerfEvents(const PerfEvents&) = delete;
    PerfEvents& operator=(const PerfEvents&) = delete;

    // Of a thread's time on a core. Ticks that fall into the kernel are not reported.
    Ns tick_ns() const;
    std::size_t core_count() const { return rings_.size(); }
    void add_wakers(std::vector<pollfd>& wakers) const;
    // In order of time. Whatever happened before one of them is visited in this call, or was in an earlier one.
    void read(const std::function<void(const Event&)>& visit);

private:
    struct Ring;

    void open_ring(int cpu, std::size_t bytes);
    void read_ring(Ring& ring, std::uint32_t core, Ns now_ns);

    bool stacks_;
    std::vector<std::unique_ptr<Ring>> rings_;
    std::vector<Event> unread_;
    std::vector<std::pair<Ns, std::size_t>> order_;  // of those
    std::vector<char> record_;
};

}  // namespace taskscope::sampling
