#include "inproc/recorder/own_drainer.hpp"

#include <semaphore.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdio>
#include <new>

#include "inproc/drain/launcher_stream.hpp"
#include "inproc/drain/pool_drainer.hpp"
#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/host_safety.hpp"
#include "inproc/wire/credentials.hpp"
#include "inproc/wire/system_calls.hpp"

namespace taskscope::recorder {
namespace {

using Depth = drain::PoolDrainer::Depth;

constexpr std::uint64_t kFlushPeriodNs = 250'000'000;
constexpr std::uint64_t kCalibrationPeriodNs = 5'000'000'000;
constexpr long kBusyPauseNs = 2'000'000;
constexpr long kIdlePauseNs = 32'000'000;
constexpr int kLongestJoinSeconds = 60;

struct OwnTrace {
    explicit OwnTrace(wire::PoolMapping& mapping)
        : pool(mapping.header()), facts(frames), drainer(mapping, frames), start(drain::Calibration::now(pool.clock)) {}

    wire::PoolHeader& pool;
    drain::FrameWriter frames;
    drain::LauncherStream facts;
    drain::PoolDrainer drainer;
    drain::Calibration start;
    char path[PATH_MAX + 128];
    bool created = false;
    bool running = false;
    std::atomic<bool> exiting{false};
    int recording_threads = 0;
    pthread_t thread{};
    sem_t stop{};
    sem_t stopped{};
    int error = 0;
};

char g_directory[PATH_MAX];
OwnTrace* g_trace;
YieldingLock g_lock;

// The file's contents, with `separator` between its fields and nothing after the last.
std::string_view read_file(const char* path, std::span<char> buffer, char separator) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file >= 0 ? read(file, buffer.data(), buffer.size()) : 0;
    if (file >= 0) close(file);
    const auto text = buffer.first(static_cast<std::size_t>(std::max<ssize_t>(size - 1, 0)));
    std::replace(text.begin(), text.end(), '\0', separator);
    return {text.data(), text.size()};
}

std::string_view masked_command(std::span<char> buffer) {
    char raw[4096];
    std::string_view rest = read_file("/proc/self/cmdline", raw, '\0');
    std::size_t used = 0;
    const auto write = [&](std::string_view piece) {
        const std::size_t count = std::min(piece.size(), buffer.size() - used);
        std::memcpy(buffer.data() + std::exchange(used, used + count), piece.data(), count);
    };
    for (std::string_view previous; !rest.empty();) {
        const std::string_view word(rest.data(), std::min(rest.find('\0'), rest.size()));
        if (used > 0) write(" ");
        wire::mask_credentials(std::exchange(previous, word), word, write);
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return {buffer.data(), used};
}

int create_file(OwnTrace& trace) {
    char host[65] = {};
    gethostname(host, sizeof host - 1);
    std::replace(host, host + sizeof host, '/', '_');
    mkdir(g_directory, 0777);
    int file = -1;
    for (int image = 1; file < 0 && (image == 1 || errno == EEXIST); ++image) {
        static_cast<void>(std::snprintf(trace.path, sizeof trace.path, "%s/%s-%d-%d%s", g_directory, host, getpid(),
                                        image, wire::kTraceFileExtension));
        file = open(trace.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (file < 0) return file;
    trace.created = true;
    trace.frames.attach(file);
    char text[4096];
    trace.facts.add_begin(getpid(), trace.pool.load_tick, trace.pool.forked != 0);
    trace.facts.add_property("command", masked_command(text));
    trace.facts.add_property("host", host);
    trace.facts.add_property("clock_domain", read_file("/proc/sys/kernel/random/boot_id", text, ' '));
    cpu_set_t allowed{};
    sched_getaffinity(getpid(), sizeof allowed, &allowed);
    static_cast<void>(std::snprintf(text, sizeof text, "%d", CPU_COUNT(&allowed)));
    trace.facts.add_property("cores", text);
    trace.facts.add_calibration(trace.start);
    return file;
}

void calibrate(OwnTrace& trace) {
    trace.facts.add_calibration(drain::Calibration::now(trace.pool.clock));
    trace.facts.flush();
}

bool told_to_stop(OwnTrace& trace, long pause_ns) {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const long until_ns = now.tv_nsec + pause_ns;
    const timespec until{now.tv_sec + until_ns / 1'000'000'000, until_ns % 1'000'000'000};
    return sem_timedwait(&trace.stop, &until) == 0;
}

// Returns errno, or 0.
int drain_until_stopped(OwnTrace& trace) {
    const int file = trace.created ? open(trace.path, O_WRONLY | O_CLOEXEC) : create_file(trace);
    if (file < 0) return errno;
    trace.frames.attach(file);
    std::uint64_t flushed_ns = wire::monotonic_ns();
    std::uint64_t calibrated_ns = flushed_ns;
    calibrate(trace);
    for (std::size_t chunks = 1; !told_to_stop(trace, chunks > 0 ? kBusyPauseNs : kIdlePauseNs);) {
        const std::uint64_t now_ns = wire::monotonic_ns();
        const bool flush = now_ns - flushed_ns >= kFlushPeriodNs;
        if (flush) flushed_ns = now_ns;
        chunks = trace.drainer.drain(flush ? Depth::Committed : Depth::Sealed);
        // The early ones count most: a run that is killed has no better.
        if (!flush || now_ns - calibrated_ns < std::min(kCalibrationPeriodNs, calibrated_ns - trace.start.monotonic_ns))
            continue;
        calibrated_ns = now_ns;
        calibrate(trace);
    }
    trace.facts.add_drainer_time(trace.drainer.cpu_ns());
    trace.drainer.drain(trace.exiting ? Depth::Written : Depth::Committed);
    if (trace.frames.error() != 0) trace.facts.add_property("damage", "the trace could not be written in full");
    if (trace.exiting)
        trace.facts.add_end({wire::Ending::Exited, -1, trace.pool.exit_tick, trace.pool.dropped_records});
    calibrate(trace);
    close(file);
    return trace.frames.error();
}

void* run_drainer(void* /*unused*/) {
    pthread_setname_np(pthread_self(), "taskscope");
    // The program may close any descriptor, and a pipe that it closes must not stay open here.
    constexpr unsigned kUnshare = 2;
    if (syscall(wire::kCloseRange, 0, ~0U, kUnshare) != 0 && unshare(CLONE_FILES) == 0) {
        for (long file = 0, end = std::min(sysconf(_SC_OPEN_MAX), 1L << 16); file < end; ++file)
            close(static_cast<int>(file));
    }
    g_trace->error = drain_until_stopped(*g_trace);
    if (!g_trace->created) g_trace->pool.abandoned.store(1);
    const bool exiting = g_trace->exiting;
    sem_post(&g_trace->stopped);
    if (!exiting) return nullptr;
    // If the main thread has left, libc would take this one for the last, and run the rest of `exit` on it.
    while (true) pause();
}

void start_thread(OwnTrace& trace) {
    if (trace.running) return;
    sem_init(&trace.stop, 0, 0);
    sem_init(&trace.stopped, 0, 0);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    trace.running = pthread_create(&trace.thread, nullptr, run_drainer, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void stop_thread(OwnTrace& trace) {
    if (!trace.running) return;
    sem_post(&trace.stop);
    const timespec limit{time(nullptr) + kLongestJoinSeconds, 0};
    while (sem_timedwait(&trace.stopped, &limit) != 0) {
        if (errno != EINTR) return;
    }
    if (!trace.exiting) pthread_join(trace.thread, nullptr);
    trace.running = false;
    static bool said;
    if (trace.error == 0 || std::exchange(said, true)) return;
    errno = trace.error;
    dprintf(STDERR_FILENO, "taskscope: cannot write the trace in %s: %m\n", g_directory);
}

}  // namespace

bool name_output_directory(const char* directory) {
    if (directory == nullptr || *directory == '\0') return false;
    if (*directory != '/' && getcwd(g_directory, sizeof g_directory) == nullptr) return false;
    const std::size_t used = std::strlen(g_directory);
    const int size =
        std::snprintf(g_directory + used, sizeof g_directory - used, "%s%s", used > 0 ? "/" : "", directory);
    return used + static_cast<std::size_t>(size) < sizeof g_directory;
}

bool drain_privately(wire::PoolMapping& pool) {
    if (void* memory = map_zeros(sizeof(OwnTrace))) g_trace = new (memory) OwnTrace(pool);
    return g_trace != nullptr;
}

void note_recording_thread() {
    if (g_trace == nullptr) return;
    const LockGuard guard(g_lock);
    ++g_trace->recording_threads;
    if (!g_trace->exiting) start_thread(*g_trace);
}

void note_recording_thread_ended() {
    if (g_trace == nullptr) return;
    const LockGuard guard(g_lock);
    if (--g_trace->recording_threads == 0 && !g_trace->exiting) stop_thread(*g_trace);
}

void finish_own_trace() {
    if (g_trace == nullptr) return;
    const LockGuard guard(g_lock);
    g_trace->exiting = true;
    start_thread(*g_trace);
    stop_thread(*g_trace);
    g_trace->pool.abandoned.store(1);
}

void forget_own_trace_after_fork() {
    g_lock.unlock();
    if (g_trace != nullptr) munmap(g_trace, sizeof(OwnTrace));
    g_trace = nullptr;
}

}  // namespace taskscope::recorder
