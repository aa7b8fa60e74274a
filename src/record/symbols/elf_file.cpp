#include "record/symbols/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <algorithm>
#include <memory>

#include "base/file.hpp"

namespace taskscope::symbols {
namespace {

void read_dynamic_section(Elf* elf, Elf_Data* data, const GElf_Shdr& header, ElfFacts& facts) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
        if (entry.d_tag != DT_NEEDED) continue;
        if (const char* name = elf_strptr(elf, header.sh_link, entry.d_un.d_val)) facts.needed.emplace_back(name);
    }
}

void read_symbols(Elf* elf, Elf_Data* data, const GElf_Shdr& header, const std::vector<std::string>& wanted,
                  ElfFacts& facts) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
        const char* name = symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf, header.sh_link, symbol.st_name) : nullptr;
        if (name != nullptr && std::find(wanted.begin(), wanted.end(), name) != wanted.end())
            facts.defined.emplace_back(name);
    }
}

}  // namespace

std::optional<ElfFacts> inspect_elf(const std::string& path, const std::vector<std::string>& symbols_of_interest) {
    elf_version(EV_CURRENT);
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    if (!elf || elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;
    ElfFacts facts;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i) facts.dynamic |= segment.p_type == PT_INTERP;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr) continue;
        if (header.sh_type == SHT_DYNAMIC)
            read_dynamic_section(elf.get(), elf_getdata(section, nullptr), header, facts);
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
            read_symbols(elf.get(), elf_getdata(section, nullptr), header, symbols_of_interest, facts);
        }
    }
    return facts;
}

}  // namespace taskscope::symbols
