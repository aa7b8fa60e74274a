#include "record/repeat/runner.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "record/launch/installation.hpp"

namespace taskscope::repeat {
namespace {

namespace fs = std::filesystem;

constexpr std::array kHeededSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
constexpr std::size_t kMaxQuotedBytes = 300;

std::atomic<int> g_group = 0;
std::atomic<int> g_interruption = 0;
std::atomic<bool> g_timed_out = false;

// A command that ignores the first request is killed at the second.
void pass_on(int signal) {
    if (signal == SIGALRM) g_timed_out = true;
    const bool insists = signal == SIGALRM || g_interruption.exchange(signal) != 0;
    if (const int group = g_group; group > 0) kill(-group, insists ? SIGKILL : signal);
}

class SignalRelay {
public:
    SignalRelay() {
        struct sigaction action {};
        action.sa_handler = pass_on;
        for (std::size_t i = 0; i < kHeededSignals.size(); ++i) {
            sigaction(kHeededSignals[i], nullptr, &original_[i]);
            if (original_[i].sa_handler != SIG_IGN || kHeededSignals[i] == SIGALRM)
                sigaction(kHeededSignals[i], &action, nullptr);
        }
        static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    }
    ~SignalRelay() {
        set_alarm(0);
        g_group = 0;
        for (std::size_t i = 0; i < kHeededSignals.size(); ++i) sigaction(kHeededSignals[i], &original_[i], nullptr);
    }
    SignalRelay(const SignalRelay&) = delete;
    SignalRelay& operator=(const SignalRelay&) = delete;

    static void set_alarm(Ns after_ns) {
        const itimerval timer{{}, {after_ns / 1'000'000'000, after_ns % 1'000'000'000 / 1000}};
        setitimer(ITIMER_REAL, &timer, nullptr);
    }

private:
    std::array<struct sigaction, kHeededSignals.size()> original_{};
};

FileDescriptor opened(const fs::path& path, int flags) {
    FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!file) throw InputError("cannot open {}: {}", path.string(), errno_text());
    return file;
}

FileDescriptor input_of(const Invocation& invocation) {
    if (!invocation.input.empty()) return opened(invocation.input, O_RDONLY);
    struct stat ours {};
    if (fstat(STDIN_FILENO, &ours) != 0 || !S_ISREG(ours.st_mode)) return opened("/dev/null", O_RDONLY);
    static const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    lseek(STDIN_FILENO, start, SEEK_SET);
    return FileDescriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
}

std::vector<std::string> environment_with(const Variables& variables) {
    std::vector<std::string> environment = launch::own_environment();
    for (const auto& [variable, value] : variables) launch::set_variable(environment, variable, value);
    return environment;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

void keep_to_cores(std::size_t count) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
    for (std::size_t core = 0, kept = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &cores) && ++kept > count) CPU_CLR(core, &cores);
    }
    sched_setaffinity(0, sizeof cores, &cores);
}

}  // namespace

std::string Outcome::describe() const {
    if (timed_out) return "did not end in time";
    return status.signalled ? fmt::format("ended by signal {} ({})", status.number, strsignal(status.number))
                            : fmt::format("exited with {}", status.number);
}

Outcome run_to_end(const Invocation& invocation) {
    const std::string program = launch::find_program(invocation.command.front());
    std::vector<std::string> words = invocation.command;
    std::vector<std::string> environment = environment_with(invocation.variables);
    const std::vector<char*> argv = pointers_to(words);
    const std::vector<char*> envp = pointers_to(environment);
    constexpr int kAsLog = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const std::array streams{input_of(invocation), opened(invocation.output, kAsLog),
                             opened(invocation.errors, kAsLog)};
    const SignalRelay relay;
    g_timed_out = false;
    const auto began = std::chrono::steady_clock::now();
    const pid_t child = fork();
    if (child < 0) throw InputError("cannot start {}: {}", program, errno_text());
    if (child == 0) {
        // In a group of its own, a command that overstays can be ended with all that it started.
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        for (std::size_t fd = 0; fd < streams.size(); ++fd) dup2(streams[fd].get(), static_cast<int>(fd));
        if (invocation.cores) keep_to_cores(*invocation.cores);
        execvpe(program.c_str(), argv.data(), envp.data());
        _exit(126);
    }
    setpgid(child, child);
    g_group = child;
    if (g_interruption != 0) kill(-child, SIGKILL);
    SignalRelay::set_alarm(invocation.limit_ns.value_or(0));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    const Ns wall_ns = std::chrono::nanoseconds(std::chrono::steady_clock::now() - began).count();
    if (g_interruption != 0) throw Interrupted{{true, g_interruption}};
    return {{WIFSIGNALED(status), WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)}, wall_ns, g_timed_out};
}

std::string last_words_in(const fs::path& log) {
    std::ifstream file(log);
    std::string last;
    for (std::string line; std::getline(file, line);) {
        if (line.find_first_not_of(" \t\r-") != std::string::npos) last = line.substr(0, kMaxQuotedBytes);
    }
    return last.empty() ? "" : ": " + last;
}

std::vector<std::string> recorder_words(const fs::path& trace, const std::vector<std::string>& options) {
    std::vector<std::string> words{fs::read_symlink("/proc/self/exe"), "run", "-q", "-o", fs::absolute(trace)};
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("--");
    return words;
}

}  // namespace taskscope::repeat
