// Finds the function, file and line of an address, from the symbol tables and debug information on this machine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct Dwfl;

namespace taskscope::symbols {

struct SourcePlace {
    std::string function;  // as written in the source; for code that a compiler outlined, the function around it
    std::string file;
    int line = 0;
    bool outlined = false;
};

struct FunctionSymbol {
    std::string name;
    std::uint64_t start = 0;
};

class DebugIndex;

class ModuleSymbols {
public:
    // Knows nothing if the file is gone, or no longer has this build id.
    ModuleSymbols(const std::string& path, const std::string& build_id);
    ~ModuleSymbols();
    ModuleSymbols(const ModuleSymbols&) = delete;
    ModuleSymbols& operator=(const ModuleSymbols&) = delete;

    SourcePlace function_at(std::uint64_t entry_offset) { return place_at(entry_offset, true); }
    SourcePlace call_returning_to(std::uint64_t return_offset) { return place_at(return_offset - 1, false); }
    // Where the function that makes this call was inlined; without a file if it was not.
    SourcePlace inliner_of_call(std::uint64_t return_offset);
    // It reads no debug information.
    std::optional<FunctionSymbol> symbol_around(std::uint64_t offset) const;
    // The line in each function that was inlined there, innermost first; and last, nameless, that in the function
    // itself. Empty without debug information.
    std::vector<SourcePlace> lines_at(std::uint64_t offset);

private:
    const SourcePlace& place_at(std::uint64_t offset, bool entry);

    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    // Every thread starts there, no user acts on its lines, and inflating its debug file would add 50 ms to each run.
    bool is_c_library_;
    std::unique_ptr<DebugIndex> index_;
    std::map<std::pair<std::uint64_t, bool>, SourcePlace> places_;
};

// "ns::solve" for the symbol of `ns::solve(int)`, or of a task outlined from it; "" if it tells nothing of the source.
std::string source_name_of_symbol(const std::string& symbol);
// "Solver::step" for "Solver<float>::step<2>".
std::string without_template_arguments(std::string_view name);

}  // namespace taskscope::symbols
