#include "present/export/tables/database.hpp"

#include "base/text.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {
namespace {

std::vector<std::size_t> columns_among(const DataTable& table, const std::vector<bool>& wanted) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (wanted.empty() || wanted[i]) columns.push_back(i);
    }
    return columns;
}

// A cell that outlasts its row.
struct Held {
    void hold(const Cell& given) {
        cell = given;
        const auto* view = std::get_if<std::string_view>(&given.value);
        if (view == nullptr) return;
        if (*view != text) text = valid_utf8(*view);
        cell = text;
    }

    int bind(sqlite3_stmt* statement, int position) const {
        if (const auto* number = std::get_if<std::int64_t>(&cell.value))
            return sqlite3_bind_int64(statement, position, *number);
        if (const auto* number = std::get_if<double>(&cell.value))
            return sqlite3_bind_double(statement, position, *number);
        if (std::holds_alternative<std::monostate>(cell.value)) return sqlite3_bind_null(statement, position);
        return sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
    }

    Cell cell = std::nullopt;
    std::string text;
};

}  // namespace

Database::Database(const std::string& file) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(status);
    // Nobody sees it before it is whole, so it needs neither a journal nor locks.
    execute(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = "
        "MEMORY");
}

void Database::check(int status) const {
    if (status == SQLITE_OK) return;
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    const int cause = sqlite3_system_errno(connection());
    throw WriteFailure(cause != 0 ? errno_text(cause) : sqlite3_errmsg(connection()));
}

void Database::execute(const std::string& sql) {
    check(sqlite3_exec(connection(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::create(const DataTable& table, const std::vector<bool>& wanted) {
    std::vector<std::string> columns;
    for (const std::size_t i : columns_among(table, wanted))
        columns.push_back(fmt::format("{} {}", table.columns[i].name, table.columns[i].type));
    execute(fmt::format("CREATE TABLE {} ({})", table.name, fmt::join(columns, ", ")));
}

Statement Database::insertion(const DataTable& table, std::size_t columns, std::size_t rows) const {
    const std::vector<std::string> tuples(rows, fmt::format("({})", fmt::join(std::string(columns, '?'), ",")));
    const std::string sql = fmt::format("INSERT INTO {} VALUES {}", table.name, fmt::join(tuples, ","));
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection(), sql.c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
}

// Most of the cost of a statement does not depend on how many rows it inserts.
void Database::fill(const DataTable& table, const TableSource& source, const std::function<void()>& now_and_then,
                    const std::vector<bool>& wanted) {
    constexpr std::size_t kRowsAtOnce = 32;
    const std::vector<std::size_t> columns = columns_among(table, wanted);
    std::vector<Held> batch(kRowsAtOnce * columns.size());
    std::size_t held = 0;
    const auto insert = [&](const Statement& statement) {
        now_and_then();
        for (std::size_t i = 0; i < held; ++i) check(batch[i].bind(statement.get(), static_cast<int>(i + 1)));
        sqlite3_step(statement.get());
        check(sqlite3_reset(statement.get()));
        held = 0;
    };
    const Statement whole = insertion(table, columns.size(), kRowsAtOnce);
    const auto add = [&](Row row) {
        for (const std::size_t column : columns) batch[held++].hold(row[column]);
        if (held == batch.size()) insert(whole);
    };
    const auto wants = [&](std::string_view name) {
        return std::ranges::any_of(columns, [&](std::size_t i) { return table.columns[i].name == name; });
    };
    execute("BEGIN");
    table.produce(source, {add, wants});
    if (held > 0) insert(insertion(table, columns.size(), held / columns.size()));
    execute("COMMIT");
}

}  // namespace taskscope::exporting
