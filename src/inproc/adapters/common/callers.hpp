// Who called the function that starts a parallel region. It is one step of unwinding, learnt once for each site.
#pragma once

#include <taskscope/loops.h>
#include <cstdint>

namespace taskscope::adapters {

// A function's registers at a call, as they are once it has returned.
struct CallFrame {
    const void* site;
    std::uintptr_t stack_pointer;  // 0 if unknown
    std::uintptr_t frame_pointer;
};

// `name_outside_modules` may be null, and may return 0.
taskscope_name name_of_caller(const CallFrame& frame, taskscope_name (*name_outside_modules)(const void*));

}  // namespace taskscope::adapters
