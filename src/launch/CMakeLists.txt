taskscope_layer(launch
    SOURCES child.cpp compression.cpp installation.cpp pool_listener.cpp process_facts.cpp program_survey.cpp record.cpp
        recording.cpp scratch_directory.cpp trace_directory.cpp trace_file.cpp
    USES taskscope_base taskscope_drain taskscope_symbols PkgConfig::zstd)
