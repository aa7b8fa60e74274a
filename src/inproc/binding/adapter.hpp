// What the binder and an adapter know of each other.
//
// An adapter exports none of the names that it wraps. It tells the binder which they are, and the binder puts a thunk
// in front of each definition of them, in whatever library and whenever that is loaded.
#pragma once

#include "inproc/binding/call.hpp"
#include "inproc/binding/elf_object.hpp"

namespace taskscope::binding {

// The hashes of all names that some adapter may want. It spares the binder a look at the others.
class NameFilter {
public:
    void add(std::uint32_t hash) {
        for (const std::uint32_t bit : {first_bit(hash), second_bit(hash)})
            bits_[bit / 64] |= std::uint64_t{1} << bit % 64;
    }
    bool may_hold(std::uint32_t hash) const { return has(first_bit(hash)) && has(second_bit(hash)); }

private:
    static constexpr unsigned kBits = 18;

    // An object's table does not keep a hash's lowest bit.
    static std::uint32_t first_bit(std::uint32_t hash) { return (hash | 1) * 0x9E3779B1U >> (32 - kBits); }
    static std::uint32_t second_bit(std::uint32_t hash) { return (hash | 1) * 0x85EBCA6BU >> (32 - kBits); }
    bool has(std::uint32_t bit) const { return (bits_[bit / 64] >> bit % 64 & 1) != 0; }

    std::uint64_t bits_[(1U << kBits) / 64];
};

struct Claim {
    Hook hook = nullptr;  // null: not wanted
    std::uint32_t detail = 0;
};

// Exported as `taskscope_adapter`. Its functions may run before any constructor has, and must not call the object.
struct Adapter {
    std::uint32_t version;
    void (*list_names)(NameFilter& filter);
    Claim (*claim)(const ElfObject& object, const char* name);
};

inline constexpr std::uint32_t kAdapterVersion = 1;

// A loaded object, as far as one adapter has claimed definitions in it.
struct Library {
    enum class Verdict : std::uint8_t { Unjudged, Judging, Observed, Forwarded };

    ElfObject object;
    const Adapter* adapter;  // null once it has been unloaded
    std::atomic<Verdict> verdict;
    const Symbol* witness;  // one that was redirected: a fresh copy at the same address has it as it was

    const char* path() const { return object.path; }
};

// These give the definition itself and not its thunk, or null. Unlike dlsym, they leave dlerror's message alone and
// never wait for a constructor that another thread is running.
TASKSCOPE_API void* find_in(const ElfObject& object, const char* name);
TASKSCOPE_API void* find_in_dependencies(const ElfObject& object, const char* name);  // and in the object
TASKSCOPE_API void* find_in_program(const char* name);

// Null if no object holds the address.
TASKSCOPE_API const char* path_around(const void* address);
TASKSCOPE_API Library* library_around(const Adapter& adapter, const void* address);

}  // namespace taskscope::binding

// Every adapter exports this name, and each must see its own.
extern "C" __attribute__((visibility("protected"))) const taskscope::binding::Adapter taskscope_adapter;
