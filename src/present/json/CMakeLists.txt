taskscope_layer(json USES taskscope_timeline PkgConfig::rapidjson)
