taskscope_folder_sources(sources)
taskscope_adapter(gomp ../common/callers.cpp ../common/hooks.cpp ${sources})
