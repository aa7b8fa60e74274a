#include "inproc/recorder/connection.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/modes.hpp"
#include "inproc/recorder/own_drainer.hpp"
#include "inproc/wire/pool_mapping.hpp"
#include "inproc/wire/pool_message.hpp"
#include "inproc/wire/settings.hpp"

namespace taskscope::recorder {

wire::ClockKind g_clock = wire::ClockKind::Monotonic;

namespace {

enum class State { Unread, Off, Unconnected, Connected };

constexpr std::uint64_t kMaxStallNs = 10'000'000'000;
constexpr std::uint64_t kMaxSilenceNs = 1'000'000'000;
constexpr std::uint64_t kRetryPeriodNs = 10'000'000;

std::atomic<State> g_state{State::Unread};
YieldingLock g_lock;
sockaddr_un g_launcher_address;
char g_key[sizeof wire::PoolMessage::Content::key];
wire::Tick g_load_tick;
bool g_forked;
char g_arguments[wire::kMaxArgumentBytes];
std::uint32_t g_argument_bytes;
std::uint64_t g_retry_at_ns;  // 0 unless connecting has failed for a reason that may pass
constinit wire::PoolMapping g_mapping;
std::atomic<wire::PoolHeader*> g_pool;
std::size_t g_chunk_count = wire::kMaxChunks;
std::atomic<std::size_t> g_first_fresh_chunk;
std::atomic<bool> g_waited_in_vain;  // and no chunk has come free since; or else each new thread would wait again

bool has_launcher() { return g_launcher_address.sun_path[0] != '\0'; }

// Runs at load, because the program may clear its environment later; or sooner, if another constructor records.
void read_settings() {
    const HostStateGuard host;
    const LockGuard guard(g_lock);
    if (g_state.load() != State::Unread) return;
    const char* path = secure_getenv(wire::kSocketVariable);
    if (path != nullptr && std::strlen(path) < sizeof g_launcher_address.sun_path) {
        g_launcher_address.sun_family = AF_UNIX;
        std::memcpy(g_launcher_address.sun_path, path, std::strlen(path));
    }
    if (const char* key = secure_getenv(wire::kKeyVariable)) std::memcpy(g_key, key, strnlen(key, sizeof g_key));
    const bool recording = has_launcher() || name_output_directory(secure_getenv(wire::kOutputVariable));
    if (const char* mib = secure_getenv(wire::kPoolSizeVariable)) {
        const std::size_t chunks = std::strtoul(mib, nullptr, 10) * ((1U << 20) / wire::kChunkBytes);
        if (chunks > 0) g_chunk_count = std::min(chunks, wire::kMaxChunks);
    }
    if (recording) g_clock = wire::best_clock();
    g_load_tick = wire::read_clock(g_clock);
    watch_forks();
    read_modes(recording);
    g_state.store(recording ? State::Unconnected : State::Off);
}

// Growing even a memfd past the file size limit raises SIGXFSZ; and the host should keep its address space.
std::size_t affordable_chunks() {
    std::size_t bytes = wire::pool_bytes(g_chunk_count);
    rlimit limit{};
    if (has_launcher() && getrlimit(RLIMIT_FSIZE, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::size_t>(bytes, limit.rlim_cur / 64);
    return std::max<std::size_t>(bytes / wire::kChunkBytes, 1) - 1;
}

// Without a pool, it sends errno.
bool send_to_launcher(int pool_fd) {
    const int error = errno;
    const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (link < 0) return false;
    wire::PoolMessage message;
    cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(rights), &pool_fd, sizeof(int));
    if (pool_fd < 0) message.header.msg_controllen = 0;
    message.content.error = static_cast<unsigned char>(pool_fd < 0 ? error : 0);
    std::memcpy(message.content.key, g_key, sizeof g_key);
    const bool sent =
        connect(link, reinterpret_cast<const sockaddr*>(&g_launcher_address), sizeof g_launcher_address) == 0 &&
        sendmsg(link, &message.header, MSG_NOSIGNAL) > 0;
    close(link);
    return sent;
}

// A library's constructor may start a thread before ours has been given the arguments.
void read_arguments() {
    const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const ssize_t bytes = read(file, g_arguments, sizeof g_arguments);
    close(file);
    if (bytes > 0 && bytes < static_cast<ssize_t>(sizeof g_arguments))
        g_argument_bytes = static_cast<std::uint32_t>(bytes);
}

void describe_process(wire::PoolHeader& pool) {
    pool.magic = wire::kPoolMagic;
    pool.clock = g_clock;
    pool.forked = g_forked ? 1 : 0;
    pool.load_tick = g_load_tick;
    pool.argument_bytes = g_argument_bytes;
    std::memcpy(pool.arguments, g_arguments, g_argument_bytes);
}

wire::PoolHeader* share_pool(int fd, std::size_t bytes) {
    if (ftruncate(fd, static_cast<off_t>(bytes)) != 0) return nullptr;
    if (fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) return nullptr;
    if (!g_mapping.map(fd, g_chunk_count)) return nullptr;
    describe_process(g_mapping.header());
    if (send_to_launcher(fd)) return &g_mapping.header();
    g_mapping.unmap();
    return nullptr;
}

wire::PoolHeader* create_pool() {
    errno = EFBIG;
    if (g_chunk_count < wire::kMinChunks) return nullptr;
    if (!has_launcher()) {
        if (!g_mapping.map(-1, g_chunk_count)) return nullptr;
        describe_process(g_mapping.header());
        return drain_privately(g_mapping) ? &g_mapping.header() : nullptr;
    }
    const int fd = memfd_create("taskscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return nullptr;
    wire::PoolHeader* pool = share_pool(fd, wire::pool_bytes(g_chunk_count));
    const int error = errno;
    close(fd);
    errno = error;
    return pool;
}

void connect_once() {
    const HostStateGuard host;
    const LockGuard guard(g_lock);
    if (g_state.load() != State::Unconnected || wire::monotonic_ns() < g_retry_at_ns) return;
    g_chunk_count = affordable_chunks();
    if (g_argument_bytes == 0) read_arguments();
    g_pool = create_pool();
    // These pass: the program frees a descriptor, or the launcher takes those who wait before us.
    if (g_pool == nullptr && (errno == EMFILE || errno == ENFILE || errno == EAGAIN)) {
        g_retry_at_ns = wire::monotonic_ns() + kRetryPeriodNs;
        return;
    }
    if (g_pool == nullptr && has_launcher()) send_to_launcher(-1);
    if (g_pool != nullptr) watch_exits();
    g_state.store(g_pool != nullptr ? State::Connected : State::Off);
}

// A stream that has filled one chunk will fill the next, and one call costs less than a fault for each page.
void fault_in(wire::Chunk& chunk, std::size_t index) {
    if (index < g_first_fresh_chunk.load(std::memory_order_relaxed)) return;
    g_first_fresh_chunk.store(index + 1, std::memory_order_relaxed);
    constexpr int kPopulateWrite = 23;  // since Linux 5.14; before that, the call fails and the pages fault as usual
    madvise(&chunk, sizeof chunk, kPopulateWrite);
}

wire::Chunk* take_lowest_free(wire::PoolHeader& pool, bool will_be_filled) {
    for (std::size_t word = 0; word * 64 < g_chunk_count; ++word) {
        std::uint64_t bits = pool.taken[word].load(std::memory_order_relaxed);
        while (~bits != 0) {
            const auto bit = static_cast<std::size_t>(std::countr_one(bits));
            wire::Chunk* chunk = word * 64 + bit < g_chunk_count ? g_mapping.chunk(word * 64 + bit) : nullptr;
            if (chunk == nullptr) return nullptr;
            if (!pool.taken[word].compare_exchange_weak(bits, bits | std::uint64_t{1} << bit)) continue;
            if (will_be_filled) fault_in(*chunk, word * 64 + bit);
            return chunk;
        }
    }
    return nullptr;
}

wire::Chunk* wait_for_free_chunk(wire::PoolHeader& pool) {
    const HostStateGuard host;
    const std::uint64_t start_ns = wire::monotonic_ns();
    std::uint64_t heard_ns = start_ns;
    std::uint64_t heartbeat = pool.heartbeat.load();
    while (pool.abandoned.load() == 0) {
        const timespec pause{0, 100'000};
        nanosleep(&pause, nullptr);
        if (wire::Chunk* chunk = take_lowest_free(pool, false)) return chunk;
        const std::uint64_t now_ns = wire::monotonic_ns();
        if (pool.heartbeat.load() != heartbeat) {
            heartbeat = pool.heartbeat.load();
            heard_ns = now_ns;
        }
        if (now_ns - heard_ns > kMaxSilenceNs || now_ns - start_ns > kMaxStallNs) break;
    }
    return nullptr;
}

}  // namespace

bool is_recording() {
    if (g_state.load(std::memory_order_acquire) == State::Unread) read_settings();
    return g_state.load(std::memory_order_acquire) != State::Off;
}

wire::PoolHeader* connected_pool() {
    if (!is_recording()) return nullptr;
    if (g_state.load(std::memory_order_acquire) == State::Unconnected) connect_once();
    wire::PoolHeader* pool = g_pool.load();
    if (pool != nullptr && pool->abandoned.load(std::memory_order_relaxed) != 0) {
        g_state.store(State::Off);
        return nullptr;
    }
    return pool != nullptr && pool->capped.load(std::memory_order_relaxed) == 0 ? pool : nullptr;
}

wire::PoolHeader* existing_pool() { return g_pool.load(); }

std::size_t pool_chunk_count() { return g_chunk_count; }

bool may_connect_later() { return g_state.load() == State::Unconnected; }

wire::Chunk* open_chunk(std::uint32_t stream, const wire::StreamPosition& position, Patience patience) {
    wire::PoolHeader* pool = connected_pool();
    if (pool == nullptr) return nullptr;
    wire::Chunk* chunk = take_lowest_free(*pool, position.offset_words > 0);
    if (chunk == nullptr && patience == Patience::Bounded && !g_waited_in_vain.load(std::memory_order_relaxed)) {
        chunk = wait_for_free_chunk(*pool);
        if (chunk == nullptr) g_waited_in_vain.store(true, std::memory_order_relaxed);
    }
    if (chunk == nullptr) return nullptr;
    g_waited_in_vain.store(false, std::memory_order_relaxed);
    chunk->stream = stream;
    chunk->begin = position;
    chunk->committed_words.store(0, std::memory_order_relaxed);
    chunk->written_words.store(0, std::memory_order_relaxed);
    chunk->state.store(wire::ChunkState::Open, std::memory_order_release);
    return chunk;
}

void seal_chunk(wire::Chunk& chunk, const wire::StreamPosition& end) {
    chunk.end = end;
    chunk.state.store(wire::ChunkState::Sealed, std::memory_order_release);
}

void note_arguments(int count, char** arguments) {
    std::size_t used = 0;
    for (int i = 0; i < count && arguments[i] != nullptr; ++i) {
        const std::size_t bytes = std::strlen(arguments[i]) + 1;
        if (bytes > sizeof g_arguments - used) return;
        std::memcpy(g_arguments + used, arguments[i], bytes);
        used += bytes;
    }
    g_argument_bytes = static_cast<std::uint32_t>(used);
}

void note_process_exit() {
    if (wire::PoolHeader* pool = g_pool.load()) pool->exit_tick.store(wire::read_clock(g_clock));
    finish_own_trace();
    if (may_connect_later() && g_retry_at_ns != 0)
        dprintf(STDERR_FILENO, "taskscope: nothing was recorded of process %d, which had no free file descriptor\n",
                getpid());
}

void disconnect_after_fork() {
    g_lock.unlock();
    g_mapping.disown();
    forget_own_trace_after_fork();
    g_pool = nullptr;
    g_forked = true;
    g_retry_at_ns = 0;
    g_first_fresh_chunk.store(0);
    g_waited_in_vain.store(false);
    g_load_tick = wire::read_clock(g_clock);
    if (g_state.load() == State::Connected) g_state.store(State::Unconnected);
}

}  // namespace taskscope::recorder
