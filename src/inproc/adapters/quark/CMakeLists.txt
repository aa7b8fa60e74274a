taskscope_folder_sources(sources)
taskscope_adapter(quark ../common/hooks.cpp ${sources})
