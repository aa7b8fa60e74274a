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

# The recorder and its drainer in one address space, where ThreadSanitizer sees both sides of the pool.
file(GLOB recorder_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/inproc/recorder/*.cpp" "${PROJECT_SOURCE_DIR}/src/inproc/drain/*.cpp")
add_library(recorder_under_tsan SHARED ${recorder_sources})
target_compile_options(recorder_under_tsan PUBLIC -fsanitize=thread -O1 PRIVATE -fno-exceptions)
target_link_options(recorder_under_tsan PUBLIC -fsanitize=thread)
target_link_libraries(recorder_under_tsan PUBLIC taskscope_api PRIVATE taskscope_wire)
set_target_properties(recorder_under_tsan PROPERTIES
    OUTPUT_NAME taskscope LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/tsan" EXPORT_COMPILE_COMMANDS OFF)
taskscope_program(tsan/api api.c recorder_under_tsan)
taskscope_program(tsan/thread_pool "${PROJECT_SOURCE_DIR}/examples/library/thread_pool.cpp" recorder_under_tsan)
