// Kokkos as a shared library: its kernels and regions become regions.
//
// Kernels announce themselves only if a tool is loaded, so we say that one is. The place of the tool stays the user's,
// and Kokkos adds none of the fences that it adds for a tool.
#include <cstdlib>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/kokkos/labels.hpp"

namespace taskscope::adapters {
namespace {

void on_ask_for_tool(Call& call) { call.finish(1); }

// libstdc++'s string starts with the address of its text.
void on_begin(Call& call, const char* const* label) {
    call.then([label] { begin_kokkos_region(*label); });
}

void on_end(Call& /*call*/) { taskscope_region_end(); }

bool names_our_tool(const char* variable) {
    const char* tools = std::getenv(variable);
    return tools != nullptr && std::strstr(tools, "libtaskscope-kokkos-tool.so") != nullptr;
}

}  // namespace

bool is_runtime(const ElfObject& object) {
    return object.defines("_ZN6Kokkos5Tools10pushRegionERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
}

bool understands(Library& /*library*/) {
    return !names_our_tool("KOKKOS_TOOLS_LIBS") && !names_our_tool("KOKKOS_PROFILE_LIBRARY");
}

WRAP(_ZN6Kokkos5Tools20profileLibraryLoadedEv, on_ask_for_tool)
WRAP(_ZN6Kokkos5Tools16beginParallelForERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEjPm, on_begin)
WRAP(_ZN6Kokkos5Tools17beginParallelScanERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEjPm, on_begin)
WRAP(_ZN6Kokkos5Tools19beginParallelReduceERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEjPm, on_begin)
WRAP(_ZN6Kokkos5Tools10pushRegionERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE, on_begin)
WRAP(_ZN6Kokkos5Tools14endParallelForEm, on_end)
WRAP(_ZN6Kokkos5Tools15endParallelScanEm, on_end)
WRAP(_ZN6Kokkos5Tools17endParallelReduceEm, on_end)
WRAP(_ZN6Kokkos5Tools9popRegionEv, on_end)

}  // namespace taskscope::adapters
