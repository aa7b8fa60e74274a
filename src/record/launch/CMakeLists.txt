taskscope_layer(launch USES taskscope_base taskscope_fold taskscope_live PkgConfig::zstd)
