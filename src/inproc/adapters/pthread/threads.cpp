// The creation of threads, their waits, and what ends those.
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <taskscope/threads.h>
#include <cerrno>

#include "inproc/adapters/pthread/pthread.hpp"

namespace taskscope::adapters::pthread {
namespace {

using Routine = void* (*)(void*);

// From pthread_create until the new thread has read it.
struct Birth {
    std::atomic<std::uint64_t> number;  // 0 while it is free
    Routine routine;
    void* argument;
};

Birth g_births[2048];
std::atomic<std::uint64_t> g_last_birth;
std::atomic<bool> g_following;

bool is_wanted(const Call& call) {
    return g_following.load(std::memory_order_relaxed) && !has_runtime() && is_programs_code(call.return_address);
}

bool follow_caller(const Call& call) {
    if (has_runtime() || !is_programs_code(call.return_address) || !binding::can_continue() ||
        taskscope_thread_follow(0) == 0)
        return false;
    if (!g_following.load(std::memory_order_relaxed)) g_following = g_has_threads = true;
    return true;
}

void* start_thread(void* argument) {
    auto& birth = *static_cast<Birth*>(argument);
    const Routine routine = birth.routine;
    void* own_argument = birth.argument;
    const std::uint64_t number = birth.number.exchange(0);
    if (binding::can_continue()) taskscope_thread_follow(number);
    return routine(own_argument);
}

void on_create(Call& call) {
    g_has_threads = true;
    if (!follow_caller(call)) return;
    const std::uint64_t number = ++g_last_birth;
    Birth& birth = g_births[number % std::size(g_births)];
    if (std::uint64_t free = 0; !birth.number.compare_exchange_strong(free, number)) return;
    birth.routine = call.argument<Routine>(2);
    birth.argument = call.argument<void*>(3);
    call.replace<2>(start_thread);
    call.replace<3>(&birth);
    taskscope_thread_signal(TASKSCOPE_SIGNAL_CREATE, number);
    call.then([&birth](Word error) {
        if (static_cast<int>(error) != 0) birth.number = 0;
    });
}

// 0 if the wait is not recorded.
std::uint64_t begin_block(const Call& call, taskscope_block kind, std::uint64_t object) {
    const bool recorded = is_wanted(call) && taskscope_thread_has_records() != 0 && binding::can_continue();
    return recorded ? taskscope_thread_block(kind, object) : 0;
}

template <taskscope_block Kind>
void on_block(Call& call) {
    const std::uint64_t object = Kind == TASKSCOPE_BLOCK_JOIN || Kind == TASKSCOPE_BLOCK_BARRIER ? call.word(0) : 0;
    const std::uint64_t begun = begin_block(call, Kind, object);
    if (begun == 0) return;
    call.then([object, begun](Word result) {
        const bool failed = Kind == TASKSCOPE_BLOCK_JOIN && static_cast<int>(result) != 0;
        taskscope_thread_unblock(failed ? TASKSCOPE_BLOCK_OUTSIDE : Kind, object, begun);
    });
}

bool await_signal(Call& call, const void* object) {
    const std::uint64_t begun = begin_block(call, TASKSCOPE_BLOCK_SIGNAL, number_of(object));
    if (begun == 0) return false;
    ++g_waiters[object];
    call.then([object, begun](Word result) {
        --g_waiters[object];
        const bool woken = static_cast<int>(result) == 0;
        taskscope_thread_unblock(woken ? TASKSCOPE_BLOCK_SIGNAL : TASKSCOPE_BLOCK_OUTSIDE, number_of(object), begun);
    });
    return true;
}

void wake(const Call& call, const void* object, taskscope_signal kind) {
    if (g_waiters[object].load(std::memory_order_relaxed) > 0 && is_wanted(call))
        taskscope_thread_signal(kind, number_of(object));
}

template <taskscope_signal Kind>
void on_wake(Call& call) {
    wake(call, call.argument<const void*>(0), Kind);
}

void on_condition_wait(Call& call) {
    if (await_signal(call, call.argument<const void*>(0))) before_implicit_unlock(call.argument<const void*>(1));
}

// The members of a pool of processes start no thread, and are known by the semaphores that they share.
void on_semaphore_try(Call& call) {
    constexpr std::size_t kSharedFlag = 2;  // its place in glibc's sem_t
    if (call.argument<const int*>(0)[kSharedFlag] != 0) follow_caller(call);
}

void on_semaphore_wait(Call& call) {
    on_semaphore_try(call);
    await_signal(call, call.argument<const void*>(0));
}

// std::future, std::latch and their like are built on it.
void on_system_call(Call& call) {
    if (call.argument<long>(0) != SYS_futex) return;
    const auto* object = call.argument<const void*>(1);
    const int operation = call.argument<int>(2) & FUTEX_CMD_MASK;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) await_signal(call, object);
    if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        wake(call, object, call.argument<int>(3) == 1 ? TASKSCOPE_SIGNAL_ONE : TASKSCOPE_SIGNAL_ALL);
}

bool is_stored_file(int descriptor) {
    const int saved_errno = errno;
    struct stat status {};
    const bool stored = fstat(descriptor, &status) == 0 && (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode));
    errno = saved_errno;
    return stored;
}

