// Each thread has a list of free continuations, and hands it back when it ends. One that an exception or a longjmp has
// skipped is lost.
#include <pthread.h>
#include <sys/mman.h>
#include <cerrno>
#include <utility>

#include "inproc/binding/call.hpp"

namespace taskscope::binding {

constinit thread_local Continuation* t_free_continuations = nullptr;

namespace {

constexpr std::size_t kAtOnce = 32;

// Nobody waits for this lock: its holder may be interrupted by the waiter, or be missing from a fork.
std::atomic<bool> g_spares_taken;
Continuation* g_spares;
pthread_key_t g_key;
bool g_has_key;

void move_some(Continuation*& from, Continuation*& to, std::size_t count) {
    for (; count > 0 && from != nullptr; --count) {
        Continuation* moved = std::exchange(from, from->next_free);
        moved->next_free = to;
        to = moved;
    }
}

void hand_back(void* key_value) {
    if (g_spares_taken.exchange(true, std::memory_order_acquire)) {
        pthread_setspecific(g_key, key_value);  // libc then tries again
        return;
    }
    move_some(t_free_continuations, g_spares, ~std::size_t{0});
    g_spares_taken.store(false, std::memory_order_release);
}

}  // namespace

bool add_free_continuations() {
    const int saved_errno = errno;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { g_has_key = pthread_key_create(&g_key, hand_back) == 0; });
    if (g_has_key) pthread_setspecific(g_key, &g_key);
    if (!g_spares_taken.exchange(true, std::memory_order_acquire)) {
        move_some(g_spares, t_free_continuations, kAtOnce);
        g_spares_taken.store(false, std::memory_order_release);
    }
    if (t_free_continuations == nullptr) {
        void* memory =
            mmap(nullptr, kAtOnce * sizeof(Continuation), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        auto* fresh = static_cast<Continuation*>(memory);
        for (std::size_t i = 1; memory != MAP_FAILED && i < kAtOnce; ++i) fresh[i - 1].next_free = &fresh[i];
        if (memory != MAP_FAILED) t_free_continuations = fresh;
    }
    errno = saved_errno;
    return t_free_continuations != nullptr;
}

}  // namespace taskscope::binding
