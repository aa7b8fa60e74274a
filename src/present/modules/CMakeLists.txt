taskscope_layer(modules SOURCES catalog.cpp feed.cpp report.cpp
    USES taskscope_api taskscope_export_common taskscope_json taskscope_text ${CMAKE_DL_LIBS})

# The module that ships as an example. It is built even when the example programs are not.
add_library(taskscope-module-concurrency MODULE "${PROJECT_SOURCE_DIR}/examples/modules/concurrency.c")
target_link_libraries(taskscope-module-concurrency PRIVATE taskscope_api)
set_target_properties(taskscope-module-concurrency PROPERTIES
    PREFIX "" OUTPUT_NAME concurrency LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/modules")
add_dependencies(taskscope_modules taskscope-module-concurrency)
