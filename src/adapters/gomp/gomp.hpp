// What the parts of the libgomp adapter share. The program keeps its own runtime: each GOMP_* entry point that matters
// is interposed, and the outlined function that it is given is replaced by a trampoline that reports begin and end.
#pragma once

#include <taskscope/runtime.h>

#include "adapters/common/next_symbol.hpp"

namespace taskscope::adapters::gomp {

using Body = void (*)(void*);

struct ThreadState {
    Body body;      // the outlined function now running: unlike a return address, it is surely in the program's module
    bool in_final;  // tasks created inside a final task are undeferred
};

inline thread_local ThreadState t_state;

inline const void* address_of(Body body) { return reinterpret_cast<const void*>(body); }

inline NextSymbol::Target resolve_in_context(NextSymbol& symbol, const void* return_address) {
    return symbol.resolve(t_state.body != nullptr ? address_of(t_state.body) : return_address);
}

// `body` tells which copy of libgomp to ask about the calling thread.
void ensure_worker(Body body);

}  // namespace taskscope::adapters::gomp
