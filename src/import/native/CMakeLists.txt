taskscope_layer(import_native USES taskscope_api taskscope_model taskscope_live PkgConfig::zstd)
