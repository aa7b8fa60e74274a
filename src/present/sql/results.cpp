#include "present/sql/results.hpp"

#include "base/text.hpp"
#include "present/export/tables/writers.hpp"
#include "present/json/reports.hpp"

namespace taskscope {
namespace {

using exporting::Cell;
using exporting::Output;
using exporting::Row;

// The first rows set the widths, so that a long result need not be held.
class AlignedTable {
public:
    AlignedTable(const std::vector<std::string>& columns, Output& output)
        : output_(output), to_the_right_(columns.size()), widths_(columns.size()) {
        add(std::vector<Cell>(columns.begin(), columns.end()));
    }

    void add(Row row) {
        constexpr std::size_t kRowsHeld = 1000;
        std::vector<std::string>& texts = held_.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) {
            texts.push_back(std::visit([](const auto& value) { return text_of(value); }, row[i].value));
            if (flushed_) continue;
            widths_[i] = std::max(widths_[i], display_width(texts[i]));
            if (std::holds_alternative<std::int64_t>(row[i].value) || std::holds_alternative<double>(row[i].value))
                to_the_right_[i] = true;
        }
        if (held_.size() == kRowsHeld) flush();
    }

    void flush() {
        flushed_ = true;
        for (const std::vector<std::string>& texts : std::exchange(held_, {})) {
            std::string line;
            for (std::size_t i = 0; i < texts.size(); ++i) {
                const std::string padding(widths_[i] - std::min(widths_[i], display_width(texts[i])), ' ');
                line += (i > 0 ? "  " : "") +
                        (to_the_right_[i] ? padding + texts[i] : texts[i] + (i + 1 < texts.size() ? padding : ""));
            }
            output_.print("{}\n", line);
        }
    }

private:
    static std::string text_of(std::monostate /*null*/) { return "NULL"; }
    static std::string text_of(std::int64_t number) { return std::to_string(number); }
    static std::string text_of(double number) { return fmt::format("{:.15g}", number); }
    static std::string text_of(std::string_view text) { return printable(text); }

    Output& output_;
    std::vector<bool> to_the_right_;
    std::vector<std::size_t> widths_;
    std::vector<std::vector<std::string>> held_;
    bool flushed_ = false;
};

void write_json(const SqlQuery& query, const exporting::TableSource* source, Output& output) {
    JsonWriter columns;
    columns.value(query.columns());
    output.print(R"({{"schema":{},"columns":{},"rows":[)", kJsonSchema, columns.text());
    bool any = false;
    query.run(source, [&](Row row) {
        JsonWriter json;
        write_row(json, row);
        output.print("{}\n{}", std::exchange(any, true) ? "," : "", json.text());
        return true;
    });
    output.write("]}\n");
}

}  // namespace

void write_row(JsonWriter& json, Row row) {
    json.array(row, [&](const Cell& cell) {
        std::visit(
            [&]<typename Value>(const Value& value) {
                if constexpr (std::is_same_v<Value, std::monostate>) {
                    json.value(nullptr);
                } else {
                    json.value(value);
                }
            },
            cell.value);
    });
}

void write_result(const SqlQuery& query, const exporting::TableSource* source, ResultFormat format, Output& output) {
    if (format == ResultFormat::Json) return write_json(query, source, output);
    if (format == ResultFormat::Csv) {
        exporting::write_csv_header(query.columns(), output);
        return query.run(source, [&](Row row) { return exporting::write_csv_row(row, output), true; });
    }
    AlignedTable table(query.columns(), output);
    query.run(source, [&](Row row) { return table.add(row), true; });
    table.flush();
}

}  // namespace taskscope
