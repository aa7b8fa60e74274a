add_compile_options(-Wno-unused-parameter)
pkg_check_modules(fxt REQUIRED IMPORTED_TARGET fxt)
pkg_check_modules(lttng REQUIRED IMPORTED_TARGET lttng-ust)
pkg_check_modules(otf2 REQUIRED IMPORTED_TARGET otf2)

taskscope_program(pairs/clock pairs/clock.c Threads::Threads)
taskscope_program(pairs/taskscope pairs/taskscope.c Threads::Threads taskscope_recorder)
taskscope_program(pairs/otf2 pairs/otf2.c Threads::Threads PkgConfig::otf2)
taskscope_program(pairs/fxt pairs/fxt.c Threads::Threads PkgConfig::fxt)
taskscope_program(pairs/lttng pairs/lttng.c Threads::Threads PkgConfig::lttng)
target_include_directories(${last_program} PRIVATE pairs)

taskscope_openmp_program(tasks/openmp tasks/openmp.c)
taskscope_starpu_program(tasks/starpu tasks/starpu.c)

taskscope_add_folders(*)
