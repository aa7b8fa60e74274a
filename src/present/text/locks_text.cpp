#include "present/text/locks_text.hpp"

#include "base/text.hpp"

namespace taskscope {

void write_locks(Page& page, const LockProfile& locks, Ns wall_ns, bool everything) {
    constexpr std::size_t kShownLocks = 3;
    constexpr double kLeastShare = 0.01;
    Table table{"lrrrl", {"lock taken in", "waits", "waited", "held", "mostly waiting for"}};
    for (const LockProfile::value_type* entry : ranked(locks)) {
        const LockTotals& lock = entry->second;
        const bool matters = ratio(std::max(lock.wait_ns, lock.held_ns.value_or(0)), wall_ns) >= kLeastShare;
        if (!everything && (!matters || table.rows.size() == kShownLocks)) continue;
        table.rows.push_back({entry->first, format_count(lock.waits), format_duration(lock.wait_ns),
                              lock.held_ns ? format_duration(*lock.held_ns) : "-", chief_of(lock.by_holder_ns)});
    }
    if (table.rows.empty()) return;
    page.blank();
    page.table(std::move(table));
}

}  // namespace taskscope
