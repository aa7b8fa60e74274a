taskscope_layer(server SOURCES api.cpp server.cpp shelf.cpp USES taskscope_export_html ${CMAKE_DL_LIBS})

add_library(taskscope-http MODULE http.cpp)
target_include_directories(taskscope-http PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(taskscope-http PRIVATE PkgConfig::httplib)
set_property(GLOBAL APPEND PROPERTY TASKSCOPE_ADAPTERS taskscope-http)
