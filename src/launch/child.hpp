// The command that the user asked us to run.
#pragma once

#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/file.hpp"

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
};

// While it lives, signals sent to us go to the child instead.
class Child {
public:
    // `output_fd`, if given, replaces the child's stdout. Throws CannotRun.
    Child(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output_fd = -1);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    int pid() const { return pid_; }
    int event_fd() const { return signals_.get(); }

    // Forwards pending signals; gives the status once the child has ended. Never blocks.
    std::optional<ExitStatus> poll();
    ExitStatus wait();

private:
    void restore_signals() const;

    sigset_t original_mask_{};
    struct sigaction original_child_action_ {};
    FileDescriptor signals_;
    int pid_ = -1;
    std::optional<ExitStatus> status_;
};

}  // namespace taskscope::launch
