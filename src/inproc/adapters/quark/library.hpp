// The program's QUARK and its schedulers, and what the parts of this adapter share.
#pragma once

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/quark/hazards.hpp"
#include "inproc/adapters/quark/objects.hpp"

namespace taskscope::adapters::quark {

struct Quark {
    const Library* library;
    Task* (*task_init)(Scheduler*, Body, void* flags);
    void (*pack_argument)(Scheduler*, Task*, int bytes, void* address, int flags);
    void* insert_packed;
    std::size_t settings_offset;  // in a task
    bool execution_waits;         // QUARK_Execute_Task first waits for its data
};

extern Quark g_quark;

// Null if the scheduler is not followed.
Hazards* hazards_of(const Scheduler* scheduler);
// The same for one of its tasks that is about to be inserted.
bool can_follow(const Scheduler* scheduler, const Task& task);

inline const TaskSettings& settings_of(const Task& task) {
    return *reinterpret_cast<const TaskSettings*>(reinterpret_cast<const char*>(&task) + g_quark.settings_offset);
}

std::int64_t number_of(const Sequence* sequence);

// PLASMA's threads serve QUARK and static scheduling in turn, and are declared by whichever sees them first.
enum class Role : std::uint8_t { None, First, Dedicated, Borrowed };
inline thread_local Role t_role;
void become_worker(int rank, Role role = Role::Dedicated);  // rank 0 is always First
// The calling thread's; null if it is none of the scheduler's.
Worker* own_worker(const Scheduler& scheduler);

void describe_once(const char* runtime);

}  // namespace taskscope::adapters::quark
