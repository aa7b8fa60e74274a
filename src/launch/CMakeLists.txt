taskscope_layer(launch USES taskscope_base taskscope_drain taskscope_symbols PkgConfig::zstd)
