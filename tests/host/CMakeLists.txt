find_library(TASKSCOPE_CHOLMOD cholmod REQUIRED)
find_library(TASKSCOPE_PAPI papi REQUIRED)

taskscope_program(resources resources.c taskscope_recorder OpenMP::OpenMP_C)
taskscope_program(own_papi own_papi.c OpenMP::OpenMP_C "${TASKSCOPE_PAPI}")
taskscope_program(fine_grained fine_grained.c OpenMP::OpenMP_C PkgConfig::openblas)
taskscope_program(sparse_cholesky sparse_cholesky.c "${TASKSCOPE_CHOLMOD}")
