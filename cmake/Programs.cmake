# Programs to be profiled: examples, tests and benchmarks. They are built with debug information, as a user's would be.

pkg_check_modules(openblas ${TASKSCOPE_IF_TESTING} IMPORTED_TARGET openblas lapacke)
if(NOT openblas_FOUND)
    # Outside Debian, OpenBLAS holds LAPACKE itself.
    pkg_get_variable(openblas_headers openblas includedir)
    if(openblas_headers AND EXISTS "${openblas_headers}/lapacke.h")
        pkg_check_modules(openblas IMPORTED_TARGET openblas)
    endif()
endif()
find_package(OpenMP ${TASKSCOPE_IF_TESTING} COMPONENTS C CXX)
find_program(TASKSCOPE_CLANG clang ${TASKSCOPE_IF_TESTING})
find_program(TASKSCOPE_CLANGXX clang++ ${TASKSCOPE_IF_TESTING})

# Builds SOURCE as NAME in the build folder that mirrors the current one.
function(taskscope_program name source)
    file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
    string(MAKE_C_IDENTIFIER "${folder}" target)
    get_filename_component(directory "${CMAKE_CURRENT_BINARY_DIR}/${name}" DIRECTORY)
    get_filename_component(file "${name}" NAME)
    add_executable(${target} ${source})
    target_compile_options(${target} PRIVATE -g)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/examples")
    target_link_libraries(${target} PRIVATE ${ARGN} m)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} RUNTIME_OUTPUT_DIRECTORY "${directory}")
    set(last_program ${target} PARENT_SCOPE)
endfunction()

function(taskscope_starpu_program name source)
    if(starpu13_FOUND)
        taskscope_program(${name} ${source} PkgConfig::starpu13 ${ARGN})
        target_compile_definitions(${last_program} PRIVATE CL_TARGET_OPENCL_VERSION=120)
    endif()
endfunction()

# NAME on the default compiler's runtime and, where clang is installed, NAME-clang on libomp.
function(taskscope_openmp_program name source)
    if(source MATCHES "\\.cpp$")
        taskscope_program(${name} ${source} OpenMP::OpenMP_CXX)
        set(compiler "${TASKSCOPE_CLANGXX}" -std=c++20)
    else()
        taskscope_program(${name} ${source} OpenMP::OpenMP_C)
        set(compiler "${TASKSCOPE_CLANG}")
    endif()
    if(TASKSCOPE_CLANG AND TASKSCOPE_OMPT_INCLUDE)
        set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}-clang")
        add_custom_command(OUTPUT "${output}"
            COMMAND ${compiler} -O2 -g -fopenmp -fopenmp-version=51 "-I${PROJECT_SOURCE_DIR}/examples" -MD -MF "${output}.d"
                "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${output}" -lm
            DEPENDS ${source} DEPFILE "${output}.d" VERBATIM)
        add_custom_target(${last_program}_clang ALL DEPENDS "${output}")
    endif()
endfunction()

# Builds SOURCE as libNAME.so, for a program to load or link.
function(taskscope_loadable name source)
    add_library(${name} SHARED ${source})
    target_link_libraries(${name} PRIVATE taskscope_api ${ARGN})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
