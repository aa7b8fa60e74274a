# One adapter for each family, which claims only a library of that family.
include(Libraries.cmake)
if(NOT TASKSCOPE_MPI_FAMILIES)
    message(STATUS "No MPI: messages will not be observed")
    return()
endif()

taskscope_adapter(mpi ../common/hooks.cpp unknown_library.cpp)
foreach(family IN LISTS TASKSCOPE_MPI_FAMILIES)
    taskscope_adapter(mpi-${family} ../common/hooks.cpp collectives.cpp communicators.cpp entry_points.cpp library.cpp
        parsec_mpi.cpp point_to_point.cpp requests.cpp starpu_mpi.cpp)
    target_include_directories(taskscope-mpi-${family} SYSTEM PRIVATE ${TASKSCOPE_${family}_INCLUDES})
    target_compile_definitions(taskscope-mpi-${family} PRIVATE TASKSCOPE_MPI_ABI="${TASKSCOPE_${family}_ABI}")

    # What `mpirun taskscope summary` opens, so that the program itself needs no MPI library.
    add_library(taskscope-team-${family} MODULE "${PROJECT_SOURCE_DIR}/src/trace/cluster/mpi_transport.c")
    target_link_libraries(taskscope-team-${family} PRIVATE taskscope_${family})
    set_property(GLOBAL APPEND PROPERTY TASKSCOPE_ADAPTERS taskscope-team-${family})
endforeach()
