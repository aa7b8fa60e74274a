#include "inproc/binding/elf_object.hpp"

#include <algorithm>

namespace taskscope::binding {

std::uintptr_t ElfObject::entry(ElfW(Sxword) tag) const {
    for (const auto* each = dynamic; each != nullptr && each->d_tag != DT_NULL; ++each) {
        if (each->d_tag == tag) return each->d_un.d_val;
    }
    return 0;
}

// The loader relocates these entries, unless the section is read-only.
template <typename T>
T* ElfObject::table(ElfW(Sxword) tag) const {
    const std::uintptr_t address = entry(tag);
    return reinterpret_cast<T*>(address != 0 && address < base ? base + address : address);
}

ElfObject ElfObject::of(const dl_phdr_info& info) {
    ElfObject object{info.dlpi_name, info.dlpi_addr, info.dlpi_phdr, info.dlpi_phnum};
    for (const Segment& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
        if (segment.p_type == PT_DYNAMIC)
            object.dynamic = reinterpret_cast<const ElfW(Dyn)*>(object.base + segment.p_vaddr);
    }
    object.symbols = object.table<Symbol>(DT_SYMTAB);
    object.names = object.table<const char>(DT_STRTAB);
    object.gnu_hash = object.table<const std::uint32_t>(DT_GNU_HASH);
    object.old_hash = object.table<const std::uint32_t>(DT_HASH);
    return object;
}

const Segment* ElfObject::segment_around(const void* address, ElfW(Word) type) const {
    for (const Segment& segment : std::span(segments, segment_count)) {
        if (segment.p_type == type &&
            reinterpret_cast<std::uintptr_t>(address) - base - segment.p_vaddr < segment.p_memsz)
            return &segment;
    }
    return nullptr;
}

const char* ElfObject::soname() const { return entry(DT_SONAME) != 0 ? names + entry(DT_SONAME) : ""; }

bool ElfObject::answers_to(const char* needed) const {
    const char* slash = std::strrchr(path, '/');
    return std::strcmp(path, needed) == 0 || (slash != nullptr && std::strcmp(slash + 1, needed) == 0) ||
           std::strcmp(soname(), needed) == 0;
}

std::span<const Relocation> ElfObject::data_relocations() const {
    const std::span all(table<const Relocation>(DT_RELA), entry(DT_RELASZ) / sizeof(Relocation));
    return all.subspan(std::min(entry(DT_RELACOUNT), all.size()));
}

std::span<const Relocation> ElfObject::call_relocations() const {
    return {table<const Relocation>(DT_JMPREL),
            entry(DT_PLTREL) == DT_RELA ? entry(DT_PLTRELSZ) / sizeof(Relocation) : 0};
}

}  // namespace taskscope::binding
