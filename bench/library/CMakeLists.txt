taskscope_program(costs costs.c taskscope_recorder PkgConfig::openblas)
target_include_directories(${last_program} PRIVATE ../pairs)
