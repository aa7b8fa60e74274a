// Passes a call on without knowing its prototype, so that no argument is ever converted: not an integer of either
// width, not a float, not the lengths that Fortran appends for its strings.
//
// On x86-64 and on 64-bit Arm, integers and pointers take one set of registers and then the stack, and floating-point
// values take another. A function that declares more of each than any routine has therefore forwards all of them bit
// for bit; the surplus is read from the caller's stack and ignored.
#pragma once

#include <taskscope/taskscope.h>
#include <atomic>

#include "adapters/common/next_symbol.hpp"

namespace taskscope::adapters::blas {

using Word = long;

// Returned in the two registers that hold a real or a complex result.
struct Real {
    double first;
    double second;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EIGHT(type, p) type p##0, type p##1, type p##2, type p##3, type p##4, type p##5, type p##6, type p##7
#define FOUR(type, p) type p##0, type p##1, type p##2, type p##3
// NOLINTEND(bugprone-macro-parentheses)
// No routine of BLAS or LAPACK in the table takes more than 15 words, string lengths included.
#define PARAMETERS EIGHT(Word, a), EIGHT(Word, b), FOUR(double, x)
#define ARGUMENTS EIGHT(, a), EIGHT(, b), FOUR(, x)

// Each exported function only says which it is, and jumps to a forwarder of the same prototype.
template <typename Entry>
struct Call {
    Entry* entry;
    const void* caller;
};

inline taskscope_name intern_once(std::atomic<taskscope_name>& name, const char* text) {
    if (name.load(std::memory_order_relaxed) == 0) name.store(taskscope_intern(text), std::memory_order_relaxed);
    return name.load(std::memory_order_relaxed);
}

}  // namespace taskscope::adapters::blas
