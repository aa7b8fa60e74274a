add_executable(taskscope command_line.cpp common.cpp diff.cpp doctor.cpp export.cpp gate.cpp main.cpp predict.cpp
    report.cpp run.cpp summary.cpp view.cpp why.cpp)
target_compile_definitions(taskscope PRIVATE TASKSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(taskscope PRIVATE
    taskscope_export_svg taskscope_export_text taskscope_import_native taskscope_launch taskscope_server CLI11::CLI11)
get_property(adapters GLOBAL PROPERTY TASKSCOPE_ADAPTERS)
add_dependencies(taskscope ${adapters})
