! Each rank sends three messages of 40 bytes to the next, through one of Fortran's three bindings.
program ring
#if defined(BINDING_MPI_F08)
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
#elif defined(BINDING_MPI)
    use mpi
    implicit none
    integer :: requests(2)
#else
    implicit none
    include 'mpif.h'
    integer :: requests(2)
#endif
    integer :: rank, ranks, next, error, outgoing(10), incoming(10), total(10)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    next = mod(rank + 1, ranks)
    outgoing = rank + 1
    call MPI_Irecv(incoming, 10, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(outgoing, 10, MPI_INTEGER, next, 1, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Irecv(incoming, 10, MPI_INTEGER, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send(outgoing, 10, MPI_INTEGER, next, 2, MPI_COMM_WORLD, error)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(outgoing, 10, MPI_INTEGER, next, 3, incoming, 10, MPI_INTEGER, MPI_ANY_SOURCE, 3, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(incoming, total, 10, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (rank == 0) print '(i0)', total(1)
    call MPI_Finalize(error)
end program
