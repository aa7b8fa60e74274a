// The events are opened on ourselves, switched off. Children inherit them, and they come on when a child calls exec.
// The kernel lets inherited events share a buffer only if they are tied to one CPU, so each CPU has its own set.
#include "record/sampling/perf_events.hpp"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <atomic>
#include <bit>
#include <system_error>
#include <utility>

#include "inproc/wire/clock.hpp"

namespace taskscope::sampling {
namespace {

// Not round, so that they do not keep step with a program's own timers.
constexpr Ns kTickNs = 997'000;
constexpr Ns kTickWithStacksNs = 4'003'000;
constexpr std::uint32_t kStackBytes = 24 << 10;
constexpr rlim_t kDescriptorsPerCpu = 3;

// By the kernel's numbers. They arrive in this order.
#if defined(__x86_64__)
constexpr std::uint64_t kRegisters = 1U << 6 | 1U << 7;  // frame, stack
#elif defined(__aarch64__)
constexpr std::uint64_t kRegisters = 1U << 29 | 1U << 30 | 1U << 31;  // frame, link, stack
#else
constexpr std::uint64_t kRegisters = 0;
#endif

[[noreturn]] void refuse(const char* call) { throw std::system_error(errno, std::generic_category(), call); }

perf_event_attr software_event(std::uint64_t which, std::uint64_t period) {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = which;
    event.sample_period = period;
    event.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    event.exclude_kernel = event.exclude_hv = event.sample_id_all = event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC_RAW;
    // One without a period reports on us.
    event.inherit = event.disabled = event.enable_on_exec = period != 0 ? 1 : 0;
    return event;
}

FileDescriptor open_event(perf_event_attr& event, int cpu) {
    return FileDescriptor(static_cast<int>(syscall(SYS_perf_event_open, &event, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

// On a large machine, our descriptors lie above the user's limit, which the program must inherit as it is.
class DescriptorRoom {
public:
    explicit DescriptorRoom(rlim_t needed) {
        constexpr rlim_t kForTheRest = 64;
        getrlimit(RLIMIT_NOFILE, &limit_);
        tight_ = limit_.rlim_cur < 2 * needed + kForTheRest;
        const rlimit raised{limit_.rlim_max, limit_.rlim_max};
        if (tight_) setrlimit(RLIMIT_NOFILE, &raised);
    }
    ~DescriptorRoom() { setrlimit(RLIMIT_NOFILE, &limit_); }
    DescriptorRoom(const DescriptorRoom&) = delete;
    DescriptorRoom& operator=(const DescriptorRoom&) = delete;

    void move_aside(FileDescriptor& file) const {
        if (tight_) file = FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, static_cast<int>(limit_.rlim_cur)));
        if (!file) throw std::system_error(EMFILE, std::generic_category(), "perf_event_open");
    }

private:
    rlimit limit_{};
    bool tight_ = false;
};

class EventFields {
public:
    explicit EventFields(std::string_view bytes) : rest_(bytes) {}

    std::string_view bytes(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }
    template <typename T = std::uint64_t>
    T next() {
        T value{};
        bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        return value;
    }
    std::string text() { return std::string(bytes(rest_.find('\0'))); }

private:
    std::string_view rest_;
};

std::unique_ptr<StackCopy> read_stack(EventFields& fields) {
    if (fields.next() != PERF_SAMPLE_REGS_ABI_64) return nullptr;
    auto stack = std::make_unique<StackCopy>();
    stack->frame_pointer = fields.next();
    if (std::popcount(kRegisters) == 3) stack->link_register = fields.next();
    stack->stack_pointer = fields.next();
    const std::string_view room = fields.bytes(fields.next());
    stack->bytes = room.substr(0, fields.next());
    return stack;
}

std::unique_ptr<Mapping> read_mapping(EventFields& fields, bool has_build_id) {
    auto mapping = std::make_unique<Mapping>(Mapping{fields.next(), fields.next(), fields.next()});
    const std::size_t id_size = fields.next<std::uint32_t>() & 0xFF;
    const std::string_view id = fields.bytes(20);
    if (has_build_id) mapping->build_id = id.substr(0, id_size);
    fields.next();  // protection and flags
    mapping->path = fields.text();
    return mapping;
}

// False for a record that we have no use for.
bool decode(const perf_event_header& header, std::string_view body, std::uint64_t faults_id, Event& event) {
    using enum Event::Type;
    EventFields fields(body);
    if (header.type == PERF_RECORD_SAMPLE) {
        event.type = fields.next() == faults_id ? Faults : Tick;
        event.address = fields.next();
        event.task = fields.next<Task>();
        event.time_ns = fields.next<Ns>();
        event.stack = read_stack(fields);
        return true;
    }
    constexpr std::size_t kTrailerBytes = 24;
    if (body.size() < kTrailerBytes) return false;
    EventFields trailer(body.substr(body.size() - kTrailerBytes));
    event.task = trailer.next<Task>();
    event.time_ns = trailer.next<Ns>();
    const auto has = [&](unsigned flag) { return (header.misc & flag) != 0; };
    switch (header.type) {
        case PERF_RECORD_SWITCH:
            event.type = !has(PERF_RECORD_MISC_SWITCH_OUT)          ? Resumed
                         : has(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? Preempted
                                                                    : Blocked;
            return true;
        case PERF_RECORD_FORK:
        case PERF_RECORD_EXIT: {
            const auto [pid, parent_pid, tid, parent_tid] = fields.next<std::array<int, 4>>();
            event.type = header.type == PERF_RECORD_FORK ? Born : Exited;
            event.task = {pid, tid};
            event.parent = {parent_pid, parent_tid};
            return true;
        }
        case PERF_RECORD_COMM:
            event.type = has(PERF_RECORD_MISC_COMM_EXEC) ? Exec : Named;
            event.task = fields.next<Task>();
            event.name = fields.text();
            return true;
        case PERF_RECORD_MMAP2:
            event.type = Mapped;
            event.task = fields.next<Task>();
            event.mapping = read_mapping(fields, has(PERF_RECORD_MISC_MMAP_BUILD_ID));
            return true;
        case PERF_RECORD_LOST: event.type = Lost; return true;
        default: return false;
    }
}

}  // namespace

struct PerfEvents::Ring {
    Ring() = default;
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() {
        if (memory != MAP_FAILED) munmap(memory, mapped_bytes);
    }

    std::array<FileDescriptor, kDescriptorsPerCpu> events;  // ticks, page faults, and our own switches
    std::uint64_t faults_id = 0;
    void* memory = MAP_FAILED;
    std::size_t mapped_bytes = 0;
    bool was_full = false;  // and the kernel has not yet reported that loss
    Ns whole_until_ns = static_cast<Ns>(wire::monotonic_ns());
};

PerfEvents::PerfEvents(bool stacks) : stacks_(stacks && kRegisters != 0) {
    // The buffers count as locked memory, of which all of a user's processes together get 516 KiB for each CPU.
    const std::size_t most_bytes = stacks_ ? 2 << 20 : 256 << 10;
    const std::size_t least_bytes = stacks_ ? 128 << 10 : 16 << 10;
    const auto cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
    cpu_set_t allowed;
    const bool knows_allowed = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    const auto sharers = static_cast<std::size_t>(knows_allowed ? CPU_COUNT(&allowed) : cpus);
    const std::size_t bytes = std::clamp(std::bit_floor(16 * most_bytes / sharers), least_bytes, most_bytes);
    const DescriptorRoom room(kDescriptorsPerCpu * static_cast<rlim_t>(cpus));
    for (int cpu = 0; cpu < cpus; ++cpu) {
        for (std::size_t tried = knows_allowed && !CPU_ISSET(cpu, &allowed) ? least_bytes : bytes;; tried /= 2) {
            try {
                open_ring(cpu, tried);
            } catch (const std::system_error& error) {
                if (error.code().value() == ENODEV) break;  // it is offline
                if (tried <= least_bytes || !std::string_view(error.what()).starts_with("mmap")) throw;
                continue;
            }
            for (FileDescriptor& event : rings_.back()->events) room.move_aside(event);
            break;
        }
    }
    if (rings_.empty()) throw std::system_error(ENODEV, std::generic_category(), "perf_event_open");
}

PerfEvents::~PerfEvents() = default;

Ns PerfEvents::tick_ns() const { return stacks_ ? kTickWithStacksNs : kTickNs; }

void PerfEvents::open_ring(int cpu, std::size_t bytes) {
    const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    perf_event_attr ticks = software_event(PERF_COUNT_SW_CPU_CLOCK, static_cast<std::uint64_t>(tick_ns()));
    ticks.context_switch = ticks.task = ticks.comm = ticks.comm_exec = ticks.mmap = ticks.mmap2 = ticks.build_id = 1;
    ticks.watermark = 1;
    ticks.wakeup_watermark = static_cast<std::uint32_t>(bytes / 4);
    if (stacks_) {
        ticks.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        ticks.sample_regs_user = kRegisters;
        ticks.sample_stack_user = kStackBytes;
    }
    perf_event_attr faults = software_event(PERF_COUNT_SW_PAGE_FAULTS, kFaultsPerEvent);
    perf_event_attr ours = software_event(PERF_COUNT_SW_DUMMY, 0);
    ours.context_switch = 1;

    auto ring = std::make_unique<Ring>();
    auto& [owner, of_faults, of_us] = ring->events;
    owner = open_event(ticks, cpu);
    if (!owner && errno == EINVAL) {
        ticks.build_id = 0;  // before Linux 5.12
        owner = open_event(ticks, cpu);
    }
    if (!owner || !(of_faults = open_event(faults, cpu)) || !(of_us = open_event(ours, cpu))) refuse("perf_event_open");
    ring->mapped_bytes = page_bytes + std::max(bytes, page_bytes);
    ring->memory = mmap(nullptr, ring->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, owner.get(), 0);
    if (ring->memory == MAP_FAILED) refuse("mmap");
    if (ioctl(of_faults.get(), PERF_EVENT_IOC_SET_OUTPUT, owner.get()) != 0 ||
        ioctl(of_us.get(), PERF_EVENT_IOC_SET_OUTPUT, owner.get()) != 0 ||
        ioctl(of_faults.get(), PERF_EVENT_IOC_ID, &ring->faults_id) != 0)
        refuse("ioctl");
    rings_.push_back(std::move(ring));
}

void PerfEvents::add_wakers(std::vector<pollfd>& wakers) const {
    for (const auto& ring : rings_) wakers.push_back({ring->events.front().get(), POLLIN, 0});
}

void PerfEvents::read_ring(Ring& ring, std::uint32_t core, Ns now_ns) {
    auto& control = *static_cast<perf_event_mmap_page*>(ring.memory);
    const char* data = static_cast<const char*>(ring.memory) + control.data_offset;
    const std::uint64_t size = control.data_size;
    const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    std::uint64_t tail = control.data_tail;
    // The kernel reports a loss only with the next record that fits, and there may be none.
    const bool full = size - (head - tail) < (stacks_ ? kStackBytes : 0) + 256;
    while (tail < head) {
        perf_event_header header{};
        std::memcpy(&header, data + tail % size, sizeof header);
        if (header.size < sizeof header) break;
        const std::size_t before_wrap = std::min<std::size_t>(header.size, size - tail % size);
        std::string_view record(data + tail % size, before_wrap);
        if (before_wrap < header.size) {
            record_.assign(record.begin(), record.end());
            record_.insert(record_.end(), data, data + header.size - before_wrap);
            record = {record_.data(), record_.size()};
        }
        tail += header.size;
        Event event{.core = core, .lost_since_ns = ring.whole_until_ns};
        if (!decode(header, record.substr(sizeof header), ring.faults_id, event)) continue;
        ring.whole_until_ns = event.time_ns;
        if (event.type == Event::Type::Lost && std::exchange(ring.was_full, false)) continue;
        unread_.push_back(std::move(event));
    }
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
    ring.was_full = ring.was_full || full;
    if (full) unread_.push_back({.type = Event::Type::Lost, .time_ns = now_ns, .lost_since_ns = ring.whole_until_ns});
}

void PerfEvents::read(const std::function<void(const Event&)>& visit) {
    const auto now_ns = static_cast<Ns>(wire::monotonic_ns());
    for (std::uint32_t core = 0; core < rings_.size(); ++core) read_ring(*rings_[core], core, now_ns);
    order_.clear();
    for (std::size_t i = 0; i < unread_.size(); ++i) {
        if (unread_[i].time_ns <= now_ns) order_.emplace_back(unread_[i].time_ns, i);
    }
    std::stable_sort(order_.begin(), order_.end());  // it merges, and each ring is in order
    for (const auto& [time_ns, index] : order_) visit(unread_[index]);
    std::erase_if(unread_, [&](const Event& event) { return event.time_ns <= now_ns; });
}

}  // namespace taskscope::sampling
