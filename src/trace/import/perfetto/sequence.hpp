// What the packets of one writer refer back to: interned strings, defaults and clocks.
#pragma once

#include <map>

#include "trace/import/common/draft.hpp"
#include "trace/import/perfetto/schema.hpp"

namespace taskscope::import::perfetto {

// The system's clocks, each with what turns its times into the boot clock's.
using ClockOffsets = std::map<std::uint64_t, Ns>;

class Sequence {
public:
    void add_interned(std::string_view message);
    void set_defaults(std::string_view message);
    void add_snapshot(std::string_view message, ClockOffsets& offsets);

    // Empty if it is unknown.
    std::string_view interned(perfetto_schema::InternedData table, std::uint64_t id) const;
    // It moves an incremental clock on. Nothing if the clock is unknown, or the time beyond our range.
    std::optional<Ns> time_ns(std::uint64_t stamp, std::optional<std::uint64_t> clock, const ClockOffsets& offsets);

    std::optional<std::uint64_t> default_track;
    std::uint64_t thread_time_us = 0;  // for writers from before packets had times
    std::string pid;                   // likewise, from before tracks
    std::string tid;

private:
    struct Clock {
        std::uint64_t unit_ns = 1;
        bool is_incremental = false;
        std::uint64_t last = 0;
        std::uint64_t base_clock = perfetto_schema::kBootClock;
        Ns offset_ns = 0;  // to that one
    };

    std::map<std::pair<perfetto_schema::InternedData, std::uint64_t>, std::string> interned_;
    std::map<std::uint64_t, Clock> clocks_;
    std::uint64_t default_clock_ = perfetto_schema::kBootClock;
};

}  // namespace taskscope::import::perfetto
