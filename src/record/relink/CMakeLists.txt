if(NOT TASKSCOPE_CAN_BIND)
    return()
endif()
taskscope_folder_sources(sources)
add_executable(taskscope-ld ${sources})
taskscope_compile_as_one(taskscope-ld)
set(directory "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/link")
set_target_properties(taskscope-ld PROPERTIES OUTPUT_NAME ld RUNTIME_OUTPUT_DIRECTORY "${directory}")
target_include_directories(taskscope-ld PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(taskscope-ld PRIVATE taskscope_symbols taskscope-binder "-Wl,--push-state,--no-as-needed")
foreach(adapter blas gomp quark mpi-openmpi mpi-mpich mpi)
    target_link_libraries(taskscope-ld PRIVATE $<TARGET_NAME_IF_EXISTS:taskscope-${adapter}>)
endforeach()
target_link_libraries(taskscope-ld PRIVATE "-Wl,--pop-state")

# While configuring, so that the linters find it too; and again whenever an adapter changes.
set(FOLDERS blas gomp mpi quark)
list(TRANSFORM FOLDERS PREPEND "${PROJECT_SOURCE_DIR}/src/inproc/adapters/")
set(OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/mentioned_names.inc")
include(MentionedNames.cmake)
list(TRANSFORM FOLDERS APPEND "/*.[ch]pp" OUTPUT_VARIABLE patterns)
file(GLOB adapter_sources CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT mentioned_names.stamp
    COMMAND "${CMAKE_COMMAND}" "-DFOLDERS=${FOLDERS}" "-DOUTPUT=${OUTPUT}" -P "${CMAKE_CURRENT_SOURCE_DIR}/MentionedNames.cmake"
    COMMAND "${CMAKE_COMMAND}" -E touch mentioned_names.stamp
    BYPRODUCTS "${OUTPUT}" DEPENDS ${adapter_sources} MentionedNames.cmake VERBATIM)
target_sources(taskscope-ld PRIVATE mentioned_names.stamp)

# The names under which -fuse-ld looks for it.
file(MAKE_DIRECTORY "${directory}")
foreach(flavour bfd gold lld mold)
    file(CREATE_LINK ld "${directory}/ld.${flavour}" SYMBOLIC)
endforeach()

add_library(taskscope_static INTERFACE)
target_link_options(taskscope_static INTERFACE "$<BUILD_INTERFACE:-B${directory}/>" "$<INSTALL_INTERFACE:-B$<INSTALL_PREFIX>/lib/link/>")
add_dependencies(taskscope_static taskscope-ld)
set_target_properties(taskscope_static PROPERTIES EXPORT_NAME static)
add_library(taskscope::static ALIAS taskscope_static)
configure_file("${PROJECT_SOURCE_DIR}/cmake/taskscope-static.pc.in" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/taskscope-static.pc" @ONLY)
