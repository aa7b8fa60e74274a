taskscope_folder_sources(sources)
taskscope_host_library(taskscope_recorder ${sources})
target_link_libraries(taskscope_recorder PUBLIC taskscope_api PRIVATE $<BUILD_INTERFACE:taskscope_drain>)
target_link_options(taskscope_recorder PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-Bsymbolic-functions")
set_target_properties(taskscope_recorder PROPERTIES OUTPUT_NAME taskscope EXPORT_NAME taskscope SOVERSION 1)
add_library(taskscope::taskscope ALIAS taskscope_recorder)
