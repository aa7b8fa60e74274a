"""How the tests and benchmarks start MPI jobs: on this host alone, with more ranks than cores if need be."""

OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]

LAUNCHERS = {
    "openmpi": [*OPEN_MPI, "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"],
    "mpich": ["mpirun.mpich", "-localhost", "127.0.0.1", "-genv", "UCX_TLS", "self,sm"],
}
