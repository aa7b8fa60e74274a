add_library(taskscope_api INTERFACE)
target_include_directories(taskscope_api INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")

if(CMAKE_Fortran_COMPILER)
    add_library(taskscope_fortran STATIC taskscope/taskscope.F90)
    target_link_libraries(taskscope_fortran PUBLIC taskscope_recorder)
    target_include_directories(taskscope_fortran INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/fortran")
    set_target_properties(taskscope_fortran PROPERTIES
        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fortran" POSITION_INDEPENDENT_CODE ON)
endif()
