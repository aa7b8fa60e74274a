add_library(taskscope_api INTERFACE)
target_include_directories(taskscope_api INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" $<INSTALL_INTERFACE:include>)
set_target_properties(taskscope_api PROPERTIES EXPORT_NAME headers)
add_library(taskscope::headers ALIAS taskscope_api)

if(CMAKE_Fortran_COMPILER)
    add_library(taskscope_fortran STATIC taskscope/taskscope.F90)
    target_link_libraries(taskscope_fortran PUBLIC taskscope_recorder)
    target_include_directories(taskscope_fortran INTERFACE
        "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/fortran>" $<INSTALL_INTERFACE:include/taskscope>)
    set_target_properties(taskscope_fortran PROPERTIES
        EXPORT_NAME fortran Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fortran" POSITION_INDEPENDENT_CODE ON)
    add_library(taskscope::fortran ALIAS taskscope_fortran)
endif()
