#include "present/views/sql_box.hpp"

#include <chrono>

#include "present/sql/results.hpp"

namespace taskscope::views {
namespace {

constexpr std::size_t kMostRows = 1000;
constexpr std::size_t kMostTextBytes = std::size_t{4} << 20;
constexpr std::chrono::seconds kLongest{10};
constexpr std::int64_t kMostMemoryBytes = std::int64_t{2} << 30;

using TaskAddress = std::optional<std::vector<std::uint64_t>>;  // its process, and its number there

TaskAddress address_of(const exporting::TableSource& source, const exporting::Cell& cell) {
    const auto* id = std::get_if<std::int64_t>(&cell.value);
    for (const exporting::ProcessContents& process : source.outline().processes) {
        const std::uint64_t number = id != nullptr ? static_cast<std::uint64_t>(*id) - process.tasks_before : 0;
        if (number > process.process.earlier.tasks && number <= process.numbers.last_number())
            return {{process.index, number}};
    }
    return std::nullopt;
}

}  // namespace

SqlBox::SqlBox() { sqlite3_hard_heap_limit64(kMostMemoryBytes); }

void SqlBox::cancel(std::int64_t ticket) {
    constexpr std::size_t kMostRemembered = 64;
    const std::lock_guard lock(mutex_);
    cancelled_.push_back(ticket);
    if (cancelled_.size() > kMostRemembered) cancelled_.pop_front();
}

bool SqlBox::take_cancellation(std::int64_t ticket) {
    const std::lock_guard lock(mutex_);
    return std::erase(cancelled_, ticket) > 0;
}

void SqlBox::write_answer(JsonWriter& json, const TraceView& view, const std::string& text, std::int64_t ticket) {
    const SqlQuery query(text);
    const exporting::TableSource source(view.open, &view.summary);
    const auto deadline = std::chrono::steady_clock::now() + kLongest;
    const auto watch = [&] {
        if (take_cancellation(ticket)) throw InputError("the query was cancelled");
        if (std::chrono::steady_clock::now() > deadline)
            throw InputError("the query took longer than the viewer's {} s; `taskscope sql` has no limit",
                             kLongest.count());
    };
    const std::optional<std::size_t> task_column = query.task_column();
    std::vector<TaskAddress> tasks;
    std::size_t text_bytes = 0;
    bool is_cut = false;
    const auto add = [&](exporting::Row row) {
        for (const exporting::Cell& cell : row) {
            if (const auto* own = std::get_if<std::string_view>(&cell.value)) text_bytes += own->size();
        }
        if ((is_cut = tasks.size() == kMostRows || text_bytes > kMostTextBytes)) return false;
        write_row(json, row);
        tasks.push_back(task_column ? address_of(source, row[*task_column]) : std::nullopt);
        return true;
    };
    json.field("columns", query.columns());
    try {
        json.key("rows").array(std::array{&query}, [&](const SqlQuery* only) { only->run(&source, add, watch); });
    } catch (const std::bad_alloc&) {
        throw InputError("the query needs more than the viewer's {} GiB; `taskscope sql` has no limit",
                         kMostMemoryBytes >> 30);
    }
    json.field("tasks", tasks);
    json.field("is_cut", is_cut);
}

}  // namespace taskscope::views
