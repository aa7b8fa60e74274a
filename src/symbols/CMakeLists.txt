taskscope_layer(symbols SOURCES elf_file.cpp module_symbols.cpp USES taskscope_base PkgConfig::libdw)
