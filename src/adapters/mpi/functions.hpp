// The functions that are wrapped, and what passes between the preloaded entry points and the wrappers of one MPI.
//
// Every argument of these functions is an integer or a pointer, so an entry point needs no MPI header: it passes on
// machine words. Each row gives a function's name, its number of arguments, and its wrapper.
#pragma once

#include <taskscope/taskscope.h>
#include <cstdint>

// clang-format off

#define TASKSCOPE_MPI_FUNCTIONS(X) \
    X(Send, 6, on_send) X(Bsend, 6, on_send) X(Ssend, 6, on_send) X(Rsend, 6, on_send) \
    X(Isend, 7, on_isend) X(Ibsend, 7, on_isend) X(Issend, 7, on_isend) X(Irsend, 7, on_isend) \
    X(Send_init, 7, on_send_init) X(Bsend_init, 7, on_send_init) X(Ssend_init, 7, on_send_init) \
    X(Rsend_init, 7, on_send_init) \
    X(Recv, 7, on_recv) X(Irecv, 7, on_irecv) X(Recv_init, 7, on_recv_init) X(Mrecv, 5, on_other) \
    X(Sendrecv, 12, on_sendrecv) X(Sendrecv_replace, 9, on_sendrecv_replace) \
    X(Isendrecv, 12, on_unobserved) X(Isendrecv_replace, 9, on_unobserved) \
    X(Allreduce, 6, all_to_all(5, 2)) X(Iallreduce, 7, all_to_all(5, 2)) \
    X(Allgather, 7, all_to_all(6, 4)) X(Iallgather, 8, all_to_all(6, 4)) \
    X(Alltoall, 7, all_to_all(6, 4)) X(Ialltoall, 8, all_to_all(6, 4)) \
    X(Reduce_scatter_block, 6, all_to_all(5, 2)) X(Ireduce_scatter_block, 7, all_to_all(5, 2)) \
    X(Bcast, 5, from_root(4, 1)) X(Ibcast, 6, from_root(4, 1)) \
    X(Scatter, 8, from_root(7, 4)) X(Iscatter, 9, from_root(7, 4)) \
    X(Reduce, 7, to_root(6, 2)) X(Ireduce, 8, to_root(6, 2)) \
    X(Gather, 8, to_root(7, 4)) X(Igather, 9, to_root(7, 4)) \
    X(Scatterv, 9, from_root(8, 5)) X(Iscatterv, 10, from_root(8, 5)) \
    X(Gatherv, 9, irregular(8)) X(Igatherv, 10, irregular(8)) \
    X(Allgatherv, 8, irregular(7)) X(Iallgatherv, 9, irregular(7)) \
    X(Alltoallv, 9, irregular(8)) X(Ialltoallv, 10, irregular(8)) \
    X(Alltoallw, 9, irregular(8)) X(Ialltoallw, 10, irregular(8)) \
    X(Reduce_scatter, 6, irregular(5)) X(Ireduce_scatter, 7, irregular(5)) \
    X(Scan, 6, irregular(5)) X(Iscan, 7, irregular(5)) X(Exscan, 6, irregular(5)) X(Iexscan, 7, irregular(5)) \
    X(Neighbor_allgather, 7, irregular(6)) X(Ineighbor_allgather, 8, irregular(6)) \
    X(Neighbor_allgatherv, 8, irregular(7)) X(Ineighbor_allgatherv, 9, irregular(7)) \
    X(Neighbor_alltoall, 7, irregular(6)) X(Ineighbor_alltoall, 8, irregular(6)) \
    X(Neighbor_alltoallv, 9, irregular(8)) X(Ineighbor_alltoallv, 10, irregular(8)) \
    X(Neighbor_alltoallw, 9, irregular(8)) X(Ineighbor_alltoallw, 10, irregular(8)) \
    X(Win_create, 6, on_window) X(Win_allocate, 6, on_window) X(Win_allocate_shared, 6, on_other) \
    X(Init, 2, on_init) X(Init_thread, 4, on_init) X(Finalize, 0, on_finalize) \
    X(Probe, 4, on_probe) X(Iprobe, 5, on_iprobe) X(Mprobe, 5, on_mprobe) X(Improbe, 6, on_improbe) \
    X(Start, 1, on_start) X(Startall, 2, on_startall) X(Cancel, 1, on_cancel) X(Request_free, 1, on_request_free) \
    X(Wait, 2, on_wait) X(Waitall, 3, on_waitall) X(Waitany, 4, on_waitany) X(Waitsome, 5, on_waitsome) \
    X(Test, 3, on_test) X(Testall, 4, on_testall) X(Testany, 5, on_testany) X(Testsome, 5, on_testsome) \
    X(Barrier, 1, barrier) X(Ibarrier, 2, barrier) \
    X(Comm_dup, 2, on_derive) X(Comm_dup_with_info, 3, on_derive) X(Comm_create, 3, on_derive) \
    X(Comm_split, 4, on_derive) X(Comm_split_type, 5, on_derive) X(Intercomm_merge, 3, on_derive) \
    X(Cart_create, 6, on_derive) X(Cart_sub, 3, on_derive) X(Graph_create, 6, on_derive) \
    X(Dist_graph_create, 9, on_derive) X(Dist_graph_create_adjacent, 10, on_derive) X(Comm_idup, 3, on_idup) \
    X(Comm_create_group, 4, on_assemble) X(Intercomm_create, 6, on_assemble) \
    X(Comm_free, 1, on_comm_free) X(Comm_disconnect, 1, on_comm_free) \
    X(Win_create_dynamic, 3, on_window) X(Win_free, 1, on_other) X(Win_fence, 2, on_other) \
    X(Win_start, 3, on_other) X(Win_complete, 1, on_other) X(Win_wait, 1, on_other) \
    X(Win_lock, 4, on_other) X(Win_unlock, 2, on_other) X(Win_lock_all, 2, on_other) X(Win_unlock_all, 1, on_other) \
    X(Win_flush, 2, on_other) X(Win_flush_all, 1, on_other)

