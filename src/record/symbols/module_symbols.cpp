#include "record/symbols/module_symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>
#include <cstdlib>
#include <cstring>

#include "record/symbols/debug_index.hpp"

namespace taskscope::symbols {
namespace {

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

// Inlined code can share a function's first address; the first row there is the function's own.
Dwarf_Line* first_line_at(Dwarf_Die* unit, Dwarf_Addr address) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) return nullptr;
    const auto is_before = [&](std::size_t row) {
        Dwarf_Addr at = 0;
        return dwarf_lineaddr(dwarf_onesrcline(lines, row), &at) == 0 && at < address;
    };
    using Row = boost::counting_iterator<std::size_t>;
    for (std::size_t i = *std::partition_point(Row(0), Row(count), is_before); i < count; ++i) {
        Dwarf_Line* line = dwarf_onesrcline(lines, i);
        Dwarf_Addr at = 0;
        bool ends_sequence = false;
        dwarf_lineaddr(line, &at);
        dwarf_lineendsequence(line, &ends_sequence);
        if (at != address) break;
        if (!ends_sequence) return line;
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

bool is_c_library(std::string_view path) {
    const std::string_view file = path.substr(path.rfind('/') + 1);
    return file.starts_with("libc.so") || file.starts_with("libm.so") || file.starts_with("ld-linux");
}

std::string name_of(const DebugIndex::Function& function) {
    const bool mangled = function.linkage != nullptr && std::strncmp(function.linkage, "_Z", 2) == 0;
    return mangled ? source_name_of_symbol(function.linkage) : function.name;
}

}  // namespace

std::string source_name_of_symbol(const std::string& symbol) {
    // The suffixes of outlined and specialised copies start at a dot, which no source name holds.
    std::string name = symbol.substr(0, symbol.find('.'));
    if (const std::size_t module_end = name.find("_MOD_"); name.starts_with("__") && module_end != std::string::npos) {
        return name.substr(module_end + 5);
    }
    return name.starts_with("_Z") ? without_signature(demangled(name)) : name;
}

std::string without_template_arguments(std::string_view name) {
    std::string general;
    int depth = 0;
    for (const char c : name) {
        depth += c == '<' ? 1 : 0;
        if (depth == 0) general += c;
        depth -= c == '>' && depth > 0 ? 1 : 0;
    }
    return general;
}

ModuleSymbols::ModuleSymbols(const std::string& path, const std::string& build_id)
    : session_(dwfl_begin(&kLocalFilesOnly), dwfl_end), is_c_library_(is_c_library(path)) {
    if (!session_) return;
    Dwfl_Module* module = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (module == nullptr) return;
    const unsigned char* id = nullptr;
    GElf_Addr where = 0;
    const int size = dwfl_module_build_id(module, &id, &where);
    if (build_id.empty() || (size > 0 && build_id == std::string(id, id + size)))
        index_ = std::make_unique<DebugIndex>(module);
}

ModuleSymbols::~ModuleSymbols() = default;

SourcePlace ModuleSymbols::inliner_of_call(std::uint64_t return_offset) {
    Dwarf_Addr address = return_offset - 1;
    Dwarf_Die* unit = index_ && !is_c_library_ ? index_->unit_at(address) : nullptr;
    Dwarf_Die* scopes = nullptr;
    const int count = unit != nullptr ? dwarf_getscopes(unit, address, &scopes) : 0;
    const std::unique_ptr<Dwarf_Die, void (*)(void*)> owned(scopes, std::free);
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; ++i) {
        Dwarf_Attribute attribute;
        Dwarf_Word file = 0;
        Dwarf_Word line = 0;
        Dwarf_Files* files = nullptr;
        if (dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_file, &attribute), &file) != 0 ||
            dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &line) != 0 ||
            dwarf_getsrcfiles(unit, &files, nullptr) != 0)
            continue;
        const char* path = dwarf_filesrc(files, file, nullptr, nullptr);
        if (path == nullptr) break;
        const char* function = index_->function_around(unit, path, static_cast<int>(line)).name;
        return {function != nullptr ? function : "", path, static_cast<int>(line)};
    }
    return {};
}

std::optional<FunctionSymbol> ModuleSymbols::symbol_around(std::uint64_t offset) const {
    const DebugIndex::Symbol* symbol = index_ ? index_->symbol_at(offset) : nullptr;
    return symbol != nullptr ? std::optional(FunctionSymbol{symbol->name, symbol->begin}) : std::nullopt;
}

std::vector<SourcePlace> ModuleSymbols::lines_at(std::uint64_t offset) {
    Dwarf_Addr address = offset;
    Dwarf_Die* unit = index_ ? index_->unit_at(address) : nullptr;
    Dwarf_Line* line = unit != nullptr ? line_around(unit, address) : nullptr;
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (file == nullptr || dwarf_lineno(line, &number) != 0) return {};
    std::vector<SourcePlace> places{{"", file, number}};
    for (const DebugIndex::InlinedCall& call : index_->inlined_at(unit, address)) {
        // clang inlines the body of a directive into its outlined function.
        if (call.callee.name == nullptr || is_outlined(call.callee.name)) continue;
        places.back().function = name_of(call.callee);
        places.push_back({"", call.file != nullptr ? call.file : "", call.line});
    }
    return places;
}

const SourcePlace& ModuleSymbols::place_at(std::uint64_t offset, bool entry) {
    const auto [known, added] = places_.try_emplace({offset, entry});
    SourcePlace& place = known->second;
    if (!added || !index_) return place;
    if (const DebugIndex::Symbol* symbol = index_->symbol_at(offset)) {
        place.function = source_name_of_symbol(symbol->name);
        place.outlined = is_outlined(symbol->name);
    }
    Dwarf_Addr address = offset;
    Dwarf_Die* unit = is_c_library_ ? nullptr : index_->unit_at(address);
    if (unit == nullptr) return place;
    Dwarf_Line* line = entry ? first_line_at(unit, address) : nullptr;
    if (line == nullptr) line = line_around(unit, address);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (file == nullptr || dwarf_lineno(line, &place.line) != 0) return place;
    place.file = file;
    if (!place.outlined && entry) return place;
    const DebugIndex::Function around = index_->function_around(unit, place.file, place.line);
    if (around.name == nullptr) return place;
    const std::string general = without_template_arguments(name_of(around));
    if (!around.has_instances) {
        place.function = name_of(around);
    } else if (without_template_arguments(place.function) != general) {
        // The symbol does not tell which instance it is.
        place.function = general;
        for (const DebugIndex::Function& scope : DebugIndex::functions_at(unit, address)) {
            if (place.function == general && without_template_arguments(name_of(scope)) == general)
                place.function = name_of(scope);
        }
    }
    return place;
}

}  // namespace taskscope::symbols
