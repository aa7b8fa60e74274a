// Running totals of one process: all that a statistics-only trace stores, and what `top` shows.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <optional>

#include "base/durations.hpp"
#include "inproc/wire/record_cursor.hpp"

namespace taskscope::live {

enum class Subject : std::uint8_t { Kernel, ParallelRegion, Region };

struct NameTotals {
    Durations durations;
    std::optional<double> flops;
    std::optional<double> bytes;

    std::optional<double> known_flops() const { return flops && !std::isnan(*flops) ? flops : std::nullopt; }
};

// Names are ids, as in the records.
struct WorkerTotals {
    wire::Word system_id = 0;
    wire::Word id = 0;
    wire::Word name = 0;
    wire::Word kind = 0;
    wire::Word memory_node = 0;
    wire::Word running = 0;  // the kernel of the task that it is in
    wire::Tick begin_tick = 0;
    wire::Tick end_tick = 0;  // or as far as these totals reach
    std::uint64_t tasks = 0;
    Ns executing_ns = 0;
    Ns sleeping_ns = 0;
};

struct Statistics {
    std::map<std::pair<Subject, wire::Word>, NameTotals> names;
    std::map<std::uint32_t, WorkerTotals> workers;  // by stream
    std::uint64_t transfer_count = 0;
    std::uint64_t transfer_bytes = 0;

    void encode(const std::function<void(std::span<const wire::Word>)>& add_record) const;
    // False for a record that `encode` does not write.
    bool decode(const wire::Record& record);
};

}  // namespace taskscope::live
