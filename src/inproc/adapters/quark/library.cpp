// Recognises QUARK, and follows its schedulers, their threads and their sequences.
#include "inproc/adapters/quark/library.hpp"

#include <sched.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/common/safe_read.hpp"

namespace taskscope::adapters {
namespace quark {

Quark g_quark;

namespace {

constexpr int kMostWorkers = 4096;

AddressMap<Hazards*, 12> g_hazards;
AddressMap<std::int64_t, 5> g_sequence_numbers;
std::atomic<std::int64_t> g_next_sequence;

// QUARK_New's threads start before it has returned their scheduler.
std::atomic<int> g_starting;
std::atomic<const Scheduler*> g_newest;
thread_local bool t_starting;

void warn_of_layout() {
    static std::atomic<bool> said;
    if (!said.exchange(true))
        taskscope_warn("QUARK's tasks were not recorded, because its structures are not those of PLASMA 2.4 to 2.8");
}

template <typename T>
bool copy_from(const T* original, T& copy) {
    return read_safely(static_cast<const void*>(original), static_cast<void*>(&copy), sizeof(T));  // NOLINT
}

// Calls `visit(worker)` with a copy of each. False unless they all are where we expect them.
template <typename Visit>
bool check_workers(const Scheduler* scheduler, Visit visit) {
    Scheduler copy{};
    if (!copy_from(scheduler, copy) || copy.worker_count < 1 || copy.worker_count > kMostWorkers) return false;
    for (int rank = 0; rank < copy.worker_count; ++rank) {
        Worker* address = nullptr;
        Worker worker{};
        if (!copy_from(copy.workers + rank, address) || !copy_from(address, worker) || worker.rank != rank ||
            worker.scheduler != scheduler)
            return false;
        visit(worker);
    }
    return true;
}

bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && std::strtol(value, nullptr, 10) != 0;
}

void follow(const Scheduler* scheduler) {
    Hazards*& hazards = g_hazards[scheduler];
    if (!check_workers(scheduler, [](const Worker& /*any*/) {})) {
        hazards = nullptr;
        return warn_of_layout();
    }
    if (hazards == nullptr) hazards = Hazards::make();
    describe_once("QUARK");
    become_worker(0);
    static std::atomic<bool> said;
    if (is_set("QUARK_WAR_DEPENDENCIES_ENABLE") && !said.exchange(true))
        taskscope_warn(
            "with QUARK_WAR_DEPENDENCIES_ENABLE, QUARK may let a writer overtake readers; the graph still has those "
            "edges, so its span may be too long");
}

void on_setup(Call& call) {
    call.then([](Word scheduler) { follow(binding::from_word<const Scheduler*>(scheduler)); });
}

void on_new(Call& call) {
    t_starting = true;
    ++g_starting;
    call.then([](Word scheduler) {
        g_newest = binding::from_word<const Scheduler*>(scheduler);
        follow(binding::from_word<const Scheduler*>(scheduler));
        --g_starting;
        t_starting = false;
    });
}

// The first thing that QUARK_New's threads do. One that never gets a task is seen only here.
void on_set_affinity(Call& /*call*/) {
    if (t_starting || t_role != Role::None) return;
    while (g_starting.load() > 0) sched_yield();
    int rank = 0;
    const auto find_own = [&](const Worker& worker) {
        if (pthread_equal(worker.thread, pthread_self()) != 0) rank = worker.rank;
    };
    if (check_workers(g_newest.load(), find_own) && rank > 0) become_worker(rank);
}

// A thread of the program's has nothing of its own to do until this returns.
void on_worker_loop(Call& call, const Scheduler* scheduler, int rank) {
    if (hazards_of(scheduler) == nullptr) return;
    become_worker(rank, Role::Borrowed);
    if (t_role == Role::Dedicated) return;
    taskscope_state_begin(TASKSCOPE_STATE_SLEEPING);
    call.then([] { taskscope_state_end(); });
}

template <bool Frees>
void on_barrier(Call& call, const Scheduler* scheduler) {
    Hazards* hazards = hazards_of(scheduler);
    if (hazards == nullptr) return;
    taskscope_wait_begin(TASKSCOPE_WAIT_ALL);
    call.then([hazards] {
        Frees ? hazards->forget() : hazards->note_barrier();
        taskscope_wait_end();
    });
}

void on_sequence_create(Call& call) {
    call.then([](Word sequence) { g_sequence_numbers[binding::from_word<const void*>(sequence)] = g_next_sequence++; });
}

void on_sequence_wait(Call& call, const Scheduler* scheduler, const Sequence* sequence) {
    if (sequence == nullptr || hazards_of(scheduler) == nullptr) return;
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    taskscope_wait_for_sequence(number_of(sequence));
}

// The flags of a task grew by the same two event codes as the task itself. Their setter shows whether they have them.
bool find_settings(const Library& library) {
    constexpr int kThreadCountFlag = 1 << 20;
    constexpr std::ptrdiff_t kWithoutCodes = 8;
    constexpr std::ptrdiff_t kWithCodes = 10;
    void (*set_flag)(int*, int, std::intptr_t) = nullptr;
    if (!find(library, "QUARK_Task_Flag_Set", set_flag)) return false;
    alignas(8) int flags[64] = {};
    set_flag(flags, kThreadCountFlag, 1);
    const std::ptrdiff_t place = std::find(std::begin(flags), std::end(flags), 1) - flags;
    g_quark.settings_offset = sizeof(Task) + sizeof(int) * static_cast<std::size_t>(place - kWithoutCodes);
    return place == kWithoutCodes || place == kWithCodes;
}

bool attach(const Library& library) {
    g_quark = {.library = &library, .execution_waits = library.object.defines("QUARK_Execute_Task_Packed")};
    return find(library, "QUARK_Task_Init", g_quark.task_init) &&
           find(library, "QUARK_Task_Pack_Arg", g_quark.pack_argument) &&
           find(library, "QUARK_Insert_Task_Packed", g_quark.insert_packed) && find_settings(library);
}

}  // namespace

Hazards* hazards_of(const Scheduler* scheduler) { return scheduler != nullptr ? g_hazards[scheduler] : nullptr; }

bool can_follow(const Scheduler* scheduler, const Task& task) {
    if (hazards_of(scheduler) == nullptr) return false;
    const int threads = settings_of(task).threads;
    if (task.status == 0 && task.level == 0 && task.number > 0 && threads >= 0 && threads <= kMostWorkers) return true;
    warn_of_layout();
    return false;
}

std::int64_t number_of(const Sequence* sequence) { return g_sequence_numbers[sequence]; }

void become_worker(int rank, Role role) {
    if (t_role != Role::None) return;
    t_role = rank == 0 ? Role::First : role;
    const bool dedicated = t_role == Role::Dedicated;
    char name[24];
    static_cast<void>(std::snprintf(name, sizeof name, "thread %d", rank));
    const taskscope_worker_info info{sizeof info, static_cast<std::uint32_t>(rank), 0, dedicated ? 1U : 0U, name,
                                     "cpu"};
    taskscope_worker_begin(&info);
}

Worker* own_worker(const Scheduler& scheduler) {
    static thread_local int last_rank;
    const auto is_own = [](const Worker* worker) { return pthread_equal(worker->thread, pthread_self()) != 0; };
    if (last_rank < scheduler.worker_count && is_own(scheduler.workers[last_rank])) return scheduler.workers[last_rank];
    Worker** const end = scheduler.workers + scheduler.worker_count;
    Worker** const own = std::find_if(scheduler.workers, end, is_own);
    if (own == end) return nullptr;
    last_rank = (*own)->rank;
    return *own;
}

void describe_once(const char* runtime) {
    static std::atomic<bool> described;
    if (described.exchange(true)) return;
    const taskscope_runtime_info info{
        sizeof info, TASKSCOPE_POLICY_STEAL_FIFO, TASKSCOPE_RUNTIME_PRIORITIES, 0, runtime, "", ""};
    taskscope_runtime_describe(&info);
}

WRAP(QUARK_Setup, on_setup)
WRAP(QUARK_New, on_new)
WRAP(quark_setaffinity, on_set_affinity)
WRAP(QUARK_Worker_Loop, on_worker_loop)
WRAP(QUARK_Barrier, on_barrier<false>)
WRAP(QUARK_Waitall, on_barrier<false>)
WRAP(QUARK_Free, on_barrier<true>)
WRAP(QUARK_Delete, on_barrier<true>)
WRAP(QUARK_Sequence_Create, on_sequence_create)
WRAP(QUARK_Sequence_Wait, on_sequence_wait)
WRAP(QUARK_Sequence_Destroy, on_sequence_wait)

}  // namespace quark

// QUARK, PLASMA and its kernels may be three libraries, with no name in common.
bool is_runtime(const ElfObject& /*object*/) { return true; }

bool understands(Library& library) {
    if (!library.object.defines("QUARK_Insert_Task")) return true;
    if (!is_only_copy(library)) return false;
    if (quark::attach(library)) return true;
    quark::warn_of_layout();
    return false;
}

}  // namespace taskscope::adapters
