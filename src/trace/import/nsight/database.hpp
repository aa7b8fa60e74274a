// Somebody's SQLite file, of which only plain tables are read. Their columns differ from release to release.
#pragma once

#include <sqlite3.h>
#include <functional>
#include <map>
#include <set>

#include "trace/import/common/input_file.hpp"

namespace taskscope::import::nsight {

class Database {
public:
    // Its columns are those that were asked for; one that the table lacks is null.
    class Row {
    public:
        explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

        std::optional<std::int64_t> operator[](int column) const;
        std::string_view text(int column) const;
        template <typename Number>
        Number as(int column) const {
            return static_cast<Number>((*this)[column].value_or(0));
        }

    private:
        sqlite3_stmt* statement_;
    };

    explicit Database(InputFile& file);  // throws InputError, as all else does

    // With their columns.
    const std::map<std::string, std::set<std::string>>& tables() const { return tables_; }
    // Nothing happens if there is no such table. Returns the number of rows.
    std::uint64_t scan(const std::string& table, std::initializer_list<const char*> columns,
                       const std::function<void(const Row&)>& visit);
    // Of the row that is being visited.
    std::string place() const;

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(unsigned char* start) const;
    };

    void query(const std::string& sql, const std::function<void(const Row&)>& visit);
    void check(int status) const;

    std::string path_;
    std::unique_ptr<unsigned char, Unmap> image_;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
    std::map<std::string, std::set<std::string>> tables_;
    std::string table_;
    std::uint64_t row_ = 0;
};

}  // namespace taskscope::import::nsight
