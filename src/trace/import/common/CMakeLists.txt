taskscope_layer(import_common USES taskscope_model PkgConfig::zstd ZLIB::ZLIB)
