// The processes of a run share their binaries, so each is read once.
#pragma once

#include <map>
#include <tuple>

#include "record/symbols/module_symbols.hpp"

namespace taskscope::symbols {

class SymbolCache {
public:
    std::shared_ptr<ModuleSymbols> of(const std::string& path, const std::string& build_id);

private:
    // By path, build id and time of change: a script may rebuild its program between two runs of it.
    std::map<std::tuple<std::string, std::string, std::int64_t>, std::shared_ptr<ModuleSymbols>> modules_;
};

}  // namespace taskscope::symbols
