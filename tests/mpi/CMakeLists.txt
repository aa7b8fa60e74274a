foreach(family IN LISTS TASKSCOPE_MPI_FAMILIES)
    taskscope_program(messages-${family} messages.c taskscope_${family} OpenMP::OpenMP_C Threads::Threads)
    taskscope_program(waiting-${family} waiting.c taskscope_${family} OpenMP::OpenMP_C)
    taskscope_program(own_tool-${family} own_tool.c taskscope_${family})
    taskscope_program(throwing_handler-${family} throwing_handler.cpp taskscope_${family})

    find_program(TASKSCOPE_MPIFORT_${family} mpifort.${family} REQUIRED)
    foreach(binding MPIF_H MPI MPI_F08)
        set(output "${CMAKE_CURRENT_BINARY_DIR}/ring-${binding}-${family}")
        add_custom_command(OUTPUT "${output}"
            COMMAND "${TASKSCOPE_MPIFORT_${family}}" -w -DBINDING_${binding} "${CMAKE_CURRENT_SOURCE_DIR}/ring.F90" -o "${output}"
            DEPENDS ring.F90 VERBATIM)
        list(APPEND fortran_programs "${output}")
    endforeach()
endforeach()
add_custom_target(tests_mpi_fortran ALL DEPENDS ${fortran_programs})

pkg_check_modules(starpumpi13 REQUIRED IMPORTED_TARGET starpumpi-1.3)
taskscope_starpu_program(starpu_relay starpu_relay.c PkgConfig::starpumpi13 taskscope_openmpi)

add_library(count_mpi_calls SHARED count_mpi_calls.c)
target_link_libraries(count_mpi_calls PRIVATE taskscope_openmpi)
set_target_properties(count_mpi_calls PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(strange_mpi SHARED strange_mpi.c)
target_compile_definitions(strange_mpi PRIVATE AS_LIBRARY)
set_target_properties(strange_mpi PROPERTIES OUTPUT_NAME mpi SOVERSION 99 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/strange")
taskscope_program(on_strange_mpi strange_mpi.c strange_mpi)
