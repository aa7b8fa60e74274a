#include <sqlite3.h>

#include "base/text.hpp"
#include "present/export/common/staging.hpp"
#include "present/export/tables/writers.hpp"

namespace taskscope::exporting {
namespace {

class Database {
public:
    explicit Database(const std::filesystem::path& file) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open_v2(file.c_str(), &opened,
                                           SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
        connection_.reset(opened);
        check(status);
    }

    void execute(const std::string& sql) {
        check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
    }

    void add_table(const ExportContext& context, const DataTable& table) {
        std::vector<std::string> columns;
        for (const auto& [name, type] : table.columns) columns.push_back(fmt::format("{} {}", name, type));
        execute(fmt::format("CREATE TABLE {} ({})", table.name, fmt::join(columns, ", ")));
        const std::string insert =
            fmt::format("INSERT INTO {} VALUES ({})", table.name, fmt::join(std::string(columns.size(), '?'), ", "));
        sqlite3_stmt* statement = nullptr;
        check(sqlite3_prepare_v2(connection_.get(), insert.c_str(), -1, &statement, nullptr));
        const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement, sqlite3_finalize);
        table.produce(context, [&](Row row) {
            throw_if_interrupted();
            int position = 0;
            for (const Cell& cell : row) check(bind(statement, ++position, cell));
            sqlite3_step(statement);
            check(sqlite3_reset(statement));
        });
    }

private:
    static int bind(sqlite3_stmt* statement, int position, const Cell& cell) {
        if (const auto* number = std::get_if<std::int64_t>(&cell.value))
            return sqlite3_bind_int64(statement, position, *number);
        if (const auto* number = std::get_if<double>(&cell.value))
            return sqlite3_bind_double(statement, position, *number);
        const auto* text = std::get_if<std::string_view>(&cell.value);
        if (text == nullptr) return sqlite3_bind_null(statement, position);
        const std::string valid = valid_utf8(*text);
        return sqlite3_bind_text64(statement, position, valid.data(), valid.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    }

    void check(int status) const {
        if (status == SQLITE_OK) return;
        const int cause = sqlite3_system_errno(connection_.get());
        throw WriteFailure(cause != 0 ? errno_text(cause) : sqlite3_errmsg(connection_.get()));
    }

    std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

}  // namespace

void write_sqlite(const ExportContext& context, const std::filesystem::path& file) {
    Database database(file);
    // Nobody sees the file before it is whole, so it needs neither a journal nor locks.
    database.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    for (const DataTable& table : data_tables()) database.add_table(context, table);
    database.execute("COMMIT");
}

}  // namespace taskscope::exporting
