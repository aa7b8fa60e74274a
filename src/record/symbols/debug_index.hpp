// Sorted tables over a module's symbols and debug information. libdw would search these from the start for each
// address.
#pragma once

#include <elfutils/libdwfl.h>
#include <map>
#include <string>
#include <vector>

namespace taskscope::symbols {

// Whether a compiler made this function from a directive's block.
bool is_outlined(std::string_view symbol);

class DebugIndex {
public:
    explicit DebugIndex(Dwfl_Module* module);

    // Null if no symbol covers the address.
    const char* symbol_at(Dwarf_Addr address) const;
    // Null without debug information. Takes the module's bias off the address.
    Dwarf_Die* unit_at(Dwarf_Addr& address);
    // The function that is declared last before that line: its name, and its linkage name or null. Null if none is.
    std::pair<const char*, const char*> function_around(Dwarf_Die* unit, const std::string& file, int line);

private:
    struct Symbol {
        Dwarf_Addr begin;
        int rank;  // of those at one address, the highest wins
        Dwarf_Addr end;
        const char* name;
    };
    struct UnitRange {
        Dwarf_Addr end;
        Dwarf_Die unit;
    };
    using FunctionsByPlace = std::map<std::pair<std::string, int>, std::pair<const char*, const char*>>;

    std::vector<Symbol> symbols_;
    Dwarf_Addr bias_ = 0;
    std::map<Dwarf_Addr, UnitRange> units_;
    std::map<void*, FunctionsByPlace> functions_;  // by unit
};

}  // namespace taskscope::symbols
