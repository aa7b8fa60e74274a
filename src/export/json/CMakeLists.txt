taskscope_layer(export_json USES taskscope_query PkgConfig::rapidjson)
