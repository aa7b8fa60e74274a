taskscope_folder_sources(sources)
taskscope_adapter(blas ${sources})
