#include "inproc/recorder/imports.hpp"

#include <link.h>
#include <cstring>

namespace taskscope::recorder {
namespace {

constexpr const char* kLiveFunctions[] = {"taskscope_task_read", "taskscope_worker_read", "taskscope_task_current",
                                          "taskscope_task_last_submitted"};

int inspect_module(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
    const ElfW(Dyn)* dynamic = nullptr;
    for (int i = 0; i < module->dlpi_phnum; ++i) {
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = reinterpret_cast<const ElfW(Dyn)*>(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    }
    if (dynamic == nullptr) return 0;
    const char* strings = nullptr;
    std::size_t size = 0;
    for (const auto* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
        // The loader relocates this entry on most machines, and leaves it alone on others.
        const ElfW(Addr) bias = entry->d_un.d_ptr < module->dlpi_addr ? module->dlpi_addr : 0;
        if (entry->d_tag == DT_STRTAB) strings = reinterpret_cast<const char*>(entry->d_un.d_ptr + bias);
        if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
    for (const auto* entry = dynamic; strings != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag != DT_NEEDED || std::strstr(strings + entry->d_un.d_val, "libtaskscope.so") == nullptr)
            continue;
        for (const char* function : kLiveFunctions) {
            if (memmem(strings, size, function, std::strlen(function) + 1) != nullptr) return 1;
        }
    }
    return 0;
}

}  // namespace

bool program_imports_live_figures() { return dl_iterate_phdr(inspect_module, nullptr) != 0; }

}  // namespace taskscope::recorder
