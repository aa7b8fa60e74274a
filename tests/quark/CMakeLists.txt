# Each program on each build of the stand-in: shared; an archive; with the tasks of PLASMA 2.4; and one that we do not know.
set(parts stand_in.c stand_in_parts.c stand_in_algorithm.c)
foreach(build shared archive older unknown)
    if(build STREQUAL archive)
        add_library(quark_${build} STATIC ${parts})
        target_link_libraries(quark_${build} INTERFACE taskscope::static)
    else()
        add_library(quark_${build} SHARED ${parts})
    endif()
    set_target_properties(quark_${build} PROPERTIES OUTPUT_NAME quark
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${build}" ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${build}")
    taskscope_program(${build}/graphs graphs.c quark_${build} Threads::Threads)
    # The kernels are alike, and would be merged.
    target_compile_options(${last_program} PRIVATE -O0)
    taskscope_program(${build}/static_scheduling static_scheduling.c quark_${build} Threads::Threads)
endforeach()
target_compile_definitions(quark_older PRIVATE WITHOUT_EVENT_CODES)
target_compile_definitions(quark_unknown PRIVATE OTHER_LAYOUT)
