#include "symbols/module_symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <cstdlib>
#include <cstring>

namespace taskscope::symbols {
namespace {

bool is_outlined(std::string_view symbol) {
    return symbol.find("._omp_fn.") != std::string_view::npos || symbol.find(".omp_") != std::string_view::npos;
}

std::string demangled(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return text ? text.get() : symbol;
}

// "void ns::f<int>(int) const" -> "ns::f<int>"
std::string without_signature(std::string name) {
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;) name.erase(at, kAnonymous.size());
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (depth == 0 && name.compare(i, 8, "operator") == 0) return name.substr(start, name.rfind('(') - start);
        if (name[i] == '<') ++depth;
        if (name[i] == '>') --depth;
        if (depth == 0 && name[i] == ' ') start = i + 1;
        if (depth == 0 && name[i] == '(') return name.substr(start, i - start);
    }
    return name;
}

// Compilers put outlined code beside its function, not inside it, so that function is found by position in the source.
std::string function_around(Dwarf_Die* unit, const std::string& file, int line) {
    struct Search {
        const std::string& file;
        int line;
        int best_line = 0;
        std::string best;
    } search{file, line};
    const auto visit = [](Dwarf_Die* function, void* context) -> int {
        auto& state = *static_cast<Search*>(context);
        const char* name = dwarf_diename(function);
        const char* declared_in = dwarf_decl_file(function);
        int declared_at = 0;
        if (name == nullptr || is_outlined(name) || std::strncmp(name, "operator()", 10) == 0) return DWARF_CB_OK;
        if (declared_in == nullptr || state.file != declared_in || dwarf_decl_line(function, &declared_at) != 0)
            return DWARF_CB_OK;
        if (declared_at > state.line || declared_at <= state.best_line) return DWARF_CB_OK;
        Dwarf_Attribute attribute;
        const char* linkage = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
        const bool mangled = linkage != nullptr && std::strncmp(linkage, "_Z", 2) == 0;
        state.best = mangled ? source_name_of_symbol(linkage) : name;
        state.best_line = declared_at;
        return DWARF_CB_OK;
    };
    dwarf_getfuncs(unit, visit, &search, 0);
    return search.best;
}

// clang writes no address table, which is all that libdwfl consults.
bool find_unit(Dwarf* debug, Dwarf_Addr address, Dwarf_Die& unit) {
    if (dwarf_addrdie(debug, address, &unit) != nullptr) return true;
    for (Dwarf_CU* next = nullptr; dwarf_get_units(debug, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) > 0) return true;
    }
    return false;
}

// Inlined code can share a function's first address; the first row there is the function's own.
Dwarf_Line* first_line_at(Dwarf_Die* unit, Dwarf_Addr address) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) return nullptr;
    for (std::size_t i = 0; i < count; ++i) {
        Dwarf_Line* line = dwarf_onesrcline(lines, i);
        Dwarf_Addr at = 0;
        bool ends_sequence = false;
        dwarf_lineaddr(line, &at);
        dwarf_lineendsequence(line, &ends_sequence);
        if (at == address && !ends_sequence) return line;
    }
    return nullptr;
}

// A call that the optimiser merged or moved has line 0; the code that sets up its arguments still has the real one.
Dwarf_Line* line_around(Dwarf_Die* unit, Dwarf_Addr address) {
    constexpr Dwarf_Addr kMaxBytesBack = 64;
    for (Dwarf_Addr back = 0; back <= kMaxBytesBack && back <= address; ++back) {
        Dwarf_Line* line = dwarf_getsrc_die(unit, address - back);
        if (int number = 0; line == nullptr || (dwarf_lineno(line, &number) == 0 && number != 0)) return line;
    }
    return nullptr;
}

// Separate debug files are looked up by build id alone: libdwfl's standard search would also ask network servers.
int open_debug_file(Dwfl_Module* module, void** /*user*/, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*file*/, const char* /*link*/, GElf_Word /*crc*/, char** /*found*/) {
    const unsigned char* id = nullptr;
    GElf_Addr where = 0;
    const int size = dwfl_module_build_id(module, &id, &where);
    if (size < 2) return -1;
    const std::string path =
        fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", id[0], fmt::join(id + 1, id + size, ""));
    return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

constexpr Dwfl_Callbacks kLocalFilesOnly{nullptr, open_debug_file, dwfl_offline_section_address, nullptr};

}  // namespace

std::string source_name_of_symbol(const std::string& symbol) {
    // The suffixes of outlined and specialised copies start at a dot, which no source name holds.
    std::string name = symbol.substr(0, symbol.find('.'));
    if (const std::size_t module_end = name.find("_MOD_"); name.starts_with("__") && module_end != std::string::npos) {
        return name.substr(module_end + 5);
    }
    return name.starts_with("_Z") ? without_signature(demangled(name)) : name;
}

ModuleSymbols::ModuleSymbols(const std::string& path, const std::string& build_id)
    : session_(dwfl_begin(&kLocalFilesOnly), dwfl_end) {
    if (!session_) return;
    Dwfl_Module* module = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module == nullptr) return;
    const unsigned char* id = nullptr;
    GElf_Addr where = 0;
    const int size = dwfl_module_build_id(module, &id, &where);
    if (build_id.empty() || (size > 0 && build_id == std::string(id, id + size))) module_ = module;
}

SourcePlace ModuleSymbols::function_at(std::uint64_t entry_offset) const { return place_at(entry_offset, true); }
SourcePlace ModuleSymbols::call_returning_to(std::uint64_t return_offset) const {
    return place_at(return_offset - 1, false);
}

SourcePlace ModuleSymbols::place_at(std::uint64_t offset, bool entry) const {
    SourcePlace place;
    if (module_ == nullptr) return place;
    GElf_Off into_symbol = 0;
    GElf_Sym symbol;
    const char* name = dwfl_module_addrinfo(module_, offset, &into_symbol, &symbol, nullptr, nullptr, nullptr);
    if (name != nullptr && into_symbol < symbol.st_size) {
        place.function = source_name_of_symbol(name);
        place.outlined = is_outlined(name);
    }
    Dwarf_Addr bias = 0;
    Dwarf* debug = dwfl_module_getdwarf(module_, &bias);
    Dwarf_Die unit;
    if (debug == nullptr || !find_unit(debug, offset - bias, unit)) return place;
    Dwarf_Line* line = entry ? first_line_at(&unit, offset - bias) : nullptr;
    if (line == nullptr) line = line_around(&unit, offset - bias);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (file == nullptr || dwarf_lineno(line, &place.line) != 0) return place;
    place.file = file;
    if (place.outlined || !entry) {
        std::string around = function_around(&unit, place.file, place.line);
        if (!around.empty()) place.function = std::move(around);
    }
    return place;
}

}  // namespace taskscope::symbols
