// A SQLite database that tables are loaded into.
#pragma once

#include <sqlite3.h>

#include "present/export/tables/tables.hpp"

namespace taskscope::exporting {

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// Its functions throw WriteFailure.
class Database {
public:
    explicit Database(const std::string& file);

    sqlite3* connection() const { return connection_.get(); }
    void execute(const std::string& sql);
    // With the columns for which `wanted` is true, or all if it is empty.
    void create(const DataTable& table, const std::vector<bool>& wanted = {});
    // `now_and_then` may throw, to stop it.
    void fill(const DataTable& table, const TableSource& source, const std::function<void()>& now_and_then,
              const std::vector<bool>& wanted = {});

private:
    Statement insertion(const DataTable& table, std::size_t columns, std::size_t rows) const;
    void check(int status) const;

    std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
};

}  // namespace taskscope::exporting
