#include "launch/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sstream>

#include "base/error.hpp"

namespace taskscope::launch {
namespace {

constexpr int kForwardedSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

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
    sigemptyset(&handled);
    for (const int signal : kForwardedSignals) sigaddset(&handled, signal);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGXFSZ);  // a full trace file is a failed write, not our death
    sigaddset(&handled, SIGPIPE);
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
}

Child::~Child() {
    poll();
    restore_signals();
}

void Child::restore_signals() const {
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

std::optional<ExitStatus> Child::poll() {
    for (signalfd_siginfo event{}; read(signals_.get(), &event, sizeof event) == sizeof event;) {
        const auto signal = static_cast<int>(event.ssi_signo);
        // The terminal signals the whole process group, so the child has those already; as it has its own.
        const bool from_terminal = event.ssi_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
        const bool ours = signal == SIGCHLD || signal == SIGXFSZ || signal == SIGPIPE;
        if (!status_ && !from_terminal && !ours && static_cast<int>(event.ssi_pid) != pid_) kill(pid_, signal);
    }
    if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = WIFSIGNALED(status) ? ExitStatus{true, WTERMSIG(status)} : ExitStatus{false, WEXITSTATUS(status)};
    }
    return status_;
}

ExitStatus Child::wait() {
    for (;;) {
        if (const auto status = poll()) return *status;
        pollfd event{event_fd(), POLLIN, 0};
        ::poll(&event, 1, -1);
    }
}

}  // namespace taskscope::launch
