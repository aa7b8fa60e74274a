find_path(TASKSCOPE_PROTOZERO_INCLUDE protozero/pbf_writer.hpp REQUIRED)
taskscope_layer(export_profile USES taskscope_export_common ZLIB::ZLIB)
target_include_directories(taskscope_export_profile SYSTEM PRIVATE "${TASKSCOPE_PROTOZERO_INCLUDE}")
