// A call of the program's, on its way to the definition that the loader chose for it.
//
// A thunk saves the registers that can hold arguments, and runs the adapter's hook. Then it restores them and jumps to
// the definition, with the stack just as the caller left it. So all arguments and results pass, whatever they are.
// For a hook that also wants the call's end, the return address moves into a Continuation, which is not on the stack.
// Unwinders find it there, so exceptions pass; like a longjmp, they skip the continuation.
#pragma once

#include <taskscope/taskscope.h>
#include <atomic>
#include <cstdint>
#include <new>
#include <type_traits>

namespace taskscope::binding {

using Word = std::uintptr_t;

struct Call;
struct Library;

using Hook = void (*)(Call& call);

// With this as its `detail`, the hook is no Hook: it has the definition's own signature, and the thunk only jumps to
// it. That is for a function so short that saving the registers would double its cost.
inline constexpr std::uint32_t kStandIn = 0xFFFFFFFF;

// One wrapped definition. Its thunk knows no other.
struct Binding {
    Hook hook;  // null while the thunk is free
    void* target;
    Library* library;
    std::uint32_t detail;               // what the adapter said when it claimed the name
    std::atomic<std::uint32_t> learnt;  // the adapter's own; 0 at first
};

// The assembly knows its first three fields.
struct alignas(64) Continuation {
    Word saved_register;
    Word return_address;
    void (*resume)(Continuation& self, Word result);
    Continuation* next_free;
    alignas(16) unsigned char state[480];
};

TASKSCOPE_API extern constinit thread_local Continuation* t_free_continuations;
TASKSCOPE_API bool add_free_continuations();

// A hook must ask this before it begins anything that it will have to end.
inline bool can_continue() { return t_free_continuations != nullptr || add_free_continuations(); }

// Where the definition of a continued call returns to.
extern "C" TASKSCOPE_API const char taskscope_resume[];
extern "C" TASKSCOPE_API const char taskscope_resume_tail_call[];
extern "C" TASKSCOPE_API const char taskscope_just_return[];

template <typename T>
T from_word(Word word) {
    if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(word);
    } else if constexpr (std::is_same_v<T, bool>) {
        return (word & 0xFF) != 0;
    } else {
        return static_cast<T>(word);
    }
}

// The thunk's frame. The caller's own follows it, and starts with the arguments that have no register.
struct Call {
#if defined(__x86_64__)
    static constexpr unsigned kRegisters = 6;
#else
    static constexpr unsigned kRegisters = 8;
#endif

    Word registers[kRegisters];
    Word other_register;  // the count of a variadic call's vectors; on Arm, the address of a large result
    Binding* binding;
    const void* target;
    Continuation* continuation;
    Word vectors[16];
    Word frame_pointer;  // the caller's, on x86-64
    const void* return_address;

    Library& library() const { return *binding->library; }
    const Word* stack() const { return reinterpret_cast<const Word*>(this + 1); }
    bool follows_continued_call() const {
        return return_address == taskscope_resume || return_address == taskscope_resume_tail_call;
    }

    // Counting integers and pointers only. The call must have that many.
    Word word(unsigned index) const { return index < kRegisters ? registers[index] : stack()[index - kRegisters]; }
    template <typename T>
    T argument(unsigned index) const {
        return from_word<T>(word(index));
    }
    template <unsigned Index, typename T>
    void replace(T value) {
        static_assert(Index < 6, "the others lie in the caller's frame");
        registers[Index] = (Word)value;  // NOLINT(google-readability-casting): an integer or a pointer
    }

    // For a hook that has made the call itself.
    void finish(Word result) {
        (kRegisters == 6 ? other_register : registers[0]) = result;
        target = taskscope_just_return;
    }

    // Keeps a State until the definition returns, and then calls it with the integer result. At most once a call.
    template <typename State, typename... Arguments>
    State& keep(Arguments&&... arguments) {
        static_assert(sizeof(State) <= sizeof Continuation::state);
        static_assert(alignof(State) <= 16);
        continuation = t_free_continuations;
        t_free_continuations = continuation->next_free;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        continuation->resume = resume<State>;
        return *new (continuation->state) State(static_cast<Arguments&&>(arguments)...);
    }

    // `after` takes the result, or nothing.
    template <typename After>
    void then(After after) {
        keep<After>(after);
    }

private:
    template <typename State>
    static void resume(Continuation& self, Word result) {
        State& state = *std::launder(reinterpret_cast<State*>(self.state));
        if constexpr (std::is_invocable_v<State&>) {
            state();
        } else {
            state(result);
        }
        state.~State();
        self.next_free = t_free_continuations;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        t_free_continuations = &self;
    }
};

}  // namespace taskscope::binding
