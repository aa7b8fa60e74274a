# An adapter sees the public C API and its runtime's headers, and links to nothing but the recorder and the binder.
function(taskscope_adapter name)
    taskscope_host_library(taskscope-${name} ${ARGN})
    target_link_libraries(taskscope-${name} PRIVATE taskscope_recorder $<TARGET_NAME_IF_EXISTS:taskscope-binder>)
    target_compile_options(taskscope-${name} PRIVATE -ftls-model=initial-exec)
    set_property(GLOBAL APPEND PROPERTY TASKSCOPE_ADAPTERS taskscope-${name})
endfunction()

file(GLOB clang_include_directories /usr/lib/llvm-*/lib/clang/*/include)
find_path(TASKSCOPE_OMPT_INCLUDE omp-tools.h HINTS ${clang_include_directories} ${TASKSCOPE_IF_TESTING})
if(TASKSCOPE_OMPT_INCLUDE)
    taskscope_adapter(ompt ompt/task_code.cpp ompt/tool.cpp)
    # Searched last: the directory also holds clang's own versions of the compiler's headers.
    target_compile_options(taskscope-ompt PRIVATE "SHELL:-idirafter ${TASKSCOPE_OMPT_INCLUDE}")
else()
    message(STATUS "No omp-tools.h: programs on LLVM's libomp will not be observed")
endif()

if(NOT TASKSCOPE_CAN_BIND)
    message(STATUS "Calls can be wrapped on x86-64 and 64-bit Arm only: libomp is the one runtime that will be observed")
    return()
endif()
taskscope_add_folders(*)
