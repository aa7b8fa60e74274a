// Turns code addresses into (module, offset), which mean the same after the process has gone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace taskscope::recorder {

struct CodeLocation {
    const char* path = nullptr;  // null if the address lies in no module; empty for the program itself
    std::uintptr_t load_bias = 0;
    std::uint64_t offset = 0;
    const char* build_id = "";
    std::size_t build_id_bytes = 0;
};

// Takes the dynamic loader's lock, so ours must not be held: a constructor holds that one and may be waiting for ours.
CodeLocation locate_code(const void* address);

// The module's number, from 1, defining it on first use; 0 for none. Call it with the definitions lock held.
std::uint32_t define_module(const CodeLocation& location);

}  // namespace taskscope::recorder
