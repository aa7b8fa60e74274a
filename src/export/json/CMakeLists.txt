taskscope_layer(export_json SOURCES answers_json.cpp json_writer.cpp summary_json.cpp view_json.cpp
    USES taskscope_query PkgConfig::rapidjson)
