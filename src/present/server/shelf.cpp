#include "present/server/shelf.hpp"

namespace taskscope::server {

Shelf::Shelf(std::optional<Outline> of_long_run, std::function<Views(const Window&)> load)
    : outline(std::move(of_long_run)), load_(std::move(load)) {
    if (!outline) views_of({});
}

std::shared_ptr<const Shelf::Views> Shelf::views_of(const Window& window) {
    // Two, so that going back is quick, and two pages do not evict each other.
    constexpr std::size_t kKept = 2;
    if (window && !outline) throw UsageError("only a long run is loaded by windows");
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == window; });
    if (known != recent_.end()) {
        std::rotate(recent_.begin(), known, known + 1);
    } else {
        if (recent_.size() == kKept) recent_.pop_back();
        recent_.emplace_front(window, std::make_shared<const Views>(load_(window)));
    }
    return recent_.front().second;
}

}  // namespace taskscope::server
