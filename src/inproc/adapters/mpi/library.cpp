#include "inproc/adapters/mpi/library.hpp"

#include <sys/resource.h>
#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>

#include "inproc/adapters/mpi/communicators.hpp"
#include "inproc/adapters/mpi/parsec_mpi.hpp"
#include "inproc/adapters/mpi/starpu_mpi.hpp"

namespace taskscope::adapters::mpi {

Library g_mpi;

namespace {

// Polls belong together if the program does no more than this between them. Interrupts make longer pauses, which may
// add up to a small part of the row.
constexpr std::uint64_t kPollGapNs = 2'000;
constexpr std::uint64_t kRowPerPause = 20;
constexpr std::uint64_t kShortestRecordedPollsNs = 10'000;

// A thread that sleeps between its polls is waiting too. Telling that from work takes a system call, so it is done only
// around pauses of some length. Going to sleep and waking takes tens of microseconds of CPU, and a few times that on a
// busy virtual machine.
constexpr std::uint64_t kShortestNapNs = 20'000;
constexpr std::uint64_t kLongestNapNs = 20'000'000;
constexpr std::uint64_t kMostCpuOfANapNs = 250'000;

std::uint64_t thread_cpu_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

std::uint32_t voluntary_switches() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return static_cast<std::uint32_t>(usage.ru_nvcsw);
}

void note_site(const void* site) { taskscope_blocked_at(taskscope_intern_code(nullptr, nullptr, site)); }

struct Polls {
    taskscope_name name;
    std::uint32_t sleeps;    // until `cpu_ns` was read
    std::uint64_t begin_ns;  // 0: none since the last call
    std::uint64_t end_ns;
    std::uint64_t paused_ns;
    std::uint64_t cpu_ns;  // at the end of the last poll, if it came after a long pause; else 0
};

thread_local Polls t_polls;
thread_local bool t_in_timed_call;

// Of a pause since the last poll, what the program spent on something else.
std::uint64_t work_in(std::uint64_t pause_ns, const Polls& polls) {
    if (polls.cpu_ns == 0 || voluntary_switches() == polls.sleeps) return pause_ns;
    const std::uint64_t cpu_ns = thread_cpu_ns() - polls.cpu_ns;
    return cpu_ns - std::min({cpu_ns, pause_ns / 3, kMostCpuOfANapNs});
}

void record_polls() {
    Polls& polls = t_polls;
    if (polls.begin_ns != 0 && polls.end_ns - polls.begin_ns >= kShortestRecordedPollsNs) {
        const std::uint64_t now_ns = monotonic_ns() + 1;
        taskscope_blocked_begin(polls.name, TASKSCOPE_CALL_COMMUNICATES, now_ns - polls.begin_ns);
        taskscope_blocked_end(now_ns - polls.end_ns);
    }
    polls.begin_ns = 0;
}

taskscope_name name_of(const Call& call, bool in_a_row = false) {
    static constexpr char kTexts[][48] = {
#define TASKSCOPE_ROW(name, arity, wrapper) "MPI_" #name " (in a row)",
        TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
    };
    static std::atomic<taskscope_name> names[std::size(kTexts)][2];
    const auto row = static_cast<std::size_t>(call.function);
    std::atomic<taskscope_name>& name = names[row][in_a_row ? 1 : 0];
    if (name.load(std::memory_order_relaxed) == 0) {
        char text[sizeof *kTexts] = {};
        std::memcpy(text, kTexts[row], std::strcspn(kTexts[row], in_a_row ? "" : " "));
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
    communicator_of(MPI_COMM_WORLD);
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

int on_win_test(Call& call) {
    Poll poll(call);
    const int error = run(call);
    if (error == MPI_SUCCESS && *argument<const int*>(call, 1) != 0) poll.found();
    return error;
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
constexpr CollectiveShape prefix(unsigned communicator, unsigned count) {
    return {TASKSCOPE_PATTERN_PREFIX, communicator, count};
}
constexpr CollectiveShape scattered(unsigned communicator, unsigned counts) {
    return {TASKSCOPE_PATTERN_ALL_TO_ALL, communicator, counts, CollectiveShape::Senders::AsThePattern, true};
}
constexpr CollectiveShape gathered(unsigned communicator, unsigned counts) {
    return {TASKSCOPE_PATTERN_TO_ROOT, communicator, counts, CollectiveShape::Senders::All, true};
}
constexpr CollectiveShape by_counts(unsigned communicator, unsigned counts) {
    return {TASKSCOPE_PATTERN_LISTED, communicator, counts, CollectiveShape::Senders::All, true};
}
constexpr CollectiveShape neighbours(unsigned communicator, unsigned count) {
    return {TASKSCOPE_PATTERN_LISTED, communicator, count, CollectiveShape::Senders::Neighbours};
}
constexpr CollectiveShape neighbours_by_counts(unsigned communicator, unsigned counts) {
    return {TASKSCOPE_PATTERN_LISTED, communicator, counts, CollectiveShape::Senders::Neighbours, true};
}

// NOLINTBEGIN(bugprone-branch-clone,bugprone-macro-parentheses): the rows of a table
int wrap_mpi(Call& call) {
    switch (call.function) {
#define TASKSCOPE_ROW(name, arity, wrapper) \
    case Function::name: return wrapper(call);
        TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
    }
    return run(call);
}
// NOLINTEND(bugprone-branch-clone,bugprone-macro-parentheses)

#ifdef OPEN_MPI
constexpr char kFamilyMark[] = "ompi_mpi_comm_world";

// A program that names such a variable holds the copy that counts.
bool find_variable(const binding::Library& library, const char* name, void*& address) {
    return (address = binding::find_in_program(name)) != nullptr || find(library, name, address);
}

bool find_constants(const binding::Library& library) {
    return find_variable(library, "ompi_mpi_comm_world", g_mpi.ompi_mpi_comm_world) &&
           find_variable(library, "ompi_mpi_comm_null", g_mpi.ompi_mpi_comm_null) &&
           find_variable(library, "ompi_mpi_byte", g_mpi.ompi_mpi_byte);
}
#else
// The mpi.h of every MPICH derivative makes programs refer to this function, for MPI_DUP_FN.
constexpr char kFamilyMark[] = "MPIR_Dup_fn";

bool find_constants(const binding::Library& /*library*/) { return true; }
#endif

// The number after ".so." changes whenever types or constants do.
bool has_our_abi(const ElfObject& object) {
    constexpr char kSuffix[] = ".so." TASKSCOPE_MPI_ABI;
    const char* found = std::strstr(object.soname(), kSuffix);
    return found != nullptr && (found[sizeof kSuffix - 1] == '\0' || found[sizeof kSuffix - 1] == '.');
}

bool attach(const binding::Library& library) {
    Library& mpi = g_mpi = {};
    return find_constants(library) && find(library, "PMPI_Comm_rank", mpi.comm_rank) &&
           find(library, "PMPI_Comm_size", mpi.comm_size) && find(library, "PMPI_Comm_group", mpi.comm_group) &&
           find(library, "PMPI_Comm_remote_group", mpi.comm_remote_group) &&
           find(library, "PMPI_Comm_test_inter", mpi.comm_test_inter) &&
           find(library, "PMPI_Group_size", mpi.group_size) &&
           find(library, "PMPI_Group_translate_ranks", mpi.group_translate_ranks) &&
           find(library, "PMPI_Group_free", mpi.group_free) && find(library, "PMPI_Type_size_x", mpi.type_size) &&
           find(library, "PMPI_Get_elements_x", mpi.get_elements) &&
           find(library, "PMPI_Test_cancelled", mpi.test_cancelled) &&
           find(library, "PMPI_Query_thread", mpi.query_thread) && find(library, "PMPI_Error_class", mpi.error_class) &&
           find(library, "PMPI_Topo_test", mpi.topo_test) && find(library, "PMPI_Cartdim_get", mpi.cartdim_get) &&
           find(library, "PMPI_Cart_shift", mpi.cart_shift) &&
           find(library, "PMPI_Graph_neighbors_count", mpi.graph_neighbors_count) &&
           find(library, "PMPI_Graph_neighbors", mpi.graph_neighbors) &&
           find(library, "PMPI_Dist_graph_neighbors_count", mpi.dist_graph_neighbors_count) &&
           find(library, "PMPI_Dist_graph_neighbors", mpi.dist_graph_neighbors);
}

}  // namespace

int wrap(Call& call) {
    const bool joins = call.function == Function::Init || call.function == Function::Init_thread;
    static bool said;
    if (!g_mpi.running && !joins) {
        warn_once(said, "MPI calls outside MPI_Init and MPI_Finalize, as in a session, are not recorded");
        return run(call);
    }
    if (joins || call.function == Function::Finalize) return wrap_mpi(call);
    if (parsec_communicates()) return run(call);
    return on_progress_thread() ? on_progress_call(call) : wrap_mpi(call);
}

std::uint64_t monotonic_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

void warn_once(bool& said, const char* text) {
    if (!std::atomic_ref(said).exchange(true, std::memory_order_relaxed)) taskscope_warn(text);
}

void begin_timed_call(taskscope_name name, taskscope_call kind) {
    record_polls();
    taskscope_blocked_begin(name, kind, 0);
    t_in_timed_call = true;
}

void end_timed_call() {
    if (std::exchange(t_in_timed_call, false)) taskscope_blocked_end(0);
}

// It is dated back as far as can be, so that what the program did since is not charged to MPI.
void end_abandoned_call() {
    if (std::exchange(t_in_timed_call, false)) taskscope_blocked_end(UINT64_MAX);
}

Timed::Timed(const Call& call, taskscope_call kind) {
    begin_timed_call(name_of(call), kind);
    note_site(call.site);
}

Poll::Poll(const Call& call) : site_(call.site) {
    Polls& polls = t_polls;
    const std::uint64_t now_ns = monotonic_ns();
    const std::uint64_t pause_ns = now_ns - polls.end_ns;
    const std::uint64_t row_ns = polls.end_ns - polls.begin_ns;
    const bool may_be_a_nap =
        polls.begin_ns != 0 && pause_ns >= kShortestNapNs && pause_ns <= std::max(kLongestNapNs, row_ns);
    if (pause_ns > kPollGapNs) polls.paused_ns += may_be_a_nap ? work_in(pause_ns, polls) : pause_ns;
    if (polls.paused_ns > row_ns / kRowPerPause) record_polls();
    if (polls.begin_ns == 0) polls = {.name = name_of(call, true), .begin_ns = now_ns, .end_ns = now_ns};
    polls.cpu_ns = may_be_a_nap ? 1 : 0;
}

void Poll::found() {
    found_ = true;
    taskscope_blocked_begin(t_polls.name, TASKSCOPE_CALL_COMMUNICATES, monotonic_ns() + 1 - t_polls.begin_ns);
    note_site(site_);
    t_polls.begin_ns = 0;
}

Poll::~Poll() {
    if (found_) {
        taskscope_blocked_end(0);
    } else {
        if (t_polls.cpu_ns != 0) {
            t_polls.sleeps = voluntary_switches();
            t_polls.cpu_ns = thread_cpu_ns();
        }
        t_polls.end_ns = monotonic_ns();
    }
}

}  // namespace taskscope::adapters::mpi

namespace taskscope::adapters {

// StarPU-MPI's library, or PaRSEC's, belongs to the adapter of the MPI that it links to.
bool is_runtime(const ElfObject& object) {
    if (object.defines("PMPI_Comm_rank")) return object.defines(mpi::kFamilyMark) && mpi::has_our_abi(object);
    return (mpi::is_starpu_mpi(object) || mpi::is_parsec(object)) &&
           binding::find_in_dependencies(object, mpi::kFamilyMark) != nullptr;
}

bool understands(Library& library) {
    if (mpi::is_starpu_mpi(library.object)) return mpi::is_known_starpu(library.object);
    if (mpi::is_parsec(library.object)) return mpi::is_parsec_4(library.object);
    if (!is_only_copy(library)) return false;
    if (mpi::attach(library)) return true;
    taskscope_warn("the program's MPI is older than MPI 3, so its messages were not recorded");
    return false;
}

}  // namespace taskscope::adapters
