// The frame has a personality routine of its own, which an unwinder calls as it passes, while the frame is still whole.
#include "inproc/adapters/tbb/finishing.hpp"

#include <unwind.h>
#include <utility>

namespace taskscope::adapters {
namespace {

struct Pending {
    void (*finish)(void*);
    void* argument;
    Pending* outer;
};

thread_local Pending* t_innermost;

}  // namespace

extern "C" __attribute__((used)) _Unwind_Reason_Code taskscope_finish_on_unwinding(int /*version*/,
                                                                                   _Unwind_Action actions) {
    if (const Pending* pending = t_innermost; pending != nullptr && (actions & _UA_CLEANUP_PHASE) != 0) {
        t_innermost = pending->outer;
        pending->finish(pending->argument);
    }
    return _URC_CONTINUE_UNWIND;
}

void* exchange_pending_calls(void* calls) { return std::exchange(t_innermost, static_cast<Pending*>(calls)); }

__attribute__((noinline)) void call_and_finish(const binding::Call& call, void (*finish)(void*), void* argument) {
    using binding::Word;
    asm volatile(".cfi_personality 0x1b, taskscope_finish_on_unwinding");  // as a signed offset of four bytes
    Pending pending{finish, argument, t_innermost};
    t_innermost = &pending;
    reinterpret_cast<void (*)(Word, Word, Word, Word)>(call.binding->target)(call.word(0), call.word(1), call.word(2),
                                                                             call.word(3));
    t_innermost = pending.outer;
    finish(argument);
}

}  // namespace taskscope::adapters
