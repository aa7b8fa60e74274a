// The program's MPI, and what all wrappers share. Nothing here links to MPI, and nothing ever sends a message of its
// own: a job in which only some ranks are traced runs as it would untraced.
#pragma once

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#include <taskscope/messages.h>
#include <taskscope/runtime.h>
#include <type_traits>

#include "inproc/adapters/mpi/functions.hpp"

#ifdef OPEN_MPI
// Open MPI's constants are the addresses of its variables, which are looked up when it is attached.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, variable) static_cast<type>(taskscope::adapters::mpi::g_mpi.variable)
#endif

namespace taskscope::adapters::mpi {

struct Library {
    decltype(&PMPI_Comm_rank) comm_rank;
    decltype(&PMPI_Comm_size) comm_size;
    decltype(&PMPI_Comm_group) comm_group;
    decltype(&PMPI_Comm_remote_group) comm_remote_group;
    decltype(&PMPI_Comm_test_inter) comm_test_inter;
    decltype(&PMPI_Group_size) group_size;
    decltype(&PMPI_Group_translate_ranks) group_translate_ranks;
    decltype(&PMPI_Group_free) group_free;
    decltype(&PMPI_Type_size_x) type_size;
    decltype(&PMPI_Get_elements_x) get_elements;
    decltype(&PMPI_Test_cancelled) test_cancelled;
    decltype(&PMPI_Query_thread) query_thread;
    decltype(&PMPI_Error_class) error_class;
    decltype(&PMPI_Topo_test) topo_test;
    decltype(&PMPI_Cartdim_get) cartdim_get;
    decltype(&PMPI_Cart_shift) cart_shift;
    decltype(&PMPI_Graph_neighbors_count) graph_neighbors_count;
    decltype(&PMPI_Graph_neighbors) graph_neighbors;
    decltype(&PMPI_Dist_graph_neighbors_count) dist_graph_neighbors_count;
    decltype(&PMPI_Dist_graph_neighbors) dist_graph_neighbors;
    void* ompi_mpi_comm_world;
    void* ompi_mpi_comm_null;
    void* ompi_mpi_byte;

    bool running;     // between MPI_Init and MPI_Finalize
    bool concurrent;  // several threads may call it at once
};

extern Library g_mpi;

template <typename T>
T argument(const Call& call, unsigned index) {
    if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<T>(call.arguments[index]);
    } else {
        return static_cast<T>(call.arguments[index]);
    }
}

template <typename Handle>
Word key_of(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<Word>(handle);
    } else {
        return static_cast<unsigned>(handle);
    }
}

inline std::int64_t count_at(const Call& call, unsigned index) {
    return call.large_counts ? argument<std::int64_t>(call, index) : argument<int>(call, index);
}

// A message that is too long for its buffer is taken all the same.
inline bool took_the_message(int error) {
    int kind = MPI_SUCCESS;
    return error == MPI_SUCCESS || (g_mpi.error_class(error, &kind) == MPI_SUCCESS && kind == MPI_ERR_TRUNCATE);
}

// Calls the real function, alone or in its wrapper.
int run(const Call& call);
int wrap(Call& call);

std::uint64_t monotonic_ns();

void begin_timed_call(taskscope_name name, taskscope_call kind = TASKSCOPE_CALL_COMMUNICATES);
void end_timed_call();
// For one that an error handler has left by an exception or a longjmp, at a time that we do not know.
void end_abandoned_call();

// Records the time of a call.
class Timed {
public:
    explicit Timed(const Call& call, taskscope_call kind = TASKSCOPE_CALL_COMMUNICATES);
    ~Timed() { end_timed_call(); }
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;
};

// A call that only looks, such as MPI_Test. A program may make millions a second, so polls that follow each other
// closely are recorded as one call, and lone ones that find nothing not at all.
class Poll {
public:
    explicit Poll(const Call& call);
    ~Poll();
    Poll(const Poll&) = delete;
    Poll& operator=(const Poll&) = delete;

    // Call it before recording what was found.
    void found();

private:
    const void* site_;
    bool found_ = false;
};

// Says once that something is not observed.
void warn_once(bool& said, const char* text);

// Wrappers ask MPI about a call's arguments only after it has succeeded, when they are known to be valid.
int on_send(Call& call);
int on_isend(Call& call);
int on_send_init(Call& call);
int on_recv(Call& call);
int on_irecv(Call& call);
int on_recv_init(Call& call);
int on_sendrecv(Call& call);
int on_sendrecv_replace(Call& call);
int on_probe(Call& call);
int on_iprobe(Call& call);
int on_mprobe(Call& call);
int on_improbe(Call& call);

int on_start(Call& call);
int on_startall(Call& call);
int on_cancel(Call& call);
int on_request_free(Call& call);
int on_wait(Call& call);
int on_waitall(Call& call);
int on_waitany(Call& call);
int on_waitsome(Call& call);
int on_test(Call& call);
int on_testall(Call& call);
int on_testany(Call& call);
int on_testsome(Call& call);
int on_request_get_status(Call& call);

// Where a collective has its arguments. A root comes just before the communicator, and a request just after it.
struct CollectiveShape {
    static constexpr unsigned kNoCount = ~0U;
    enum class Senders : std::uint8_t { AsThePattern, All, Neighbours };

    taskscope_pattern pattern;
    unsigned communicator;
    unsigned count;  // what this rank receives: with nothing to receive, it need not wait for anybody
    Senders senders = Senders::AsThePattern;
    bool has_counts = false;  // `count` is an array: by sender, or without senders, by receiver

    int operator()(Call& call) const;
};

int on_derive(Call& call);
int on_idup(Call& call);
int on_assemble(Call& call);
int on_comm_free(Call& call);

}  // namespace taskscope::adapters::mpi
