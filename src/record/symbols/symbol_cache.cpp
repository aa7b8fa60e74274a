#include "record/symbols/symbol_cache.hpp"

#include <filesystem>

namespace taskscope::symbols {

std::shared_ptr<ModuleSymbols> SymbolCache::of(const std::string& path, const std::string& build_id) {
    // Each holds a descriptor and a mapping.
    constexpr std::size_t kMostKept = 256;
    if (modules_.size() >= kMostKept) modules_.clear();
    std::error_code gone;
    const auto changed = build_id.empty() ? std::filesystem::last_write_time(path, gone).time_since_epoch().count() : 0;
    std::shared_ptr<ModuleSymbols>& module = modules_[{path, build_id, changed}];
    if (!module) module = std::make_shared<ModuleSymbols>(path, build_id);
    return module;
}

}  // namespace taskscope::symbols
