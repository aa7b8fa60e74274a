// Critical sections, ordered sections and OpenMP's locks.
#include "inproc/adapters/gomp/doacross.hpp"
#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {
namespace {

// Other locks go by their addresses.
constexpr Word kUnnamedCritical = 1;
constexpr Word kOrdered = 2;

void acquire(Call& call, Word lock, taskscope_lock_request request = TASKSCOPE_LOCK_EXCLUSIVE) {
    taskscope_lock_acquire(lock, request);
    call.then([lock, site = call.return_address] { taskscope_lock_acquired(lock, site); });
}

void on_set(Call& call, Word lock) { acquire(call, lock); }
void on_unset(Call& /*call*/, Word lock) { taskscope_lock_release(lock); }

void on_test(Call& call, Word lock) {
    call.then([lock, site = call.return_address](Word taken) {
        if (as_int(taken) == 0) return;
        taskscope_lock_acquire(lock, TASKSCOPE_LOCK_EXCLUSIVE);
        taskscope_lock_acquired(lock, site);
    });
}

void on_critical_start(Call& call) { acquire(call, kUnnamedCritical); }
void on_critical_end(Call& /*call*/) { taskscope_lock_release(kUnnamedCritical); }
void on_ordered_start(Call& call) { acquire(call, kOrdered, TASKSCOPE_LOCK_IN_TURN); }
void on_ordered_end(Call& /*call*/) { taskscope_lock_release(kOrdered); }

void on_doacross_wait(Call& call, std::int64_t awaited) {
    t_doacross.begin_wait(awaited);
    call.then([site = call.return_address] { Doacross::end_wait(site); });
}

void on_doacross_post(Call& /*call*/, const std::int64_t* own) { t_doacross.post(*own); }

// libomp's tool interface tells of such a wait only when it is over.
void on_llvm_doacross_wait(Call& call, void* /*place*/, int /*thread*/, const std::int64_t* awaited) {
    on_doacross_wait(call, *awaited);
}
void on_llvm_doacross_post(Call& call, void* /*place*/, int /*thread*/, const std::int64_t* own) {
    on_doacross_post(call, own);
}
void on_llvm_doacross_init(Call& call) { t_doacross.begin_loop(call.return_address); }
void on_llvm_doacross_fini(Call& /*call*/) { t_doacross.end_loop(); }

}  // namespace

WRAP(GOMP_critical_start, on_critical_start)
WRAP(GOMP_critical_end, on_critical_end)
WRAP(GOMP_critical_name_start, on_set)
WRAP(GOMP_critical_name_end, on_unset)
WRAP(GOMP_ordered_start, on_ordered_start)
WRAP(GOMP_ordered_end, on_ordered_end)
WRAP(GOMP_doacross_wait, on_doacross_wait)
WRAP(GOMP_doacross_ull_wait, on_doacross_wait)
WRAP(GOMP_doacross_post, on_doacross_post)
WRAP(GOMP_doacross_ull_post, on_doacross_post)
WRAP_WITH_DETAIL(__kmpc_doacross_wait, kInAnyObject, on_llvm_doacross_wait)
WRAP_WITH_DETAIL(__kmpc_doacross_post, kInAnyObject, on_llvm_doacross_post)
WRAP_WITH_DETAIL(__kmpc_doacross_init, kInAnyObject, on_llvm_doacross_init)
WRAP_WITH_DETAIL(__kmpc_doacross_fini, kInAnyObject, on_llvm_doacross_fini)
WRAP(omp_set_lock, on_set)
WRAP(omp_unset_lock, on_unset)
WRAP(omp_test_lock, on_test)
WRAP(omp_set_nest_lock, on_set)
WRAP(omp_unset_nest_lock, on_unset)
WRAP(omp_test_nest_lock, on_test)
WRAP(omp_set_lock_, on_set)
WRAP(omp_unset_lock_, on_unset)
WRAP(omp_test_lock_, on_test)
WRAP(omp_set_nest_lock_, on_set)
WRAP(omp_unset_nest_lock_, on_unset)
WRAP(omp_test_nest_lock_, on_test)

}  // namespace taskscope::adapters::gomp
