// PLASMA 2 itself: its threads, its kernels, and static scheduling.
//
// There, every thread runs one function of the algorithm, calls its share of the kernels, and spins on a table until
// their inputs are done. So that function is a parallel region, and each kernel a task that its caller runs at once.
#include <sched.h>
#include <ctime>

#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/quark/library.hpp"

namespace taskscope::adapters::quark {
namespace {

// One for each of PLASMA's contexts.
struct Section {
    bool open;
    taskscope_task team;
};

struct Member {
    Section* section;  // null outside one
    Section* to_join;  // the first thread's, until the barrier that follows it
    bool in_kernel;
    bool spinning;
};

AddressMap<Section, 10> g_sections;
thread_local Member t_member;

void on_init(Call& /*call*/) { describe_once("PLASMA"); }

// The first thing that PLASMA's threads ask.
void on_rank(Call& call) {
    if (t_role != Role::None) return;
    call.then([](Word rank) {
        if (as_int(rank) > 0) become_worker(as_int(rank));
    });
}

// An algorithm that needs the table sets it up behind a barrier. In the others, the threads' shares are independent.
void note_table() {
    static std::atomic<bool> said;
    if (!said.exchange(true))
        taskscope_edges_unobserved("PLASMA's static scheduling declares no dependencies; its dynamic scheduling does");
}

// Only the next thing that the thread does tells that it is over.
void end_spin() {
    if (!std::exchange(t_member.spinning, false)) return;
    taskscope_wait_end();
    taskscope_region_end();
}

void on_yield(Call& /*call*/) {
    Member& member = t_member;
    if (member.section == nullptr || member.in_kernel || std::exchange(member.spinning, true)) return;
    note_table();
    taskscope_region_begin(taskscope_intern("wait"));
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
}

// The first thread has passed the same barrier, and is on its way here. Should it never come, we go on without it.
bool await_opening(Section& section) {
    constexpr std::time_t kMostSeconds = 2;
    const std::time_t start = std::time(nullptr);
    while (!std::atomic_ref(section.open).load()) {
        if (std::time(nullptr) - start > kMostSeconds) return false;
        sched_yield();
    }
    return true;
}

void open(Section& section, const Call& call) {
    section.team = taskscope_task_submit(taskscope_intern(name_of_function(call)), TASKSCOPE_TASK_TEAM);
    std::atomic_ref(section.open) = true;
    taskscope_wait_begin(TASKSCOPE_WAIT_TEAM);
    t_member.to_join = &section;
}

// The later PLASMA, on OpenMP, has some of these names too, and no ranks.
void on_algorithm(Call& call, void* context) {
    int (*rank_in)(void*) = nullptr;
    if (t_member.section != nullptr || !find(call.library(), "plasma_rank", rank_in)) return;
    const int rank = rank_in(context);
    if (rank < 0) return;
    become_worker(rank);
    Section& section = g_sections[context];
    if (rank == 0) open(section, call);
    if (!await_opening(section)) return;
    taskscope_part_begin(section.team);
    t_member.section = &section;
    call.then([] {
        end_spin();
        t_member.section = nullptr;
        taskscope_task_end();
    });
}

void on_barrier(Call& call) {
    if (t_member.section != nullptr) {
        note_table();
        end_spin();
        on_wait<TASKSCOPE_WAIT_BARRIER>(call);
    } else if (Section* section = std::exchange(t_member.to_join, nullptr)) {
        call.then([section] {
            std::atomic_ref(section->open) = false;
            taskscope_wait_end();
        });
    } else if (t_role == Role::First) {
        on_runtime_work(call);
    }
}

// Elsewhere it is a region. That states no problem, so the BLAS calls inside it are the ones that count.
void on_kernel(Call& call) {
    const char* name = name_of_function(call);
    if (t_member.section == nullptr || t_member.in_kernel) {
        taskscope_region_begin_sized(taskscope_intern(name), 0, 0, 0, 0, 0);
        return call.then([] { taskscope_region_end(); });
    }
    end_spin();
    t_member.in_kernel = true;
    const taskscope_task task = taskscope_task_submit(taskscope_intern(name + std::strlen("CORE_")),
                                                      TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_UNDEFERRED);
    taskscope_task_begin(task);
    call.then([] {
        taskscope_task_end();
        t_member.in_kernel = false;
    });
}

}  // namespace

WRAP(PLASMA_Init, on_init)
WRAP(PLASMA_Init_Affinity, on_init)
WRAP(plasma_rank, on_rank)
WRAP(plasma_yield, on_yield)
WRAP(plasma_barrier, on_barrier)

#define IN_ALL_PRECISIONS(prefix, name, hook) \
    WRAP_BY_NAME(prefix##s##name, hook)       \
    WRAP_BY_NAME(prefix##d##name, hook) WRAP_BY_NAME(prefix##c##name, hook) WRAP_BY_NAME(prefix##z##name, hook)
#define KERNEL(name, ...) IN_ALL_PRECISIONS(CORE_, name, on_kernel)
#define PLAIN_KERNEL(name) IN_ALL_PRECISIONS(CORE_, name, on_kernel)
#define STATIC_ALGORITHM(name) IN_ALL_PRECISIONS(plasma_p, name, on_algorithm)
#include "inproc/kernels/table.def"

}  // namespace taskscope::adapters::quark
