// Puts a hook in front of a function that StarPU calls through a pointer.
//
// The structures that hold such pointers are copied, by StarPU and by programs, so a hook cannot look up whose place it
// took. Instead each original function gets a stand-in of its own, which calls `Hook(original, arguments...)`.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

namespace taskscope::adapters::starpu {

template <auto Hook, std::size_t Slots = 32>
class StandIns;

template <typename Result, typename... Arguments, Result (*Hook)(Result (*)(Arguments...), Arguments...),
          std::size_t Slots>
class StandIns<Hook, Slots> {
public:
    using Function = Result (*)(Arguments...);

    // False once the slots have run out. The first is for a null pointer.
    static bool install(Function& field) {
        const std::atomic_ref shared(field);
        Function original = shared.load(std::memory_order_relaxed);
        if (is_stand_in(original)) return true;
        for (std::size_t slot = original == nullptr ? 0 : 1; slot < Slots; ++slot) {
            Function owner = originals_[slot].load(std::memory_order_relaxed);
            if (owner == nullptr && originals_[slot].compare_exchange_strong(owner, original)) owner = original;
            if (owner != original) continue;
            shared.compare_exchange_strong(original, kStandIns[slot]);
            return true;
        }
        return false;
    }

    // Unless the field has been given another function meanwhile.
    static void remove(Function& field, Function replacement) {
        const std::atomic_ref shared(field);
        Function present = shared.load(std::memory_order_relaxed);
        if (is_stand_in(present)) shared.compare_exchange_strong(present, replacement);
    }

    static bool is_stand_in(Function function) {
        return std::find(kStandIns.begin(), kStandIns.end(), function) != kStandIns.end();
    }

private:
    template <std::size_t Slot>
    static Result call(Arguments... arguments) {
        return Hook(originals_[Slot].load(std::memory_order_acquire), arguments...);
    }

    template <std::size_t... Slot>
    static constexpr std::array<Function, Slots> all(std::index_sequence<Slot...> /*slots*/) {
        return {call<Slot>...};
    }

    static inline std::atomic<Function> originals_[Slots];
    static inline const std::array<Function, Slots> kStandIns = all(std::make_index_sequence<Slots>());
};

}  // namespace taskscope::adapters::starpu
