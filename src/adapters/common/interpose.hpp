// Interposes a runtime's function whose arguments are all integers or pointers.
//
// Other versions of it export the same names with more arguments, and a preloaded adapter receives their calls too.
// So the entry point takes twelve machine words, and forwards them all to a library that it does not understand.
#pragma once

#include <taskscope/runtime.h>
#include <array>
#include <cstdarg>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "adapters/common/next_symbol.hpp"

namespace taskscope::adapters {

using Register = std::uintptr_t;
using Registers = std::array<Register, 12>;

template <typename T>
T from_register(Register value) {
    if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(value);
    } else {
        return static_cast<T>(value);
    }
}

// A hook takes the real function, then that function's arguments.
template <typename Result, typename... Arguments>
__attribute__((always_inline)) inline Register call_hook(Result (*hook)(Result (*)(Arguments...), Arguments...),
                                                         void* function, const Registers& registers) {
    const auto real = reinterpret_cast<Result (*)(Arguments...)>(function);
    return [&]<std::size_t... I>(std::index_sequence<I...>)->Register {
        if constexpr (std::is_void_v<Result>) {
            hook(real, from_register<Arguments>(registers[I])...);
            return 0;
        } else if constexpr (std::is_pointer_v<Result>) {
            return reinterpret_cast<Register>(hook(real, from_register<Arguments>(registers[I])...));
        } else {
            return static_cast<Register>(hook(real, from_register<Arguments>(registers[I])...));
        }
    }
    (std::index_sequence_for<Arguments...>{});
}

inline Register forward(void* function, const Registers& words) {
    return std::apply(
        [&](auto... word) { return reinterpret_cast<Register (*)(decltype(word)...)>(function)(word...); }, words);
}

template <typename Result, typename Real, typename... Arguments>
constexpr bool fits_six_words(Result (* /*hook*/)(Real, Arguments...)) {
    return sizeof...(Arguments) <= 6;
}

__attribute__((noinline)) Register call_with_all_words(auto hook, NextSymbol& next, const void* caller,
                                                       const Registers& words) {
    const auto [function, observed] = next.resolve(caller);
    return observed ? call_hook(hook, function, words) : forward(function, words);
}

}  // namespace taskscope::adapters

// The last six words are variadic because they may lie in the caller's own frame. Named, they would be ours to
// overwrite, and the compiler does so for a tail call.
#define INTERPOSE(symbol, hook)                                                                                    \
    extern "C" TASKSCOPE_API Register entry_of##symbol(Register, Register, Register, Register, Register, Register, \
                                                       ...) __asm__(#symbol);                                      \
    Register entry_of##symbol(Register a, Register b, Register c, Register d, Register e, Register f, ...) {       \
        static NextSymbol next(#symbol);                                                                           \
        if (void* function = next.observed(); function != nullptr && fits_six_words(hook)) [[likely]]              \
            return call_hook(hook, function, {a, b, c, d, e, f});                                                  \
        va_list rest;                                                                                              \
        va_start(rest, f);                                                                                         \
        Registers words{a, b, c, d, e, f};                                                                         \
        for (std::size_t i = 6; i < words.size(); ++i) words[i] = va_arg(rest, Register);                          \
        va_end(rest);                                                                                              \
        return call_with_all_words(hook, next, __builtin_return_address(0), words);                                \
    }
