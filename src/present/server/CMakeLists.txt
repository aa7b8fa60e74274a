taskscope_layer(server SOURCES api.cpp server.cpp shelf.cpp USES taskscope_export_html ${CMAKE_DL_LIBS})

add_library(taskscope-http MODULE http.cpp)
target_include_directories(taskscope-http PRIVATE "${PROJECT_SOURCE_DIR}/src")
# Debian compiles cpp-httplib; elsewhere it is one header.
pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib)
if(httplib_FOUND)
    target_link_libraries(taskscope-http PRIVATE PkgConfig::httplib)
else()
    find_path(TASKSCOPE_HTTPLIB_INCLUDE httplib.h REQUIRED)
    target_include_directories(taskscope-http SYSTEM PRIVATE "${TASKSCOPE_HTTPLIB_INCLUDE}")
    target_link_libraries(taskscope-http PRIVATE Threads::Threads)
endif()
set_property(GLOBAL APPEND PROPERTY TASKSCOPE_ADAPTERS taskscope-http)
