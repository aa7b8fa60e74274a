#include "inproc/recorder/modules.hpp"

#include <link.h>
#include <unistd.h>
#include <algorithm>
#include <climits>
#include <cstdlib>

#include "inproc/recorder/definitions.hpp"
#include "inproc/wire/record_writer.hpp"

namespace taskscope::recorder {
namespace {

constexpr std::size_t kMaxBuildIdBytes = 64;

struct Module {
    Module* next;
    std::uint32_t number;
    std::uintptr_t load_bias;

    char* path() { return reinterpret_cast<char*>(this + 1); }
};

Module* g_modules;

struct Search {
    std::uintptr_t address;
    CodeLocation found;
};

void find_build_id(const char* notes, std::size_t size, CodeLocation& location) {
    const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note{};
        std::memcpy(&note, notes + at, sizeof note);
        const std::size_t description = at + sizeof note + padded(note.n_namesz);
        at = description + padded(note.n_descsz);
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= kMaxBuildIdBytes) {
            location.build_id = notes + description;
            location.build_id_bytes = note.n_descsz;
        }
    }
}

int inspect_module(dl_phdr_info* module, std::size_t /*size*/, void* context) {
    auto& search = *static_cast<Search*>(context);
    const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
    const std::uintptr_t offset = search.address - module->dlpi_addr;
    const auto holds_address = [&](const auto& s) { return s.p_type == PT_LOAD && offset - s.p_vaddr < s.p_memsz; };
    if (std::none_of(segments.begin(), segments.end(), holds_address)) return 0;
    search.found = {module->dlpi_name, module->dlpi_addr, offset};
    for (const auto& segment : segments) {
        if (segment.p_type != PT_NOTE) continue;
        find_build_id(reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr), segment.p_memsz,
                      search.found);
    }
    return 1;
}

// realpath would take kilobytes of the stack.
const char* make_absolute(const char* path, char (&absolute)[PATH_MAX]) {
    if (*path == '\0') {
        absolute[std::max<ssize_t>(readlink("/proc/self/exe", absolute, sizeof absolute - 1), 0)] = '\0';
        return absolute;
    }
    if (*path == '/' || getcwd(absolute, sizeof absolute) == nullptr) return path;
    const std::size_t used = std::strlen(absolute);
    if (used + std::strlen(path) + 2 > sizeof absolute) return path;
    absolute[used] = '/';
    std::memcpy(absolute + used + 1, path, std::strlen(path) + 1);
    return absolute;
}

}  // namespace

CodeLocation locate_code(const void* address) {
    Search search{reinterpret_cast<std::uintptr_t>(address), {}};
    if (address != nullptr) dl_iterate_phdr(inspect_module, &search);
    return search.found;
}

std::uint32_t define_module(const CodeLocation& location) {
    if (location.path == nullptr) return 0;
    for (Module* module = g_modules; module != nullptr; module = module->next) {
        if (module->load_bias == location.load_bias && std::strcmp(module->path(), location.path) == 0) {
            return module->number;
        }
    }
    const std::size_t path_bytes = std::strlen(location.path) + 1;
    auto* module = static_cast<Module*>(allocate_forever(sizeof(Module) + path_bytes));
    if (module == nullptr) return 0;
    *module = {g_modules, g_modules != nullptr ? g_modules->number + 1 : 1, location.load_bias};
    std::memcpy(module->path(), location.path, path_bytes);
    g_modules = module;

    // Static, under the lock: the host's stacks may be small.
    static char absolute[PATH_MAX];
    static wire::Word buffer[2 + wire::text_words(PATH_MAX) + wire::text_words(kMaxBuildIdBytes)];
    const char* path = make_absolute(location.path, absolute);
    add_definition(wire::RecordWriter(buffer, wire::RecordType::Module, module->number)
                       .text(path, strnlen(path, PATH_MAX))
                       .text(location.build_id, location.build_id_bytes)
                       .words());
    return module->number;
}

}  // namespace taskscope::recorder
