// Tells a signal that was sent to us alone from one that the program has had as well.
//
// A terminal, `kill -- -GROUP` and a batch system signal every process, and nothing in a signal says so. The witness
// is a small process beside us, which nobody signals on its own: what it gets, the program gets.
#pragma once

#include <vector>

#include "base/file.hpp"

namespace taskscope::launch {

class SignalWitness {
public:
    // All signals must be blocked. If it cannot start, it witnesses none.
    explicit SignalWitness(int program);
    ~SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;

    int pid() const { return pid_; }
    // Those that it has got since the last call.
    std::vector<int> take_signals() const;
    // We are about to stop because the program has. It will wake us if only the program is continued.
    void watch_stopped_program() const;

private:
    FileDescriptor link_;
    int pid_ = -1;
};

}  // namespace taskscope::launch
