// The rows of the tables that have a file of their own.
#pragma once

#include "present/export/tables/tables.hpp"

namespace taskscope::exporting {

inline Cell cell_if(bool known, const Cell& cell) { return known ? cell : Cell(std::nullopt); }
inline Cell text_or_null(const std::string& text) { return cell_if(!text.empty(), text); }

// task_rows.cpp
void task_rows(const TableSource& source, const RowSink& add);
void cancelled_task_rows(const TableSource& source, const RowSink& add);

// result_rows.cpp
void cause_rows(const TableSource& source, const RowSink& add);
void finding_rows(const TableSource& source, const RowSink& add);
void lock_rows(const TableSource& source, const RowSink& add);
void lock_wait_rows(const TableSource& source, const RowSink& add);
void function_rows(const TableSource& source, const RowSink& add);
void sample_rows(const TableSource& source, const RowSink& add);

}  // namespace taskscope::exporting
