# It needs none of PaRSEC's headers, so it is always built.
taskscope_folder_sources(sources)
taskscope_adapter(parsec ../common/hooks.cpp ${sources})
