taskscope_program(api api.c taskscope_recorder Threads::Threads)
taskscope_program(switching switching.c taskscope_recorder OpenMP::OpenMP_C)
taskscope_starpu_program(starpu_live starpu_live.c taskscope_recorder)
taskscope_program(lapack_calls lapack_calls.c PkgConfig::openblas)
taskscope_program(blas_calls blas_calls.f90 PkgConfig::openblas)

find_library(TASKSCOPE_BLAS64 openblas64 REQUIRED)
taskscope_program(blas_calls_ilp64 blas_calls.f90 "${TASKSCOPE_BLAS64}")
target_compile_options(${last_program} PRIVATE -fdefault-integer-8)

taskscope_loadable(tile_library tile_library.c OpenMP::OpenMP_C PkgConfig::openblas)
taskscope_program(tile_user tile_user.c tile_library OpenMP::OpenMP_C)
