// Mutexes and read-write locks. Each is tried first, and only a wait that happens is recorded.
#include <pthread.h>
#include <taskscope/locks.h>
#include <taskscope/runtime.h>
#include <taskscope/threads.h>
#include <cerrno>

#include "inproc/adapters/pthread/pthread.hpp"

namespace taskscope::adapters::pthread {
namespace {

using Operation = int (*)(void* lock);

enum Function : std::uint8_t {
    kLock,
    kUnlock,
    kRead,
    kWrite,
    kUnlockEither,
    kTryLock,
    kTryRead,
    kTryWrite,
    kFunctions
};

constexpr const char* kNames[kFunctions] = {
    "pthread_mutex_lock",    "pthread_mutex_unlock",  "pthread_rwlock_rdlock",    "pthread_rwlock_wrlock",
    "pthread_rwlock_unlock", "pthread_mutex_trylock", "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock"};

Operation g_real[kFunctions];
thread_local bool t_naming;

bool is_recorded_here(const void* site) {
    return !t_naming && taskscope_thread_has_records() != 0 && is_programs_code(site);
}

// The site is named first: that may take the loader's lock, which must not be waited for with this one held.
__attribute__((noinline)) int wait_for_lock(void* lock, Operation take, const void* site) {
    if (!is_recorded_here(site)) return take(lock);
    t_naming = true;
    const taskscope_name name = taskscope_intern_code(nullptr, nullptr, site);
    t_naming = false;
    const std::uint64_t begun = taskscope_lock_wait_begin();
    ++g_waiters[lock];
    const int result = take(lock);
    --g_waiters[lock];
    if (result == 0 || result == EOWNERDEAD) taskscope_lock_wait_end(number_of(lock), name, begun);
    return result;
}

// A try is not quite a lock for a robust mutex, or one with a priority protocol, so those are only looked at.
bool is_plain(const pthread_mutex_t& mutex) {
    constexpr int kRobustOrPriority = 16 | 32 | 64;
    return (__atomic_load_n(&mutex.__data.__kind, __ATOMIC_RELAXED) & kRobustOrPriority) == 0;
}

int lock_mutex(void* lock) {
    if (!g_has_threads.load(std::memory_order_relaxed)) return g_real[kLock](lock);
    // NOLINTNEXTLINE(cert-fio38-c): it is read in place
    const auto& mutex = *static_cast<const pthread_mutex_t*>(lock);
    if (is_plain(mutex)) {
        if (g_real[kTryLock](lock) == 0) return 0;
    } else if (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) == 0) {
        return g_real[kLock](lock);
    }
    return wait_for_lock(lock, g_real[kLock], __builtin_return_address(0));
}

template <Function Take, Function Try>
int lock_either_way(void* lock) {
    if (!g_has_threads.load(std::memory_order_relaxed)) return g_real[Take](lock);
    return g_real[Try](lock) == 0 ? 0 : wait_for_lock(lock, g_real[Take], __builtin_return_address(0));
}

__attribute__((noinline)) int hand_over(void* lock, Operation release, const void* site) {
    if (is_recorded_here(site)) taskscope_lock_hand_over(number_of(lock));
    return release(lock);
}

template <Function Release>
int unlock(void* lock) {
    if (g_waiters[lock].load(std::memory_order_relaxed) <= 0) return g_real[Release](lock);
    return hand_over(lock, g_real[Release], __builtin_return_address(0));
}

constexpr Operation kStandIns[] = {lock_mutex, unlock<kUnlock>, lock_either_way<kRead, kTryRead>,
                                   lock_either_way<kWrite, kTryWrite>, unlock<kUnlockEither>};

}  // namespace

void list_lock_names(binding::NameFilter& filter) {
    for (const char* name : std::span(kNames, std::size(kStandIns))) filter.add(binding::name_hash(name));
}

binding::Hook lock_stand_in(const binding::ElfObject& libc, const char* name) {
    for (std::size_t i = 0; i < std::size(kStandIns); ++i) {
        if (std::strcmp(name, kNames[i]) != 0) continue;
        // Before glibc 2.34, libc has forwarders, and libpthread the whole set.
        for (const char* each : kNames) {
            if (binding::find_in(libc, each) == nullptr) return nullptr;
        }
        for (std::size_t each = 0; each < kFunctions; ++each)
            g_real[each] = reinterpret_cast<Operation>(binding::find_in(libc, kNames[each]));
        return reinterpret_cast<binding::Hook>(reinterpret_cast<void*>(kStandIns[i]));
    }
    return nullptr;
}

void before_implicit_unlock(const void* mutex) {
    if (g_waiters[mutex].load(std::memory_order_relaxed) > 0) taskscope_lock_hand_over(number_of(mutex));
}

}  // namespace taskscope::adapters::pthread
