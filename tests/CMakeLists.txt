find_package(GTest REQUIRED)
find_library(TASKSCOPE_RAPIDCHECK rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE ${layers} GTest::gtest_main "${TASKSCOPE_RAPIDCHECK}")
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include(GoogleTest)
gtest_discover_tests(unit_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")

taskscope_openmp_program(programs/openmp_constructs programs/openmp_constructs.cpp)
taskscope_openmp_program(programs/lifecycle programs/lifecycle.c)
taskscope_starpu_program(programs/starpu_features programs/starpu_features.c)
taskscope_program(programs/annotated programs/annotated.c taskscope_recorder Threads::Threads)
taskscope_program(programs/chain programs/chain.f90 -fopenmp)
target_compile_options(${last_program} PRIVATE -fopenmp)

taskscope_add_folders(*)
