taskscope_layer(json USES taskscope_series taskscope_timeline PkgConfig::rapidjson)
