// What a server shows: traces that are loaded, or a long run whose windows are loaded when they are asked for.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "present/timeline/outline.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::server {

class Shelf {
public:
    using Views = std::vector<std::unique_ptr<TraceView>>;
    using Window = std::optional<Interval>;  // none for the whole

    // Without an outline, the whole is loaded at once.
    Shelf(std::optional<Outline> of_long_run, std::function<Views(const Window&)> load);

    const std::optional<Outline> outline;

    // They live for as long as the caller holds them. Throws InputError.
    std::shared_ptr<const Views> views_of(const Window& window);

private:
    std::function<Views(const Window&)> load_;
    std::mutex mutex_;
    std::deque<std::pair<Window, std::shared_ptr<const Views>>> recent_;  // the latest first
};

}  // namespace taskscope::server
