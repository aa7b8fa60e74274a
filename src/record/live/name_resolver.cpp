#include "record/live/name_resolver.hpp"

#include "inproc/wire/definitions.hpp"

namespace taskscope::live {

std::vector<wire::Word> NameResolver::add(std::span<const wire::Word> definitions) {
    std::vector<wire::Word> added;
    wire::RecordCursor cursor(definitions, 0);
    for (wire::Record record; cursor.next(record);) {
        if (record.type == wire::RecordType::Module) {
            const auto defined = wire::ModuleDefinition::from(record);
            modules_[record.argument] = {std::string(defined.path), std::string(defined.build_id)};
        }
        if (record.type != wire::RecordType::Name) continue;
        const auto [function, site, text] = wire::NameDefinition::from(record);
        names_[record.argument] = {{std::string(text),
                                    {modules_[function.module].path, function.offset},
                                    {modules_[site.module].path, site.offset}},
                                   function.module,
                                   site.module};
        added.push_back(record.argument);
    }
    return added;
}

symbols::ModuleSymbols* NameResolver::module(wire::Word number) {
    Module& known = modules_[number];
    if (!known.symbols && !known.path.empty()) known.symbols = cache_->of(known.path, known.build_id);
    return known.symbols.get();
}

const std::string& NameResolver::name(wire::Word id) {
    static const std::string unnamed = "(unnamed)";
    const auto found = names_.find(id);
    if (found == names_.end()) return unnamed;
    auto& [description, function_module, site_module, resolved] = found->second;
    if (resolved.empty() && description.text.empty()) {
        if (auto* symbols = module(function_module))
            description.function.place = symbols->function_at(description.function.offset);
        if (auto* symbols = module(site_module))
            description.site.place = symbols->call_returning_to(description.site.offset);
    }
    if (resolved.empty()) resolved = symbols::name_kernel(description).name;
    return resolved.empty() ? unnamed : resolved;
}

}  // namespace taskscope::live
