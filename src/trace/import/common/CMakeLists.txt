taskscope_layer(import_common USES taskscope_device PkgConfig::zstd ZLIB::ZLIB)
