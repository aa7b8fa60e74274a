#include "inproc/adapters/ompt/task_code.hpp"

#include <link.h>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace taskscope::adapters::ompt {
namespace {

// From a task's ompt_data_t to kmp_task_t::routine. The layout is private to libomp, so each value is checked.
constexpr std::size_t kRoutineOffset = 72;

struct CodeRange {
    std::uintptr_t begin = 0;
    std::uintptr_t size = 0;

    bool holds(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < size; }
};

CodeRange g_runtime_code;
std::atomic<bool> g_layout_known;

CodeRange code_around(const void* address) {
    struct Search {
        const void* address;
        CodeRange found;
    } search{address, {}};
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t /*size*/, void* context) {
            auto& wanted = *static_cast<Search*>(context);
            for (int i = 0; i < module->dlpi_phnum; ++i) {
                const auto& segment = module->dlpi_phdr[i];
                const CodeRange range{module->dlpi_addr + segment.p_vaddr, segment.p_memsz};
                if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || !range.holds(wanted.address))
                    continue;
                wanted.found = range;
                return 1;
            }
            return 0;
        },
        &search);
    return search.found;
}

bool is_code(const void* address) {
    static thread_local CodeRange recent[2];
    if (recent[0].holds(address) || recent[1].holds(address) || g_runtime_code.holds(address)) return true;
    recent[1] = recent[0];
    recent[0] = code_around(address);
    return recent[0].holds(address);
}

}  // namespace

void locate_runtime(const void* address_inside, const char* version) {
    g_runtime_code = code_around(address_inside);
    g_layout_known = std::strstr(version, "LLVM") != nullptr;
}

bool inside_runtime(const void* address) { return g_runtime_code.holds(address); }

const void* routine_of(const ompt_data_t* task) {
    if (!g_layout_known.load(std::memory_order_relaxed)) return nullptr;
    const void* routine = nullptr;
    std::memcpy(static_cast<void*>(&routine), reinterpret_cast<const char*>(task) + kRoutineOffset, sizeof routine);
    if (is_code(routine)) return routine;
    // A GCC binary's undeferred task has no routine; anything else means another layout.
    if (routine != nullptr) g_layout_known = false;
    return nullptr;
}

}  // namespace taskscope::adapters::ompt
