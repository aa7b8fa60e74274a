// What the parts of the adapter for libc's threads share.
//
// These functions are called by every program, from signal handlers, allocators and other profilers too. So nothing
// here allocates or takes a lock, and until the process has a second thread, a hook only tests a flag.
#pragma once

#include <atomic>
#include <span>

#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters::pthread {

using binding::Call;
using binding::Word;

struct Wrapped {
    const char* name;
    binding::Hook hook;
};

std::span<const Wrapped> thread_hooks();

// A stand-in, as binding/call.hpp has it, or null. It learns its target from libc.
binding::Hook lock_stand_in(const binding::ElfObject& libc, const char* name);
void list_lock_names(binding::NameFilter& filter);
void before_implicit_unlock(const void* mutex);

// Whether the program is known to have a runtime, or to be a launcher of MPI: then only its locks are of interest.
bool has_runtime();
// False for the code of runtimes, of MPI, of allocators, and our own.
bool is_programs_code(const void* address);

inline std::atomic<bool> g_has_threads;

// How many threads wait for the objects that share an entry. Too high a count costs only a needless record.
class Waiters {
public:
    std::atomic<std::int32_t>& operator[](const void* object) {
        return counts_[reinterpret_cast<Word>(object) * 0x9E3779B97F4A7C15 >> (64 - kBits)];
    }

private:
    static constexpr unsigned kBits = 11;

    std::atomic<std::int32_t> counts_[1U << kBits];
};

inline Waiters g_waiters;

inline std::uint64_t number_of(const void* object) { return reinterpret_cast<Word>(object); }

}  // namespace taskscope::adapters::pthread
