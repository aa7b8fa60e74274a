#include "adapters/mpi/library.hpp"

#include <dlfcn.h>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "adapters/mpi/starpu_mpi.hpp"

namespace taskscope::adapters::mpi {

Library g_mpi;

namespace {

// Polls belong together if the program does no more than this between them. Interrupts make longer pauses, which may
// add up to a small part of the row.
constexpr std::uint64_t kPollGapNs = 2'000;
constexpr std::uint64_t kRowPerPause = 20;
constexpr std::uint64_t kShortestRecordedPollsNs = 10'000;

struct Polls {
    taskscope_name name;
    std::uint64_t begin_ns;  // 0: none since the last call
    std::uint64_t end_ns;
    std::uint64_t paused_ns;
};

thread_local Polls t_polls;
thread_local bool t_inside;  // MPI_X often goes on to PMPI_X, and some functions are built on others

void record_polls() {
    Polls& polls = t_polls;
    if (polls.begin_ns != 0 && polls.end_ns - polls.begin_ns >= kShortestRecordedPollsNs) {
        const std::uint64_t now_ns = monotonic_ns() + 1;
        taskscope_blocked_begin(polls.name, TASKSCOPE_CALL_COMMUNICATES, now_ns - polls.begin_ns);
        taskscope_blocked_end(now_ns - polls.end_ns);
    }
    polls.begin_ns = 0;
}

taskscope_name interned(const Call& call, const char* format) {
    static std::atomic<taskscope_name> names[256];
    std::atomic<taskscope_name>& name = names[static_cast<std::size_t>(call.function)];
    if (name.load(std::memory_order_relaxed) == 0) {
        char text[64];
        static_cast<void>(std::snprintf(text, sizeof text, format, call.name));
        name.store(taskscope_intern(text), std::memory_order_relaxed);
    }
    return name.load(std::memory_order_relaxed);
}

int on_init(Call& call) {
    const Timed timed(call, TASKSCOPE_CALL_JOINS);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    int rank = 0;
    int ranks = 0;
    int level = MPI_THREAD_MULTIPLE;
    g_mpi.comm_rank(MPI_COMM_WORLD, &rank);
    g_mpi.comm_size(MPI_COMM_WORLD, &ranks);
    g_mpi.query_thread(&level);
    g_mpi.concurrent = level == MPI_THREAD_MULTIPLE;
    g_mpi.running = true;
    taskscope_rank(static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks));
    return error;
}

int on_finalize(Call& call) {
    const Timed timed(call, TASKSCOPE_CALL_JOINS);
    g_mpi.running = false;
    return run(call);
}

int on_other(Call& call) {
    const Timed timed(call);
    return run(call);
}

int on_window(Call& call) {
    static bool said;
    warn_once(said, "one-sided communication is timed where it synchronises, but its transfers are not recorded");
    return on_other(call);
}

int on_unobserved(Call& call) {
    static bool said;
    warn_once(said, "the messages of MPI_Isendrecv are not recorded, so others with their tags may be paired wrongly");
    return on_other(call);
}

constexpr CollectiveShape barrier{TASKSCOPE_PATTERN_ALL_TO_ALL, 0, CollectiveShape::kNoCount};

constexpr CollectiveShape all_to_all(unsigned communicator, unsigned count) {
    return {TASKSCOPE_PATTERN_ALL_TO_ALL, communicator, count};
}
constexpr CollectiveShape from_root(unsigned communicator, unsigned count) {
    return {TASKSCOPE_PATTERN_FROM_ROOT, communicator, count};
}
constexpr CollectiveShape to_root(unsigned communicator, unsigned count) {
    return {TASKSCOPE_PATTERN_TO_ROOT, communicator, count};
}
constexpr CollectiveShape irregular(unsigned communicator) {
    return {TASKSCOPE_PATTERN_UNKNOWN, communicator, CollectiveShape::kNoCount};
}

// NOLINTBEGIN(bugprone-branch-clone,bugprone-macro-parentheses): the rows of a table
int wrap_mpi(Call& call) {
    switch (call.function) {
#define TASKSCOPE_ROW(name, arity, wrapper) \
    case Function::name: return wrapper(call);
        TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
        default: return run(call);
    }
}

Word wrap(Call& call) {
    switch (call.function) {
#define TASKSCOPE_ROW(name, arity, wrapper) \
    case Function::Starpu_##name: return wrapper(call);
        TASKSCOPE_STARPU_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
        default: break;
    }
    const bool joins = call.function == Function::Init || call.function == Function::Init_thread;
    bool& inside = t_inside;
    if (inside) return static_cast<Word>(run(call));
    static bool said;
    if (!g_mpi.running && !joins) {
        warn_once(said, "MPI calls outside MPI_Init and MPI_Finalize, as in a session, are not recorded");
        return static_cast<Word>(run(call));
    }
    inside = true;
    const bool left_out = on_progress_thread() && !joins && call.function != Function::Finalize;
    const int error = left_out ? on_progress_call(call) : wrap_mpi(call);
    inside = false;
    return static_cast<Word>(error);
}
// NOLINTEND(bugprone-branch-clone,bugprone-macro-parentheses)

template <typename Pointer>
bool find(void* library, const char* name, Pointer& function) {
    function = reinterpret_cast<Pointer>(dlsym(library, name));
    return function != nullptr;
}

#ifdef OPEN_MPI
// A program that names such a variable holds the copy that counts.
bool find_variable(void* library, const char* name, void*& address) {
    return find(RTLD_DEFAULT, name, address) || find(library, name, address);
}

bool is_our_family(void* library) {
    return find_variable(library, "ompi_mpi_comm_world", g_mpi.ompi_mpi_comm_world) &&
           find_variable(library, "ompi_mpi_comm_null", g_mpi.ompi_mpi_comm_null) &&
           find_variable(library, "ompi_mpi_byte", g_mpi.ompi_mpi_byte);
}
#else
// The mpi.h of every MPICH derivative makes programs refer to this function, for MPI_DUP_FN.
bool is_our_family(void* library) { return dlsym(library, "MPIR_Dup_fn") != nullptr; }
#endif

// The number after ".so." changes whenever types or constants do.
bool has_our_abi(void* function) {
    Dl_info info{};
    if (dladdr(function, &info) == 0) return false;
    constexpr char kSuffix[] = ".so." TASKSCOPE_MPI_ABI;
    const auto matches = [&](const char* path) {
        const char* found = path != nullptr ? std::strstr(path, kSuffix) : nullptr;
        return found != nullptr && (found[sizeof kSuffix - 1] == '\0' || found[sizeof kSuffix - 1] == '.');
    };
    char resolved[PATH_MAX];
    return matches(info.dli_fname) || matches(realpath(info.dli_fname, resolved));
}

bool attach(void* library) {
    Library& mpi = g_mpi;
    return find(library, "PMPI_Comm_rank", mpi.comm_rank) && has_our_abi(reinterpret_cast<void*>(mpi.comm_rank)) &&
           is_our_family(library) && find(library, "PMPI_Comm_size", mpi.comm_size) &&
           find(library, "PMPI_Comm_group", mpi.comm_group) &&
           find(library, "PMPI_Comm_remote_group", mpi.comm_remote_group) &&
           find(library, "PMPI_Comm_test_inter", mpi.comm_test_inter) &&
           find(library, "PMPI_Group_size", mpi.group_size) &&
           find(library, "PMPI_Group_translate_ranks", mpi.group_translate_ranks) &&
           find(library, "PMPI_Group_free", mpi.group_free) && find(library, "PMPI_Type_size_x", mpi.type_size) &&
           find(library, "PMPI_Get_elements_x", mpi.get_elements) &&
           find(library, "PMPI_Test_cancelled", mpi.test_cancelled) &&
           find(library, "PMPI_Query_thread", mpi.query_thread);
}

}  // namespace

