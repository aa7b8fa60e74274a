include("${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake")
taskscope_layer(export_html USES taskscope_views ZLIB::ZLIB)
set_source_files_properties(page.cpp PROPERTIES
    OBJECT_DEPENDS "${viewer_bundles}" COMPILE_DEFINITIONS TASKSCOPE_UI_DIRECTORY="${viewer_directory}")
