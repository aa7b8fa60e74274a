// The tables, as CSV and as a database.
#pragma once

#include "present/export/common/output.hpp"
#include "present/export/tables/tables.hpp"

namespace taskscope::exporting {

void write_csv_header(const std::vector<std::string>& columns, Output& output);
void write_csv_row(Row row, Output& output);
void write_csv(const ExportContext& context, const DataTable& table, Output& output);
// Creates the directory, with NAME.csv for each table.
void write_csv_directory(const ExportContext& context, const std::filesystem::path& directory);

void write_sqlite(const ExportContext& context, const std::filesystem::path& file);

}  // namespace taskscope::exporting
