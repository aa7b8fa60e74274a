taskscope_folder_sources(sources)
taskscope_adapter(pthread ${sources})
