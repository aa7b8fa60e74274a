#include "record/sampling/code_table.hpp"

#include <fmt/core.h>

#include "record/symbols/debug_index.hpp"

namespace taskscope::sampling {
namespace {

// Reading debug information is what a short run would pay most for. A system library's comes compressed, in a file of
// its own, and takes far longer.
constexpr double kLeastShareForLines = 0.01;
constexpr Ns kLeastTimeForLinesNs = 10'000'000;
constexpr Ns kLeastTimeForSeparateLinesNs = 5'000'000'000;

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

struct Function {
    std::string name;
    std::string module;
    std::uint64_t start = 0;  // 0 if it was inlined, or has no address
    std::string file;
    int line = 0;

    auto operator<=>(const Function&) const = default;
};

// A function with an address of its own, and the rows that lie in it.
struct Holder {
    Module* module = nullptr;
    std::string symbol;
    Ns time_ns = 0;
    std::vector<std::pair<std::size_t, std::uint64_t>> rows;  // with their addresses
};

struct Line {
    std::size_t function = 0;
    std::size_t file = 0;
    int line = 0;
};

template <typename T>
class Numbered {
public:
    std::size_t number_of(const T& value) {
        const auto [known, added] = numbers_.try_emplace(value, all_.size());
        if (added) all_.push_back(value);
        return known->second;
    }
    const std::vector<T>& all() const { return all_; }

private:
    std::map<T, std::size_t> numbers_;
    std::vector<T> all_;
};

class Namer {
public:
    Namer(symbols::SymbolCache& cache, std::size_t rows) : cache_(cache), lines_(rows) {}

    void add(std::size_t row, Module& module, const Site& site, Ns time_ns) {
        const std::optional<std::uint64_t> address =
            module.is_file() ? module.layout().address_of(site.file_offset) : std::nullopt;
        const std::optional<symbols::FunctionSymbol> symbol =
            address ? symbols_of(module).symbol_around(*address) : std::nullopt;
        const std::uint64_t start = symbol ? symbol->start : address ? module.layout().function_start(*address) : 0;
        Holder& holder = holders_[{site.module, start}];
        holder.module = &module;
        if (symbol) holder.symbol = symbol->name;
        holder.time_ns += time_ns;
        holder.rows.emplace_back(row, address.value_or(0));
    }

    void name_all(Ns total_ns) {
        total_ns_ = total_ns;
        for (const auto& [key, holder] : holders_) name(key.second, holder);
    }

    void write_names(VarintWriter& out) {
        VarintWriter functions;
        functions.number(functions_.all().size());
        for (const Function& function : functions_.all()) {
            functions.number(texts_.number_of(function.name));
            functions.number(texts_.number_of(function.module));
            functions.number(function.start);
            functions.number(texts_.number_of(function.file));
            functions.number(static_cast<std::uint64_t>(function.line));
        }
        out.number(texts_.all().size());
        for (const std::string& text : texts_.all()) out.text(text);
        out.bytes += functions.bytes;
    }

    const std::vector<Line>& lines_of(std::size_t row) const { return lines_[row]; }

private:
    symbols::ModuleSymbols& symbols_of(const Module& module) {
        std::shared_ptr<symbols::ModuleSymbols>& known = symbols_[&module];
        if (!known) known = cache_.of(module.path, module.build_id);
        return *known;
    }

    bool deserves_lines(const Holder& holder) const {
        return ratio(holder.time_ns, total_ns_) >= kLeastShareForLines &&
               holder.time_ns >= (holder.module->layout().has_debug_information() ? kLeastTimeForLinesNs
                                                                                  : kLeastTimeForSeparateLinesNs);
    }

    void name(std::uint64_t start, const Holder& holder) {
        const Module& module = *holder.module;
        Function function{symbols::source_name_of_symbol(holder.symbol), file_name(module.path), start};
        const bool outlined = symbols::is_outlined(holder.symbol);
        const bool with_lines = start != 0 && deserves_lines(holder);
        if (with_lines || outlined) {
            const symbols::SourcePlace place = symbols_of(module).function_at(start);
            function = {place.function, function.module, start, file_name(place.file), place.line};
        }
        function.name = function.name.substr(0, function.name.find('@'));  // a symbol's version
        if (function.name.empty()) function.name = holder.symbol;
        if (function.name.empty())
            function.name = start != 0 ? fmt::format("{}+{:#x}", function.module, start) : function.module;
        if (module.python) function = {module.python->name, function.module, 0, file_name(module.python->file)};
        const std::size_t number = functions_.number_of(function);
        for (const auto& [row, address] : holder.rows) {
            for (const symbols::SourcePlace& place :
                 with_lines ? symbols_of(module).lines_at(address) : std::vector<symbols::SourcePlace>()) {
                lines_[row].push_back(
                    {place.function.empty() ? number : functions_.number_of({place.function, function.module}),
                     texts_.number_of(file_name(place.file)), place.line});
            }
            if (lines_[row].empty()) lines_[row].push_back({number, texts_.number_of("")});
        }
    }

    symbols::SymbolCache& cache_;
    std::map<const Module*, std::shared_ptr<symbols::ModuleSymbols>> symbols_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Holder> holders_;  // by module and start
    Ns total_ns_ = 0;
    Numbered<std::string> texts_;
    Numbered<Function> functions_;
    std::vector<std::vector<Line>> lines_;
};

}  // namespace

std::uint32_t CodeTable::add(std::uint32_t site, Ns time_ns) {
    if (site == 0) return 0;
    auto known = numbers_.find(site);
    if (known == numbers_.end()) {
        Row row{code_.site(site)};
        row.site.caller = add(row.site.caller, 0);
        rows_.push_back(row);
        known = numbers_.emplace(site, static_cast<std::uint32_t>(rows_.size())).first;
    }
    rows_[known->second - 1].time_ns += time_ns;
    return known->second;
}

void CodeTable::write(VarintWriter& out, symbols::SymbolCache& cache) const {
    Namer namer(cache, rows_.size());
    std::vector<Ns> with_callees_ns(rows_.size() + 1);
    for (std::size_t i = rows_.size(); i-- > 0;) {
        const Row& row = rows_[i];
        with_callees_ns[row.site.caller] += with_callees_ns[i + 1] += row.time_ns;
        namer.add(i, code_.module_of(row.site), row.site, with_callees_ns[i + 1]);
    }
    namer.name_all(with_callees_ns.front());
    namer.write_names(out);
    out.number(rows_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        out.number(rows_[i].site.caller);
        out.number(namer.lines_of(i).size());
        for (const Line& line : namer.lines_of(i)) {
            out.number(line.function);
            out.number(line.file);
            out.number(static_cast<std::uint64_t>(line.line));
        }
    }
}

}  // namespace taskscope::sampling
