#include "record/launch/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <sstream>
#include <thread>

#include "base/error.hpp"

namespace taskscope::launch {
namespace {

// As if it had been sent to us, with nothing in its way.
void take_default_action(int signal) {
    struct sigaction by_default {};
    struct sigaction before {};
    by_default.sa_handler = SIG_DFL;
    sigaction(signal, &by_default, &before);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    kill(getpid(), signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    sigprocmask(SIG_BLOCK, &only, nullptr);
    sigaction(signal, &before, nullptr);
}

int why_not_runnable(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

CannotRun::CannotRun(const std::string& program, int error)
    : std::runtime_error(fmt::format("cannot run {}: {}", program, errno_text(error))),
      exit_code_(error == ENOENT ? 127 : 126) {}

std::string find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) {
        if (const int error = why_not_runnable(name); error != 0) throw CannotRun(name, error);
        return name;
    }
    const char* search_path = std::getenv("PATH");
    std::istringstream directories(search_path != nullptr ? search_path : "/bin:/usr/bin");
    int error = ENOENT;
    for (std::string directory; !name.empty() && std::getline(directories, directory, ':');) {
        std::string candidate = (directory.empty() ? "." : directory) + "/" + name;
        const int problem = why_not_runnable(candidate);
        if (problem == 0) return candidate;
        if (problem == EACCES && access(candidate.c_str(), F_OK) == 0) error = EACCES;
    }
    const bool lies_here = error == ENOENT && why_not_runnable("./" + name) == 0;
    throw CannotRun(lies_here ? fmt::format("{0} (did you mean ./{0}?)", name) : name, error);
}

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output_fd) {
    const std::string program = find_program(command.front());
    const std::vector<char*> arguments = c_strings(command);
    const std::vector<char*> settings = c_strings(environment);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0) throw CannotRun(program, errno);
    const FileDescriptor report_reader(report[0]);
    FileDescriptor report_writer(report[1]);

    sigset_t handled;
    sigfillset(&handled);
    sigprocmask(SIG_BLOCK, &handled, &original_mask_);
    // If we inherited an ignored SIGCHLD, the kernel would discard the child's status.
    struct sigaction keep_status {};
    keep_status.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &keep_status, &original_child_action_);
    signals_ = FileDescriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));

    pid_ = fork();
    int error = pid_ < 0 ? errno : 0;
    if (pid_ == 0) {
        restore_signals();
        if (output_fd >= 0) dup2(output_fd, STDOUT_FILENO);
        execvpe(program.c_str(), arguments.data(), settings.data());
        error = errno;
        _exit(write(report[1], &error, sizeof error) > 0 ? 127 : 126);
    }
    report_writer = FileDescriptor();
    if (pid_ > 0 && read(report_reader.get(), &error, sizeof error) > 0) waitpid(pid_, nullptr, 0);
    if (error != 0) {
        restore_signals();
        throw CannotRun(program, error);
    }
    witness_.emplace(pid_);
}

void Child::let_go_of_streams() {
    const FileDescriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    // When this one closes early, MPICH's launcher kills the job, and us before the trace is whole.
    const char* to_launcher = std::getenv("PMI_FD");
    for (const int descriptor : open_descriptors()) {
        if (to_launcher != nullptr && std::to_string(descriptor) == to_launcher) continue;
        if (descriptor == STDERR_FILENO || fcntl(descriptor, F_GETFD) != 0) continue;
        descriptor < STDERR_FILENO ? dup2(nowhere.get(), descriptor) : close(descriptor);
    }
}

Child::~Child() {
    witness_.reset();
    take_signals();
    restore_signals();
}

void Child::restore_signals() const {
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

// All but our own: news of the child, a failed write, a limit that we have reached, and the witness's call to wake up.
std::vector<signalfd_siginfo> Child::take_signals() const {
    std::vector<signalfd_siginfo> signals;
    for (signalfd_siginfo event{}; read(signals_.get(), &event, sizeof event) == sizeof event;) {
        const auto sender = static_cast<int>(event.ssi_pid);
        const bool of_kernel = event.ssi_code > 0;
        if (of_kernel ? event.ssi_signo != SIGCHLD && event.ssi_signo != SIGXCPU
                      : sender != getpid() && (!witness_ || sender != witness_->pid()))
            signals.push_back(event);
    }
    return signals;
}

// A child that signals its parent means ours.
void Child::forward(const signalfd_siginfo& signal) const {
    const int receiver = signal.ssi_code <= 0 && static_cast<int>(signal.ssi_pid) == pid_ ? getppid() : pid_;
    const auto number = static_cast<int>(signal.ssi_signo);
    if (receiver <= 0) return;
    signal.ssi_code == SI_QUEUE ? sigqueue(receiver, number, {.sival_ptr = reinterpret_cast<void*>(signal.ssi_ptr)})
                                : kill(receiver, number);
}

void Child::forward_signals() {
    // A batch system signals one process after another.
    constexpr std::chrono::milliseconds kTimeToReachAll(20);
    for (std::vector<signalfd_siginfo> signals = take_signals(); !signals.empty();) {
        std::this_thread::sleep_for(kTimeToReachAll);
        std::vector<int> witnessed = witness_ ? witness_->take_signals() : std::vector<int>();
        // A child that has made a group of its own would, in our place, still have led ours.
        if (getpgid(pid_) != getpgrp() && getpgrp() == getpid()) witnessed.clear();
        const auto has_had = [&](const signalfd_siginfo& signal) {
            const auto same = std::find(witnessed.begin(), witnessed.end(), signal.ssi_signo);
            if (same == witnessed.end()) return false;
            // Only real-time signals queue; the witness may have got several others as one.
            if (*same >= SIGRTMIN) witnessed.erase(same);
            return true;
        };
        for (const signalfd_siginfo& signal : signals) {
            if (!has_had(signal)) forward(signal);
        }
        signals = take_signals();
        std::erase_if(signals, has_had);
    }
}

std::optional<ExitStatus> Child::poll() {
    if (status_) return status_;
    forward_signals();
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG | WUNTRACED) != pid_) return std::nullopt;
    if (WIFSTOPPED(status)) {
        if (witness_) witness_->watch_stopped_program();
        take_default_action(WSTOPSIG(status));
        return std::nullopt;
    }
    return status_ = WIFSIGNALED(status) ? ExitStatus{true, WTERMSIG(status)} : ExitStatus{false, WEXITSTATUS(status)};
}

int ExitStatus::imitate() const {
    if (signalled) {
        prctl(PR_SET_DUMPABLE, 0);  // our core would take the place of the program's
        take_default_action(number);
    }
    return shell_code();
}

ExitStatus Child::wait() {
    for (;;) {
        if (const auto status = poll()) return *status;
        pollfd event{event_fd(), POLLIN, 0};
        ::poll(&event, 1, -1);
    }
}

}  // namespace taskscope::launch
