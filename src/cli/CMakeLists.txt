taskscope_folder_sources(sources)
add_executable(taskscope ${sources})
taskscope_compile_as_one(taskscope)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS TASKSCOPE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(taskscope PRIVATE CLI11::CLI11)
set(findings_page "${PROJECT_SOURCE_DIR}/docs/findings.md")
set_source_files_properties(help.cpp PROPERTIES
    OBJECT_DEPENDS "${findings_page}" COMPILE_DEFINITIONS TASKSCOPE_FINDINGS_PAGE="${findings_page}")
