// What is lost, odd or impossible in a trace.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

struct Check {
    const Trace& trace;
    std::vector<Anomaly> anomalies;                               // gravest kind first
    std::vector<std::pair<std::string, std::string>> unobserved;  // what, and why

    std::uint64_t oddity_count() const;
    std::uint64_t unread_count() const;
    std::string count_in_words() const;
    // One line; empty if there is no oddity.
    std::string warning() const;
    // Likewise, of the records that were not understood.
    std::string warning_of_unread() const;
};

Check check_trace(const Trace& trace);

// As JSON gives it: "end_before_begin".
std::string_view name_of(AnomalyKind kind);

}  // namespace taskscope
