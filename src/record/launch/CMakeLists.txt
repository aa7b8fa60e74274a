taskscope_layer(launch USES taskscope_base taskscope_fold taskscope_live taskscope_sampling PkgConfig::zstd)
target_compile_definitions(taskscope_launch PRIVATE TASKSCOPE_VERSION="${PROJECT_VERSION}")
