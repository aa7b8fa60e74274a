find_package(Iconv REQUIRED)
taskscope_layer(import_common USES taskscope_device PkgConfig::rapidjson PkgConfig::zstd ZLIB::ZLIB Iconv::Iconv)
