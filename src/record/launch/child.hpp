// The command that the user asked us to run.
#pragma once

#include <sys/signalfd.h>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "record/launch/signal_witness.hpp"

namespace taskscope::launch {

// Carries the exit code that a shell would give: 127 if there is no such program, 126 if it cannot be run.
class CannotRun : public std::runtime_error {
public:
    CannotRun(const std::string& program, int error);
    int exit_code() const { return exit_code_; }

private:
    int exit_code_;
};

// Searches PATH as a shell does. Throws CannotRun.
std::string find_program(const std::string& name);

struct ExitStatus {
    bool signalled = false;
    int number = 0;

    int shell_code() const { return signalled ? 128 + number : number; }
    // If it was a signal, we die by it too: a shell ends its loop on Ctrl-C only then. Otherwise returns the code.
    int imitate() const;
};

// While it lives, we stand in for the child: signals sent to us go to it, and we stop when it stops.
class Child {
public:
    // `output_fd`, if given, replaces the child's stdout. Throws CannotRun.
    Child(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output_fd = -1);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    int pid() const { return pid_; }
    int event_fd() const { return signals_.get(); }

    // Closes the descriptors that we inherited, but for standard error, so that a pipe ends when the child closes it.
    static void let_go_of_streams();

    // Forwards pending signals; gives the status once the child has ended. Never blocks.
    std::optional<ExitStatus> poll();
    ExitStatus wait();

private:
    void restore_signals() const;
    std::vector<signalfd_siginfo> take_signals() const;
    void forward_signals();
    void forward(const signalfd_siginfo& signal) const;

    sigset_t original_mask_{};
    struct sigaction original_child_action_ {};
    FileDescriptor signals_;
    int pid_ = -1;
    std::optional<SignalWitness> witness_;
    std::optional<ExitStatus> status_;
};

}  // namespace taskscope::launch
