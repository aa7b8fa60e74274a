if(starpu13_FOUND)
    taskscope_adapter(starpu-1.3 ../common/next_symbol.cpp data.cpp dependencies.cpp library.cpp
        submission.cpp transfers.cpp workers.cpp)
    target_include_directories(taskscope-starpu-1.3 SYSTEM PRIVATE ${starpu13_INCLUDE_DIRS})
    target_compile_definitions(taskscope-starpu-1.3 PRIVATE CL_TARGET_OPENCL_VERSION=120)
else()
    message(STATUS "No StarPU 1.3: its programs will not be observed")
endif()
