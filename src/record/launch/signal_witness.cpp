#include "record/launch/signal_witness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>

namespace taskscope::launch {
namespace {

enum class Request : char { Signals, Watch };

using Report = std::array<unsigned char, 4096>;  // a 0, then the signals

// `pkill taskscope` must reach the program through us, and so must miss the witness.
void take_another_name() {
    constexpr char kName[] = "signal witness";
    prctl(PR_SET_NAME, kName);
    const FileDescriptor line(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
    std::size_t size = 0;
    char piece[4096];
    while (const std::size_t count = line.read_at(size, piece, sizeof piece)) size += count;
    std::memset(program_invocation_name, 0, size);
    if (size >= sizeof kName) std::memcpy(program_invocation_name, kName, sizeof kName);
}

bool is_stopped(const char* stat_path) {
    char text[256] = {};
    FileDescriptor(open(stat_path, O_RDONLY | O_CLOEXEC)).read_at(0, text, sizeof text - 1);
    const char* end_of_name = std::strrchr(text, ')');
    return end_of_name != nullptr && (end_of_name[2] == 'T' || end_of_name[2] == 't');
}

[[noreturn]] void serve(int link, int launcher, const char* program_stat, const char* launcher_stat) {
    constexpr int kWatchPeriodMs = 50;
    take_another_name();
    sigset_t all;
    sigfillset(&all);
    for (bool watching = false;;) {
        pollfd asked{link, POLLIN, 0};
        if (poll(&asked, 1, watching ? kWatchPeriodMs : -1) <= 0) {
            if (watching && !is_stopped(program_stat) && is_stopped(launcher_stat)) kill(launcher, SIGCONT);
            continue;
        }
        Request request{};
        if (read(link, &request, 1) != 1) _exit(0);
        watching = request == Request::Watch;
        if (watching) continue;
        Report report{};
        std::size_t size = 1;
        const timespec at_once{};
        for (int signal = 0; size < report.size() && (signal = sigtimedwait(&all, nullptr, &at_once)) > 0;)
            report[size++] = static_cast<unsigned char>(signal);
        send(link, report.data(), size, MSG_NOSIGNAL);
    }
}

}  // namespace

SignalWitness::SignalWitness(int program) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
    link_ = FileDescriptor(ends[0]);
    const FileDescriptor theirs(ends[1]);
    const int launcher = getpid();
    const std::string program_stat = "/proc/" + std::to_string(program) + "/stat";
    const std::string launcher_stat = "/proc/" + std::to_string(launcher) + "/stat";
    const std::vector<int> descriptors = open_descriptors();
    if ((pid_ = fork()) != 0) return;
    for (const int descriptor : descriptors) {
        if (descriptor != theirs.get()) close(descriptor);
    }
    serve(theirs.get(), launcher, program_stat.c_str(), launcher_stat.c_str());
}

SignalWitness::~SignalWitness() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

std::vector<int> SignalWitness::take_signals() const {
    constexpr int kPatienceMs = 1000;
    const Request request = Request::Signals;
    pollfd answered{link_.get(), POLLIN, 0};
    if (pid_ < 0 || send(link_.get(), &request, 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return {};
    poll(&answered, 1, kPatienceMs);
    std::vector<int> signals;
    Report report{};
    for (ssize_t size = 0; (size = recv(link_.get(), report.data(), report.size(), MSG_DONTWAIT)) > 0;)
        signals.insert(signals.end(), report.begin() + 1, report.begin() + size);
    return signals;
}

void SignalWitness::watch_stopped_program() const {
    const Request request = Request::Watch;
    send(link_.get(), &request, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace taskscope::launch
