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
    struct Function {
        const char* name = nullptr;
        const char* linkage = nullptr;
        bool has_instances = false;  // others of other names are declared at the same place
    };

    struct Symbol {
        Dwarf_Addr begin;
        int rank;  // of those at one address, the highest wins
        Dwarf_Addr end;
        const char* name;
    };
    struct InlinedCall {
        Function callee;
        const char* file = nullptr;  // of the call
        int line = 0;
    };

    explicit DebugIndex(Dwfl_Module* module);

    // Null if no symbol covers the address.
    const Symbol* symbol_at(Dwarf_Addr address) const;
    // Null without debug information. Takes the module's bias off the address.
    Dwarf_Die* unit_at(Dwarf_Addr& address);
    // The function that is declared last before that line; nameless if none is.
    Function function_around(Dwarf_Die* unit, const std::string& file, int line);
    // Those whose code holds the address, inlined ones too, innermost first. It reads the whole unit.
    static std::vector<Function> functions_at(Dwarf_Die* unit, Dwarf_Addr address);

    // Innermost first. It reads each unit once.
    std::vector<InlinedCall> inlined_at(Dwarf_Die* unit, Dwarf_Addr address);

private:
    struct InlinedRange {
        Dwarf_Addr begin;
        Dwarf_Addr end;
        Dwarf_Die call;
    };
    struct UnitRange {
        Dwarf_Addr end;
        Dwarf_Die unit;
    };
    using FunctionsByPlace = std::map<std::pair<std::string, int>, Function>;

    void read_units();
    static void collect_inlined(Dwarf_Die* scope, int depth, std::vector<InlinedRange>& ranges);

    Dwfl_Module* unread_module_;  // its debug information may be compressed, and so is read only on demand
    std::vector<Symbol> symbols_;
    Dwarf_Addr bias_ = 0;
    std::map<Dwarf_Addr, UnitRange> units_;
    std::map<void*, FunctionsByPlace> functions_;         // by unit
    std::map<void*, std::vector<InlinedRange>> inlined_;  // likewise; callers before their callees
};

}  // namespace taskscope::symbols
