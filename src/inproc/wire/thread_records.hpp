// What <taskscope/threads.h> records. Each has its own times, so that a wait can be written before its end is known.
#pragma once

#include "inproc/wire/folds.hpp"

namespace taskscope::wire {

// In the definitions stream, and without further words: some threads have the records below.
inline constexpr ExtensionKind kFollowsThreads{27};

// As taskscope_signal and taskscope_block.
enum class ThreadAct : Word {
    Create,
    WakeOne,
    WakeAll,
    AwaitSignal,
    Join,
    Barrier,
    AwaitOutside,
    Spin,
    Nothing,
    Start
};

struct __attribute__((packed, aligned(4))) ThreadEvent {
    static constexpr ExtensionKind kKind{26};

    ExtensionKind kind = kKind;
    ThreadAct act = ThreadAct::Nothing;
    std::uint64_t object = 0;  // of Start: the thread's pthread_t
    Tick begin = 0;
    Tick end = 0;  // of a wait, once it has ended; of Start: the object of its Create
};

}  // namespace taskscope::wire
