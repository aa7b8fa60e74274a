#include "present/sql/query.hpp"

#include <fmt/format.h>
#include <sstream>

#include "base/text.hpp"

namespace taskscope {
namespace {

using exporting::Cell;
using exporting::Database;
using exporting::DataTable;
using exporting::query_tables;
using exporting::Statement;

using Wanted = std::map<const DataTable*, std::vector<bool>>;

constexpr const char* kOnlyReads =
    "a query may only read the tables: it is one SELECT, with no ATTACH, PRAGMA or extension";

const DataTable* table_named(const std::string& name) {
    const auto found = std::ranges::find(query_tables(), lower_case(name), &DataTable::name);
    return found != query_tables().end() ? &*found : nullptr;
}

template <typename Items>
std::vector<std::string> names_of(const Items& items) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const auto& item : items) names.emplace_back(item.name);
    return names;
}

// Notes what is read, if it is given a place for that.
int authorise(void* wanted, int action, const char* first, const char* second, const char* /*database*/,
              const char* /*view*/) {
    if (action == SQLITE_FUNCTION) {
        const std::string name = lower_case(second);
        return name == "load_extension" || name == "fts3_tokenizer" ? SQLITE_DENY : SQLITE_OK;
    }
    if (const DataTable* table = action == SQLITE_READ && wanted != nullptr ? table_named(first) : nullptr) {
        std::vector<bool>& columns =
            static_cast<Wanted*>(wanted)->try_emplace(table, table->columns.size()).first->second;
        for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = columns[i] || table->columns[i].name == second;
    }
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ? SQLITE_OK : SQLITE_DENY;
}

void confine(const Database& database, Wanted* wanted) {
    sqlite3* connection = database.connection();
    // Otherwise a misspelt column in double quotes would be taken for a text.
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, 100 << 20);
    sqlite3_set_authorizer(connection, authorise, wanted);
}

std::string suggestion(const std::string& name, const std::vector<std::string>& candidates) {
    std::vector<std::string> near = near_matches(name, candidates);
    const auto difference = [&](const std::string& other) { return std::abs(std::ssize(other) - std::ssize(name)); };
    std::ranges::stable_sort(near, {}, difference);
    return near.empty() ? "." : fmt::format("; did you mean {}?", near.front());
}

std::string advice_on_table(const std::string& name) {
    const std::vector<std::string> tables = names_of(query_tables());
    return fmt::format("{} The tables are: {}", suggestion(name, tables), fmt::join(tables, ", "));
}

std::string advice_on_column(const std::string& name, const std::string& query) {
    std::vector<std::string> candidates;
    std::string lists;
    for (const DataTable& table : query_tables()) {
        if (!contains(lower_case(query), table.name)) continue;
        const std::vector<std::string> columns = names_of(table.columns);
        candidates.insert(candidates.end(), columns.begin(), columns.end());
        lists += fmt::format(" {} has: {}.", table.name, fmt::join(columns, ", "));
    }
    const std::string near = suggestion(name.substr(name.rfind('.') + 1), candidates);
    return near + (contains(query, '"' + name + '"') ? " A text goes in single quotes." : "") + lists;
}

Cell cell_of(sqlite3_stmt* statement, int column, std::string& spelled) {
    switch (sqlite3_column_type(statement, column)) {
        case SQLITE_INTEGER: return sqlite3_column_int64(statement, column);
        case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
        case SQLITE_NULL: return std::nullopt;
        case SQLITE_BLOB: {
            const auto* bytes = static_cast<const unsigned char*>(sqlite3_column_blob(statement, column));
            return spelled =
                       fmt::format("{:02x}", fmt::join(bytes, bytes + sqlite3_column_bytes(statement, column), ""));
        }
        default: {
            const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
            return std::string_view(text, static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
        }
    }
}

}  // namespace

SqlQuery::SqlQuery(std::string text) : text_(std::move(text)) {
    expand_command();
    Database empty(":memory:");
    for (const DataTable& table : query_tables()) empty.create(table);
    confine(empty, &wanted_);
    const Statement statement = prepare(empty);
    for (int i = 0; i < sqlite3_column_count(statement.get()); ++i)
        columns_.emplace_back(sqlite3_column_name(statement.get(), i));
    // SQLite does not report the columns of such joins, nor their tables.
    const std::string lower = lower_case(text_);
    const bool joins_by_name = contains(lower, "using") || contains(lower, "natural");
    for (const DataTable& table : query_tables()) {
        if (joins_by_name && contains(lower, table.name)) wanted_[&table].assign(table.columns.size(), true);
    }
    for (auto& [table, columns] : wanted_)
        columns[0] = columns[0] || std::ranges::count(columns, true) == 0 || contains(lower, "rowid");
}

