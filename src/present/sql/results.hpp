// The rows of a query, written as they come.
#pragma once

#include "present/export/common/output.hpp"
#include "present/json/json_writer.hpp"
#include "present/sql/query.hpp"

namespace taskscope {

enum class ResultFormat : std::uint8_t { Table, Csv, Json };

void write_result(const SqlQuery& query, const exporting::TableSource* source, ResultFormat format,
                  exporting::Output& output);

void write_row(JsonWriter& json, exporting::Row row);

}  // namespace taskscope
