taskscope_adapter(kokkos ../common/hooks.cpp kernels.cpp)
taskscope_adapter(kokkos-tool tool.cpp)
