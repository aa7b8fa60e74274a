// The trace as tables, which docs/export.md describes. Their names and columns are stable.
#pragma once

#include <functional>

#include "present/export/tables/table_source.hpp"

namespace taskscope::exporting {

// Null where the trace cannot tell. A text lasts as long as the call that its row is given to.
struct Cell {
    // NOLINTBEGIN(google-explicit-constructor)
    Cell(std::nullopt_t /*unknown*/) {}
    Cell(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
    Cell(double number) : value(number) {}
    Cell(std::string_view text) : value(text) {}
    Cell(const std::string& text) : value(std::string_view(text)) {}
    template <typename T>
    Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell(std::nullopt)) {}
    // NOLINTEND(google-explicit-constructor)

    std::variant<std::monostate, std::int64_t, double, std::string_view> value;
};

using Row = std::span<const Cell>;

struct RowSink {
    std::function<void(Row)> add;
    // A column that is not wanted may hold anything, and a row may go on beyond the table's columns.
    std::function<bool(std::string_view)> wants;

    void operator()(std::initializer_list<Cell> row) const { add(row); }
};

struct DataTable {
    struct Column {
        std::string_view name;
        std::string_view type = "INTEGER";
    };

    std::string_view name;
    std::vector<Column> columns;
    void (*produce)(const TableSource&, const RowSink&);
    bool needs_events = true;  // a trace of statistics cannot fill it
};

// Those that are exported.
const std::vector<DataTable>& data_tables();
// Those, with the results of the analyses as further columns and tables.
const std::vector<DataTable>& query_tables();

}  // namespace taskscope::exporting
