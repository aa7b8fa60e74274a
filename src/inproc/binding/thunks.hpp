// The thunks are part of our own code, so no page has to become executable. The n-th belongs to the n-th binding.
#pragma once

#include <cstddef>

#include "inproc/binding/call.hpp"

// Also text for the assembler.
#define TASKSCOPE_THUNK_COUNT 16384
#define TASKSCOPE_QUOTED(text) #text
#define TASKSCOPE_TEXT_OF(macro) TASKSCOPE_QUOTED(macro)

namespace taskscope::binding {

inline constexpr std::size_t kThunkCount = TASKSCOPE_THUNK_COUNT;
inline constexpr std::size_t kThunkBytes = 16;

extern "C" __attribute__((visibility("hidden"))) Binding taskscope_bindings[kThunkCount];
extern "C" __attribute__((visibility("hidden"))) char taskscope_thunks[];

inline void* thunk_of(const Binding& binding) {
    return taskscope_thunks + (&binding - taskscope_bindings) * kThunkBytes;
}

// Null for any other address.
inline Binding* binding_of(const void* thunk) {
    const Word index = (reinterpret_cast<Word>(thunk) - reinterpret_cast<Word>(taskscope_thunks)) / kThunkBytes;
    return index < kThunkCount ? &taskscope_bindings[index] : nullptr;
}

}  // namespace taskscope::binding
