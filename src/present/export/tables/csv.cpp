#include "base/text.hpp"
#include "present/export/tables/writers.hpp"

namespace taskscope::exporting {
namespace {

// A spreadsheet evaluates a cell that starts so, quoted or not.
bool looks_like_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

struct CellWriter {
    Output& output;

    void operator()(std::monostate /*null*/) const {}
    void operator()(std::int64_t number) const {
        const fmt::format_int digits(number);
        output.write({digits.data(), digits.size()});
    }
    void operator()(double number) const { output.print("{}", number); }
    void operator()(std::string_view text) const {
        output.write(looks_like_formula(text) ? "\"'" : "\"");
        const std::string safe = printable(text);
        std::string_view rest = safe;
        for (std::size_t quote = 0; (quote = rest.find('"')) != std::string_view::npos; rest.remove_prefix(quote + 1))
            output.print("{}\"\"", rest.substr(0, quote));
        output.write(rest);
        output.write("\"");
    }
};

}  // namespace

void write_csv_header(const std::vector<std::string>& columns, Output& output) {
    for (const std::string& column : columns) {
        const bool is_a_word =
            std::ranges::all_of(column, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
        is_a_word ? output.write(column) : CellWriter{output}(column);
        output.write(&column == &columns.back() ? "\n" : ",");
    }
}

void write_csv_row(Row row, Output& output) {
    for (const Cell& cell : row) {
        std::visit(CellWriter{output}, cell.value);
        output.write(&cell == &row.back() ? "\n" : ",");
    }
}

void write_csv(const ExportContext& context, const DataTable& table, Output& output) {
    std::vector<std::string> columns;
    for (const DataTable::Column& column : table.columns) columns.emplace_back(column.name);
    write_csv_header(columns, output);
    table.produce(TableSource(context), {[&](Row row) { write_csv_row(row.first(columns.size()), output); },
                                         [&](std::string_view name) { return std::ranges::count(columns, name) > 0; }});
}

void write_csv_directory(const ExportContext& context, const std::filesystem::path& directory) {
    std::filesystem::create_directory(directory);
    for (const DataTable& table : data_tables()) {
        Output output(directory / fmt::format("{}.csv", table.name));
        write_csv(context, table, output);
        output.finish();
    }
}

}  // namespace taskscope::exporting