std::uint64_t monotonic_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

taskscope_name name_of(const Call& call) { return interned(call, "%s"); }

void warn_once(bool& said, const char* text) {
    if (!std::atomic_ref(said).exchange(true, std::memory_order_relaxed)) taskscope_warn(text);
}

Timed::Timed(const Call& call, taskscope_call kind) {
    record_polls();
    taskscope_blocked_begin(name_of(call), kind, 0);
}

Timed::~Timed() { taskscope_blocked_end(0); }

Poll::Poll(const Call& call) {
    Polls& polls = t_polls;
    const std::uint64_t now_ns = monotonic_ns();
    if (now_ns - polls.end_ns > kPollGapNs) polls.paused_ns += now_ns - polls.end_ns;
    if (polls.paused_ns > (polls.end_ns - polls.begin_ns) / kRowPerPause) record_polls();
    if (polls.begin_ns == 0) polls = {interned(call, "%s (in a row)"), now_ns, now_ns};
}

void Poll::found() {
    found_ = true;
    taskscope_blocked_begin(t_polls.name, TASKSCOPE_CALL_COMMUNICATES, monotonic_ns() + 1 - t_polls.begin_ns);
    t_polls.begin_ns = 0;
}

Poll::~Poll() {
    if (found_) {
        taskscope_blocked_end(0);
    } else {
        t_polls.end_ns = monotonic_ns();
    }
}

}  // namespace taskscope::adapters::mpi

taskscope::adapters::mpi::Wrappers taskscope_mpi_attach(void* library) {
    return taskscope::adapters::mpi::attach(library) ? &taskscope::adapters::mpi::wrap : nullptr;
}
