// Queries from the viewer, which may neither take long nor return much. Several threads may call it.
#pragma once

#include <mutex>

#include "present/json/json_writer.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::views {

class SqlBox {
public:
    SqlBox();

    // `ticket` is the page's own name for this query. Throws InputError.
    void write_answer(JsonWriter& json, const TraceView& view, const std::string& text, std::int64_t ticket);
    // It may come before its query does.
    void cancel(std::int64_t ticket);

private:
    bool take_cancellation(std::int64_t ticket);

    std::mutex mutex_;
    std::deque<std::int64_t> cancelled_;
};

}  // namespace taskscope::views
