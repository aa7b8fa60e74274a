taskscope_layer(symbols USES taskscope_base PkgConfig::libdw)