std::optional<std::size_t> SqlQuery::task_column() const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        const std::string name = lower_case(columns_[i]);
        if (name == "task" || name.ends_with("_task") || name == "predecessor" || name == "successor" ||
            (name == "id" && wanted_.contains(table_named("tasks"))))
            return i;
    }
    return std::nullopt;
}

void SqlQuery::expand_command() {
    std::istringstream words(text_);
    std::string command;
    std::string name;
    words >> command >> name;
    if (!command.starts_with('.')) return;
    if (command != ".tables" && command != ".schema")
        throw InputError("the commands are .tables and .schema TABLE, not {}", printable(command));
    if (!name.empty() && table_named(name) == nullptr)
        throw InputError("no such table: {}{}", printable(name), advice_on_table(name));
    std::vector<std::string> rows;
    for (const DataTable& table : query_tables()) {
        if (!name.empty() && &table != table_named(name)) continue;
        if (command == ".tables")
            rows.push_back(fmt::format("('{}', '{}')", table.name, fmt::join(names_of(table.columns), ", ")));
        for (const auto& [column, type] :
             command == ".schema" ? std::span(table.columns) : std::span<const DataTable::Column>())
            rows.push_back(fmt::format("('{}', '{}', '{}')", table.name, column, type));
    }
    text_ = fmt::format(R"(SELECT column1 AS "table", column2 AS {} FROM (VALUES {}))",
                        command == ".tables" ? "columns" : R"("column", column3 AS type)", fmt::join(rows, ", "));
}

void SqlQuery::fail(sqlite3* connection) const {
    if (sqlite3_errcode(connection) == SQLITE_NOMEM) throw std::bad_alloc();
    const std::string message = sqlite3_errmsg(connection);
    if (sqlite3_errcode(connection) == SQLITE_AUTH || contains(message, "not authorized"))
        throw InputError("{}", kOnlyReads);
    const std::string subject = message.substr(std::min(message.size(), message.find(": ") + 2));
    std::string advice;
    if (message.starts_with("no such table")) advice = advice_on_table(subject);
    if (message.starts_with("no such column")) advice = advice_on_column(subject, text_);
    const int offset = sqlite3_error_offset(connection);
    throw InputError("the query{}: {}{}", offset >= 0 ? fmt::format(", at character {}", offset + 1) : "",
                     printable(message), advice);
}

Statement SqlQuery::prepare(const Database& database) const {
    Statement first{nullptr, sqlite3_finalize};
    for (const char* rest = text_.c_str(); *rest != '\0';) {
        sqlite3_stmt* prepared = nullptr;
        if (sqlite3_prepare_v2(database.connection(), rest, -1, &prepared, &rest) != SQLITE_OK)
            fail(database.connection());
        Statement next{prepared, sqlite3_finalize};
        if (next && (first || sqlite3_stmt_readonly(prepared) == 0)) throw InputError("{}", kOnlyReads);
        if (next) first = std::move(next);
    }
    if (!first) throw InputError("the query is empty; try .tables");
    return first;
}

void SqlQuery::run(const exporting::TableSource* source, const std::function<bool(exporting::Row)>& add,
                   const std::function<void()>& now_and_then) const {
    Database database(":memory:");
    for (const auto& [table, columns] : wanted_) {
        if (table->needs_events && source->open.main().process.measurements.totals)
            throw InputError("{} keeps statistics only, so it has no {}; try the table kernels",
                             source->open.trace.path, table->name);
        database.create(*table, columns);
        database.fill(*table, *source, now_and_then, columns);
    }
    confine(database, nullptr);
    struct Watch {
        const std::function<void()>& check;
        std::exception_ptr failure;
    } watch{now_and_then, nullptr};
    constexpr int kStepsBetweenChecks = 100'000;
    const auto check = [](void* data) {
        auto& own = *static_cast<Watch*>(data);
        try {
            own.check();
        } catch (...) {
            own.failure = std::current_exception();
        }
        return own.failure ? 1 : 0;
    };
    sqlite3_progress_handler(database.connection(), kStepsBetweenChecks, check, &watch);
    const Statement statement = prepare(database);
    std::vector<Cell> row(columns_.size(), std::nullopt);
    std::vector<std::string> spelled(row.size());
    while (sqlite3_step(statement.get()) == SQLITE_ROW) {
        for (std::size_t i = 0; i < row.size(); ++i) row[i] = cell_of(statement.get(), static_cast<int>(i), spelled[i]);
        if (!add(row)) return;
    }
    if (watch.failure) std::rethrow_exception(watch.failure);
    if (sqlite3_reset(statement.get()) != SQLITE_OK) fail(database.connection());
}

}  // namespace taskscope
