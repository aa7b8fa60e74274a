taskscope_adapter(cuda ../common/hooks.cpp decoding.cpp nvtx.cpp session.cpp)
