#include "record/symbols/debug_index.hpp"

#include <dwarf.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

namespace taskscope::symbols {

namespace {

DebugIndex::Function described(Dwarf_Die* function) {
    Dwarf_Attribute attribute;
    return {dwarf_diename(function), dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute))};
}

// A unit can list one file twice, by different paths.
std::string full_path(Dwarf_Die* unit, const std::string& file) {
    Dwarf_Attribute attribute;
    const char* directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return (std::filesystem::path(directory != nullptr ? directory : "") / file).lexically_normal();
}

// Debian 12's dwarf_decl_file takes file 0 for none. In DWARF 5 it is the unit's own, and clang uses it.
std::string file_declaring(Dwarf_Die* function) {
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return "";
    const char* file = dwarf_filesrc(files, index, nullptr, nullptr);
    return file != nullptr ? full_path(&unit, file) : "";
}

}  // namespace

bool is_outlined(std::string_view symbol) {
    return symbol.find("._omp_fn.") != std::string_view::npos || symbol.find(".omp_") != std::string_view::npos ||
           symbol.starts_with("__omp_offloading_");
}

DebugIndex::DebugIndex(Dwfl_Module* module) : unread_module_(module) {
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
        const int type = name != nullptr ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || symbol.st_size == 0 ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        const int binding = GELF_ST_BIND(symbol.st_info);
        symbols_.push_back({address,
                            binding == STB_GLOBAL ? 2
                            : binding == STB_WEAK ? 1
                                                  : 0,
                            address + symbol.st_size, name});
    }
    std::reverse(symbols_.begin(), symbols_.end());
    std::stable_sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) {
        return std::pair(a.begin, a.rank) < std::pair(b.begin, b.rank);
    });
}

// clang writes no table of the units' addresses.
void DebugIndex::read_units() {
    Dwarf* debug = dwfl_module_getdwarf(std::exchange(unread_module_, nullptr), &bias_);
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         debug != nullptr && dwarf_get_units(debug, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t range = 0; (range = dwarf_ranges(&unit, range, &base, &begin, &end)) > 0;) {
            // The linker leaves code that it has dropped at 0.
            if (begin > 1 && begin < end) units_.try_emplace(begin, UnitRange{end, unit});
        }
    }
}

const DebugIndex::Symbol* DebugIndex::symbol_at(Dwarf_Addr address) const {
    const auto after =
        std::partition_point(symbols_.begin(), symbols_.end(), [&](const Symbol& s) { return s.begin <= address; });
    return after != symbols_.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

Dwarf_Die* DebugIndex::unit_at(Dwarf_Addr& address) {
    if (unread_module_ != nullptr) read_units();
    address -= bias_;
    const auto after = units_.upper_bound(address);
    return after != units_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second.unit : nullptr;
}

std::vector<DebugIndex::Function> DebugIndex::functions_at(Dwarf_Die* unit, Dwarf_Addr address) {
    Dwarf_Die* scopes = nullptr;
    const int count = dwarf_getscopes(unit, address, &scopes);
    std::vector<Function> functions;
    for (int i = 0; i < count; ++i) {
        const int tag = dwarf_tag(&scopes[i]);
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) && dwarf_diename(&scopes[i]) != nullptr)
            functions.push_back(described(&scopes[i]));
    }
    std::free(scopes);
    return functions;
}

void DebugIndex::collect_inlined(Dwarf_Die* scope, int depth, std::vector<InlinedRange>& ranges) {
    constexpr int kDeepest = 256;
    Dwarf_Die child;
    if (depth > kDeepest || dwarf_child(scope, &child) != 0) return;
    do {
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            Dwarf_Addr base = 0;
            InlinedRange range{.call = child};
            for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&child, next, &base, &range.begin, &range.end)) > 0;)
                ranges.push_back(range);
        }
        collect_inlined(&child, depth + 1, ranges);
    } while (dwarf_siblingof(&child, &child) == 0);
}

std::vector<DebugIndex::InlinedCall> DebugIndex::inlined_at(Dwarf_Die* unit, Dwarf_Addr address) {
    const auto [entry, added] = inlined_.try_emplace(unit->addr);
    if (added) collect_inlined(unit, 0, entry->second);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<InlinedCall> calls;
    for (InlinedRange& range : entry->second) {
        if (address < range.begin || address >= range.end) continue;
        const auto number = [&](unsigned name) {
            Dwarf_Attribute attribute;
            Dwarf_Word value = 0;
            dwarf_formudata(dwarf_attr(&range.call, name, &attribute), &value);
            return value;
        };
        calls.push_back({described(&range.call), dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr),
                         static_cast<int>(number(DW_AT_call_line))});
    }
    std::reverse(calls.begin(), calls.end());
    return calls;
}

// Compilers put outlined code beside its function, not inside it, so that function is found by position in the source.
DebugIndex::Function DebugIndex::function_around(Dwarf_Die* unit, const std::string& file, int line) {
    const auto [entry, added] = functions_.try_emplace(unit->addr);
    FunctionsByPlace& functions = entry->second;
    const auto add = [](Dwarf_Die* function, void* context) -> int {
        const char* name = dwarf_diename(function);

        int declared_at = 0;
        if (name == nullptr || is_outlined(name) || std::strncmp(name, "operator()", 10) == 0 ||
            dwarf_decl_line(function, &declared_at) != 0 || declared_at <= 0)
            return DWARF_CB_OK;
        const Function found = described(function);
        Function& known = static_cast<FunctionsByPlace*>(context)
                              ->try_emplace({file_declaring(function), declared_at}, found)
                              .first->second;
        known.has_instances |= std::strcmp(known.linkage != nullptr ? known.linkage : known.name,
                                           found.linkage != nullptr ? found.linkage : found.name) != 0;
        return DWARF_CB_OK;
    };
    if (added) dwarf_getfuncs(unit, add, &functions, 0);
    const std::string path = full_path(unit, file);
    const auto after = functions.upper_bound({path, line});
    if (after == functions.begin() || std::prev(after)->first.first != path) return {};
    return std::prev(after)->second;
}

}  // namespace taskscope::symbols