// MPI 4's twins of the above, NAME_c, whose counts have 64 bits; with the places of those counts. The twins that take
// arrays of counts are left out, because an entry point could not stand in for one that the library lacks.
#define TASKSCOPE_MPI_LARGE_FUNCTIONS(X) \
    X(Send, 6, 1, 1) X(Bsend, 6, 1, 1) X(Ssend, 6, 1, 1) X(Rsend, 6, 1, 1) \
    X(Isend, 7, 1, 1) X(Ibsend, 7, 1, 1) X(Issend, 7, 1, 1) X(Irsend, 7, 1, 1) \
    X(Send_init, 7, 1, 1) X(Bsend_init, 7, 1, 1) X(Ssend_init, 7, 1, 1) X(Rsend_init, 7, 1, 1) \
    X(Recv, 7, 1, 1) X(Irecv, 7, 1, 1) X(Recv_init, 7, 1, 1) X(Mrecv, 5, 1, 1) \
    X(Sendrecv, 12, 1, 6) X(Sendrecv_replace, 9, 1, 1) X(Isendrecv, 12, 1, 6) X(Isendrecv_replace, 9, 1, 1) \
    X(Allreduce, 6, 2, 2) X(Iallreduce, 7, 2, 2) X(Allgather, 7, 1, 4) X(Iallgather, 8, 1, 4) \
    X(Alltoall, 7, 1, 4) X(Ialltoall, 8, 1, 4) X(Reduce_scatter_block, 6, 2, 2) X(Ireduce_scatter_block, 7, 2, 2) \
    X(Bcast, 5, 1, 1) X(Ibcast, 6, 1, 1) X(Scatter, 8, 1, 4) X(Iscatter, 9, 1, 4) \
    X(Reduce, 7, 2, 2) X(Ireduce, 8, 2, 2) X(Gather, 8, 1, 4) X(Igather, 9, 1, 4) \
    X(Scan, 6, 2, 2) X(Iscan, 7, 2, 2) X(Exscan, 6, 2, 2) X(Iexscan, 7, 2, 2) \
    X(Neighbor_allgather, 7, 1, 4) X(Ineighbor_allgather, 8, 1, 4) \
    X(Neighbor_alltoall, 7, 1, 4) X(Ineighbor_alltoall, 8, 1, 4)

// Other versions of StarPU give these more arguments, so each passes on more words than StarPU 1.3 needs.
#define TASKSCOPE_STARPU_MPI_FUNCTIONS(X) \
    X(do_initialize, 6, on_starpu_initialize) X(request_fill, 18, on_starpu_request) \
    X(isend_size_func, 6, on_starpu_send) X(release_req_data, 6, on_starpu_release) \
    X(wait, 6, on_starpu_wait) X(barrier, 6, on_starpu_barrier)

// clang-format on

namespace taskscope::adapters::mpi {

using Word = std::uintptr_t;

enum class Function : std::uint8_t {
#define TASKSCOPE_ROW(name, arity, wrapper) name,
    TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
#define TASKSCOPE_ROW(name, arity, wrapper) Starpu_##name,
        TASKSCOPE_STARPU_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
};

// One call, on its way to the real function. A wrapper may change its arguments first.
struct Call {
    Function function;
    bool large_counts;
    unsigned arity;
    const char* name;
    void* real;
    Word* arguments;
    Word (*invoke)(void* real, const Word* arguments);
};

using Wrappers = Word (*)(Call& call);

}  // namespace taskscope::adapters::mpi

// The one symbol of a library of wrappers. Null unless the MPI behind this dlopen handle is the one it was built for.
extern "C" TASKSCOPE_API taskscope::adapters::mpi::Wrappers taskscope_mpi_attach(void* library);
