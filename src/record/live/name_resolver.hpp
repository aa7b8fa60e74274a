// Gives a running process's names their final form, from the debug information on this machine.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "inproc/wire/record.hpp"
#include "record/symbols/kernel_naming.hpp"
#include "record/symbols/symbol_cache.hpp"

namespace taskscope::live {

class NameResolver {
public:
    NameResolver() = default;
    explicit NameResolver(std::shared_ptr<symbols::SymbolCache> cache) : cache_(std::move(cache)) {}

    // Takes the next words of the definitions stream, and returns the ids of the names that they define.
    std::vector<wire::Word> add(std::span<const wire::Word> definitions);

    // "(unnamed)" if there is none.
    const std::string& name(wire::Word id);

private:
    symbols::ModuleSymbols* module(wire::Word number);

    struct Module {
        std::string path;
        std::string build_id;
        std::shared_ptr<symbols::ModuleSymbols> symbols;
    };
    struct Name {
        symbols::NameDescription description;
        wire::Word function_module = 0;
        wire::Word site_module = 0;
        std::string resolved;
    };

    std::map<wire::Word, Module> modules_;
    std::map<wire::Word, Name> names_;
    std::shared_ptr<symbols::SymbolCache> cache_ = std::make_shared<symbols::SymbolCache>();
};

}  // namespace taskscope::live
