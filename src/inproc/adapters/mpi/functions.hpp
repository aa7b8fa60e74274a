// The functions that are wrapped. Each row gives a name, the number of its arguments, and its wrapper.
//
// The standard fixes these prototypes, and all their arguments are integers or pointers. So a wrapper makes the call
// itself, from a copy of them that it may change.
#pragma once

#include "inproc/adapters/common/hooks.hpp"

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
    X(Gatherv, 9, gathered(8, 4)) X(Igatherv, 10, gathered(8, 4)) \
    X(Allgatherv, 8, by_counts(7, 4)) X(Iallgatherv, 9, by_counts(7, 4)) \
    X(Alltoallv, 9, by_counts(8, 5)) X(Ialltoallv, 10, by_counts(8, 5)) \
    X(Alltoallw, 9, by_counts(8, 5)) X(Ialltoallw, 10, by_counts(8, 5)) \
    X(Reduce_scatter, 6, scattered(5, 2)) X(Ireduce_scatter, 7, scattered(5, 2)) \
    X(Scan, 6, prefix(5, 2)) X(Iscan, 7, prefix(5, 2)) X(Exscan, 6, prefix(5, 2)) X(Iexscan, 7, prefix(5, 2)) \
    X(Neighbor_allgather, 7, neighbours(6, 4)) X(Ineighbor_allgather, 8, neighbours(6, 4)) \
    X(Neighbor_allgatherv, 8, neighbours_by_counts(7, 4)) X(Ineighbor_allgatherv, 9, neighbours_by_counts(7, 4)) \
    X(Neighbor_alltoall, 7, neighbours(6, 4)) X(Ineighbor_alltoall, 8, neighbours(6, 4)) \
    X(Neighbor_alltoallv, 9, neighbours_by_counts(8, 5)) X(Ineighbor_alltoallv, 10, neighbours_by_counts(8, 5)) \
    X(Neighbor_alltoallw, 9, neighbours_by_counts(8, 5)) X(Ineighbor_alltoallw, 10, neighbours_by_counts(8, 5)) \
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
    X(Win_flush, 2, on_other) X(Win_flush_all, 1, on_other) X(Win_flush_local, 2, on_other) \
    X(Win_flush_local_all, 1, on_other) X(Win_test, 2, on_win_test) X(Comm_idup_with_info, 4, on_idup) \
    X(Request_get_status, 3, on_request_get_status) X(Buffer_detach, 2, on_other)

// Those that have a twin in MPI 4, NAME_c, whose counts have 64 bits.
#define TASKSCOPE_MPI_LARGE_FUNCTIONS(X) \
    X(Send) X(Bsend) X(Ssend) X(Rsend) X(Isend) X(Ibsend) X(Issend) X(Irsend) X(Send_init) X(Bsend_init) \
    X(Ssend_init) X(Rsend_init) X(Recv) X(Irecv) X(Recv_init) X(Mrecv) X(Sendrecv) X(Sendrecv_replace) X(Isendrecv) \
    X(Isendrecv_replace) X(Allreduce) X(Iallreduce) X(Allgather) X(Iallgather) X(Alltoall) X(Ialltoall) \
    X(Reduce_scatter_block) X(Ireduce_scatter_block) X(Bcast) X(Ibcast) X(Scatter) X(Iscatter) X(Reduce) X(Ireduce) \
    X(Gather) X(Igather) X(Scan) X(Iscan) X(Exscan) X(Iexscan) X(Neighbor_allgather) X(Ineighbor_allgather) \
    X(Neighbor_alltoall) X(Ineighbor_alltoall) X(Scatterv) X(Iscatterv) X(Gatherv) X(Igatherv) X(Allgatherv) \
    X(Iallgatherv) X(Alltoallv) X(Ialltoallv) X(Alltoallw) X(Ialltoallw) X(Reduce_scatter) X(Ireduce_scatter) \
    X(Neighbor_allgatherv) X(Ineighbor_allgatherv) X(Neighbor_alltoallv) X(Ineighbor_alltoallv) \
    X(Neighbor_alltoallw) X(Ineighbor_alltoallw) X(Win_create) X(Win_allocate) X(Win_allocate_shared) \
    X(Buffer_detach)

// These may send messages of their own, which are not the program's. The second list has twins for large counts.
#define TASKSCOPE_MPI_FILE_FUNCTIONS(X) \
    X(open) X(close) X(delete) X(set_size) X(preallocate) X(set_info) X(set_view) X(sync) X(set_atomicity) \
    X(seek_shared) X(get_position_shared) X(read_all_end) X(write_all_end) X(read_at_all_end) X(write_at_all_end) \
    X(read_ordered_end) X(write_ordered_end)
#define TASKSCOPE_MPI_FILE_TRANSFERS(X) \
    X(read_all) X(write_all) X(read_at_all) X(write_at_all) X(iread_all) X(iwrite_all) X(iread_at_all) \
    X(iwrite_at_all) X(read_shared) X(write_shared) X(iread_shared) X(iwrite_shared) X(read_ordered) X(write_ordered) \
    X(read_all_begin) X(write_all_begin) X(read_at_all_begin) X(write_at_all_begin) X(read_ordered_begin) \
    X(write_ordered_begin)

// clang-format on

namespace taskscope::adapters::mpi {

enum class Function : std::uint8_t {
#define TASKSCOPE_ROW(name, arity, wrapper) name,
    TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
};

struct Call {
    static constexpr unsigned kMaxArity = 12;

    Function function;
    bool large_counts;
    unsigned arity;
    const void* real;
    const void* site;
    Word arguments[kMaxArity];
};

}  // namespace taskscope::adapters::mpi
