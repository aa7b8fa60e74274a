taskscope_layer(launch USES taskscope_base taskscope_drain taskscope_live PkgConfig::zstd)
