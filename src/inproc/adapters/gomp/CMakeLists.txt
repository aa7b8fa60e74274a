taskscope_folder_sources(sources)
taskscope_adapter(gomp ../common/hooks.cpp ${sources})
