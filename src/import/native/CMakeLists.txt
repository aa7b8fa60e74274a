taskscope_layer(import_native
    SOURCES frame_file.cpp kernel_naming.cpp metadata.cpp reader.cpp thread_decoder.cpp
    USES taskscope_api taskscope_model taskscope_symbols taskscope_wire PkgConfig::zstd)
