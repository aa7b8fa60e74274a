add_executable(taskscope command_line.cpp common.cpp diff.cpp doctor.cpp gate.cpp main.cpp predict.cpp run.cpp summary.cpp why.cpp)
target_compile_definitions(taskscope PRIVATE TASKSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(taskscope PRIVATE
    taskscope_export_json taskscope_export_text taskscope_import_native taskscope_launch CLI11::CLI11)
get_property(adapters GLOBAL PROPERTY TASKSCOPE_ADAPTERS)
add_dependencies(taskscope ${adapters})
