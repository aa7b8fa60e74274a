#include "record/relink/trial.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <algorithm>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "record/symbols/elf_file.hpp"

namespace taskscope::relink {
namespace {

std::string text_of(Elf* elf, const GElf_Sym& symbol) {
    Elf_Scn* section = elf_getscn(elf, symbol.st_shndx);
    const Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Shdr header;
    if (data == nullptr || data->d_buf == nullptr || gelf_getshdr(section, &header) == nullptr) return "";
    const std::string_view all(static_cast<const char*>(data->d_buf), data->d_size);
    return std::string(all.substr(std::min<std::size_t>(symbol.st_value - header.sh_addr, all.size()), symbol.st_size));
}

// From libtool's "current:revision:age".
std::string mpich_soname(const std::string& version) {
    int current = 0;
    int revision = 0;
    int age = 0;
    char colon = '\0';
    std::istringstream text(version);
    return text >> current >> colon >> revision >> colon >> age ? fmt::format("libmpich.so.{}", current - age) : "";
}

// Releases 3 to 5 share one interface.
std::string open_mpi_soname(const std::string& version) {
    return version.size() > 1 && version[0] >= '3' && version[0] <= '5' && version[1] == '.' ? "libmpi.so.40" : "";
}

using NameSet = std::set<std::string, std::less<>>;

// Each of its symbols starts a line.
NameSet first_words_in(const std::string& path) {
    NameSet words;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) words.insert(line.substr(0, line.find(' ')));
    return words;
}

void read_symbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, const NameSet& once_global, Trial& trial) {
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
        const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (text == nullptr || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) continue;
        const std::string_view name = text;
        if (name == kMpichVersion) trial.mpi_soname = mpich_soname(text_of(elf, symbol));
        if (name == kOpenMpiVersion) trial.mpi_soname = open_mpi_soname(text_of(elf, symbol));
        const auto type = GELF_ST_TYPE(symbol.st_info);
        const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
        const bool global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL || once_global.contains(name);
        if (!global || name.empty() || (!is_code && type != STT_OBJECT)) continue;
        Definition& definition = trial.globals[text];
        definition.is_code = is_code;
        definition.exported |= header.sh_type == SHT_DYNSYM;
    }
}

}  // namespace

Trial read_trial(const std::string& path, const std::string& cross_references) {
    const std::optional<symbols::ElfFacts> facts = symbols::inspect_elf(path, {});
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    GElf_Ehdr file_header;
    if (!facts || gelf_getehdr(elf.get(), &file_header) == nullptr)
        throw InputError("{}: the linker's output is no ELF file", path);
    Trial trial{file_header.e_machine, facts->dynamic, facts->needed};
    const NameSet once_global = first_words_in(cross_references);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != nullptr && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_symbols(elf.get(), section, header, once_global, trial);
    }
    return trial;
}

}  // namespace taskscope::relink