// To read a file is work, and to read a pipe is to wait.
void on_read(Call& call) {
    const std::uint64_t begun = begin_block(call, TASKSCOPE_BLOCK_OUTSIDE, 0);
    if (begun == 0) return;
    call.then([begun, descriptor = call.argument<int>(0)] {
        const bool waited =
            taskscope_thread_blocked_long(TASKSCOPE_BLOCK_OUTSIDE, begun) != 0 && !is_stored_file(descriptor);
        taskscope_thread_unblock(waited ? TASKSCOPE_BLOCK_OUTSIDE : TASKSCOPE_BLOCK_NONE, 0, begun);
    });
}

constexpr binding::Hook kOutside = on_block<TASKSCOPE_BLOCK_OUTSIDE>;

constexpr Wrapped kHooks[] = {{"pthread_create", on_create},
                              {"pthread_join", on_block<TASKSCOPE_BLOCK_JOIN>},
                              {"pthread_timedjoin_np", on_block<TASKSCOPE_BLOCK_JOIN>},
                              {"pthread_clockjoin_np", on_block<TASKSCOPE_BLOCK_JOIN>},
                              {"pthread_barrier_wait", on_block<TASKSCOPE_BLOCK_BARRIER>},
                              {"pthread_cond_wait", on_condition_wait},
                              {"pthread_cond_timedwait", on_condition_wait},
                              {"pthread_cond_clockwait", on_condition_wait},
                              {"pthread_cond_signal", on_wake<TASKSCOPE_SIGNAL_ONE>},
                              {"pthread_cond_broadcast", on_wake<TASKSCOPE_SIGNAL_ALL>},
                              {"sem_wait", on_semaphore_wait},
                              {"sem_timedwait", on_semaphore_wait},
                              {"sem_clockwait", on_semaphore_wait},
                              {"sem_trywait", on_semaphore_try},
                              {"sem_post", on_wake<TASKSCOPE_SIGNAL_ONE>},
                              {"syscall", on_system_call},
                              {"sched_yield", on_block<TASKSCOPE_BLOCK_SPIN>},
                              {"read", on_read},
                              {"recv", kOutside},
                              {"recvfrom", kOutside},
                              {"recvmsg", kOutside},
                              {"accept", kOutside},
                              {"accept4", kOutside},
                              {"poll", kOutside},
                              {"ppoll", kOutside},
                              {"select", kOutside},
                              {"pselect", kOutside},
                              {"epoll_wait", kOutside},
                              {"epoll_pwait", kOutside},
                              {"wait", kOutside},
                              {"waitpid", kOutside},
                              {"wait4", kOutside},
                              {"waitid", kOutside},
                              {"sigwait", kOutside},
                              {"sigwaitinfo", kOutside},
                              {"sigtimedwait", kOutside},
                              {"pause", kOutside}};

}  // namespace

std::span<const Wrapped> thread_hooks() { return kHooks; }

}  // namespace taskscope::adapters::pthread
