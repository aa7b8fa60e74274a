#include "inproc/adapters/ompt/locks.hpp"

#include <taskscope/locks.h>
#include <utility>

namespace taskscope::adapters::ompt {
namespace {

// libomp says nothing of a try that fails, or of a nested lock that the thread holds already. That shows only at its
// next request.
thread_local ompt_wait_id_t t_requested;

void on_acquire(ompt_mutex_t kind, unsigned /*hint*/, unsigned /*implementation*/, ompt_wait_id_t lock,
                const void* /*site*/) {
    if (kind == ompt_mutex_atomic) return;
    if (const ompt_wait_id_t failed = std::exchange(t_requested, lock)) taskscope_lock_give_up(failed);
    taskscope_lock_acquire(lock, kind == ompt_mutex_ordered ? TASKSCOPE_LOCK_IN_TURN : TASKSCOPE_LOCK_EXCLUSIVE);
}

void on_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void* site) {
    if (kind == ompt_mutex_atomic) return;
    t_requested = 0;
    taskscope_lock_acquired(lock, site);
}

void on_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void* /*site*/) {
    if (kind != ompt_mutex_atomic) taskscope_lock_release(lock);
}

}  // namespace

void subscribe_to_locks(ompt_set_callback_t set_callback) {
    set_callback(ompt_callback_mutex_acquire, reinterpret_cast<ompt_callback_t>(on_acquire));
    set_callback(ompt_callback_mutex_acquired, reinterpret_cast<ompt_callback_t>(on_acquired));
    set_callback(ompt_callback_mutex_released, reinterpret_cast<ompt_callback_t>(on_released));
}

}  // namespace taskscope::adapters::ompt
