// The definitions stream: names, modules and descriptions. They are kept in the host as well as published, so that a
// full pool only delays them and the child of a fork can publish them again.
#pragma once

#include <span>

#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/thread_log.hpp"

namespace taskscope::recorder {

// Guards everything that is defined once per process.
extern YieldingLock g_definitions_lock;

// Call these two with the lock held.
void* allocate_forever(std::size_t bytes);
void add_definition(std::span<const wire::Word> record);

// Takes the lock itself.
template <wire::RecordType Type, typename... Words>
void define(wire::Word argument, Words... words) {
    static_assert(wire::payload_field(Type) == sizeof...(Words));
    const Entry entry;
    if (entry.reentered() || !is_recording()) return;
    const HostStateGuard host;
    const LockGuard guard(g_definitions_lock);
    const std::array<wire::Word, 1 + sizeof...(Words)> record{wire::header_word(Type, argument), words...};
    add_definition(record);
}

// A definition that is only its kind. It needs an Entry, and takes the lock itself.
inline void announce(wire::ExtensionKind kind) {
    const LockGuard guard(g_definitions_lock);
    add_definition(
        std::array{wire::header_word(wire::RecordType::Extension, 0), wire::Word{1}, static_cast<wire::Word>(kind)});
}

void publish_pending_definitions();
void republish_definitions_after_fork();

}  // namespace taskscope::recorder
