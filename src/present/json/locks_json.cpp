#include "present/json/locks_json.hpp"

namespace taskscope {

void write_locks(JsonWriter& json, const LockProfile& locks) {
    json.objects("locks", ranked(locks), [&](const LockProfile::value_type* entry) {
        const LockTotals& lock = entry->second;
        json.field("name", entry->first);
        json.text_or_null("source", lock.source);
        json.field("waits", lock.waits);
        json.field("wait_ns", lock.wait_ns);
        json.field("held_ns", lock.held_ns);
        const auto write_share = [&](const auto& share) {
            json.field("name", share.first);
            json.field("wait_ns", share.second);
        };
        json.objects("waiters", lock.by_waiter_ns, write_share);
        json.objects("holders", lock.by_holder_ns, write_share);
    });
}

}  // namespace taskscope
