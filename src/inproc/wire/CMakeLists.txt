add_library(taskscope_wire INTERFACE)
target_include_directories(taskscope_wire INTERFACE "${PROJECT_SOURCE_DIR}/src")
