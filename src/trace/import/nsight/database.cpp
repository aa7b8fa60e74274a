#include "trace/import/nsight/database.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/error.hpp"

namespace taskscope::import::nsight {
namespace {

std::string identifier(const std::string& name) {
    const std::unique_ptr<char, decltype(&sqlite3_free)> text(sqlite3_mprintf("\"%w\"", name.c_str()), sqlite3_free);
    if (text == nullptr) throw std::bad_alloc();
    return text.get();
}

}  // namespace

std::optional<std::int64_t> Database::Row::operator[](int column) const {
    if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER) return std::nullopt;
    return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::text(int column) const {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
    return text != nullptr ? text : "";
}

void Database::Unmap::operator()(unsigned char* start) const { munmap(start, bytes); }

// Mapped, the file may be one that was unpacked and has no name; and no journal is looked for beside it.
Database::Database(InputFile& file) : path_(file.path()), image_(nullptr, {0}) {
    const FileDescriptor descriptor = file.seekable();
    const std::size_t bytes = descriptor.size_bytes();
    void* image = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor.get(), 0);
    if (image == MAP_FAILED) throw InputError("cannot map {} into memory: {}", path_, errno_text());
    image_ = {static_cast<unsigned char*>(image), {bytes}};
    constexpr std::size_t kJournalModeAt = 18;
    if (bytes > kJournalModeAt + 1) image_.get()[kJournalModeAt] = image_.get()[kJournalModeAt + 1] = 1;
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(status);
    const auto size = static_cast<sqlite3_int64>(bytes);
    check(sqlite3_deserialize(opened, "main", image_.get(), size, size, SQLITE_DESERIALIZE_READONLY));
    // With a writable schema, SQLite reads what there is of a file that is cut off.
    check(sqlite3_exec(opened, "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA writable_schema = ON",
                       nullptr, nullptr, nullptr));
    query(
        "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND "
        "t.schema = 'main'",
        [&](const Row& row) { tables_[std::string(row.text(0))].emplace(row.text(1)); });
}

void Database::check(int status) const {
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    if (status != SQLITE_OK) throw InputError("{}: {}", place(), sqlite3_errmsg(connection_.get()));
}

void Database::query(const std::string& sql, const std::function<void(const Row&)>& visit) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement, sqlite3_finalize);
    for (row_ = 1; sqlite3_step(statement) == SQLITE_ROW; ++row_) visit(Row(statement));
    check(sqlite3_reset(statement));
}

std::uint64_t Database::scan(const std::string& table, std::initializer_list<const char*> columns,
                             const std::function<void(const Row&)>& visit) {
    const auto known = tables_.find(table);
    if (known == tables_.end()) return 0;
    std::vector<std::string> selected;
    for (const char* column : columns) selected.push_back(known->second.contains(column) ? identifier(column) : "NULL");
    table_ = table;
    query(fmt::format("SELECT {} FROM {}", fmt::join(selected, ", "), identifier(table)), visit);
    return row_ - 1;
}

std::string Database::place() const {
    return table_.empty() ? path_ : fmt::format("{}, row {} of {}", path_, row_, table_);
}

}  // namespace taskscope::import::nsight
