// For a program that holds Kokkos from a static archive: a tool that the user names in KOKKOS_TOOLS_LIBS.
#include "inproc/adapters/kokkos/labels.hpp"

using taskscope::adapters::begin_kokkos_region;

extern "C" {

TASKSCOPE_API void kokkosp_begin_parallel_for(const char* label) { begin_kokkos_region(label); }
TASKSCOPE_API void kokkosp_begin_parallel_scan(const char* label) { begin_kokkos_region(label); }
TASKSCOPE_API void kokkosp_begin_parallel_reduce(const char* label) { begin_kokkos_region(label); }
TASKSCOPE_API void kokkosp_push_profile_region(const char* label) { begin_kokkos_region(label); }
TASKSCOPE_API void kokkosp_end_parallel_for() { taskscope_region_end(); }
TASKSCOPE_API void kokkosp_end_parallel_scan() { taskscope_region_end(); }
TASKSCOPE_API void kokkosp_end_parallel_reduce() { taskscope_region_end(); }
TASKSCOPE_API void kokkosp_pop_profile_region() { taskscope_region_end(); }

}  // extern "C"
