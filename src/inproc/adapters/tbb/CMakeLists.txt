taskscope_folder_sources(sources)
taskscope_adapter(tbb ../common/hooks.cpp ${sources})
