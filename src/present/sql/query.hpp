// One SELECT over the tables of docs/export.md. It runs in a database in memory that holds only what it names, and may
// do nothing but read that.
#pragma once

#include "present/export/tables/database.hpp"

namespace taskscope {

class SqlQuery {
public:
    // Also takes `.tables` and `.schema [TABLE]`. Throws InputError, with advice, before any trace is needed.
    explicit SqlQuery(std::string text);

    const std::vector<std::string>& columns() const { return columns_; }
    // The first column that holds ids of tasks, to judge by its name.
    std::optional<std::size_t> task_column() const;
    bool needs_trace() const { return !wanted_.empty(); }

    // `source` may be null if it needs no trace. It ends when `add` returns false. Now and then it calls
    // `now_and_then`, which may throw to stop it.
    void run(
        const exporting::TableSource* source, const std::function<bool(exporting::Row)>& add,
        const std::function<void()>& now_and_then = [] {}) const;

private:
    void expand_command();
    exporting::Statement prepare(const exporting::Database& database) const;
    [[noreturn]] void fail(sqlite3* connection) const;

    std::string text_;
    std::vector<std::string> columns_;
    std::map<const exporting::DataTable*, std::vector<bool>> wanted_;
};

}  // namespace taskscope
