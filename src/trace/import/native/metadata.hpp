// The launcher's stream and the definitions stream: all that is needed to make sense of the threads' records.
#pragma once

#include "record/live/statistics.hpp"
#include "trace/import/native/frame_file.hpp"
#include "trace/model/process_builder.hpp"

namespace taskscope::native {

// A cycle counter that the kernel trusts runs at a fixed ratio to CLOCK_MONOTONIC_RAW, so two pairs calibrate it.
struct Clock {
    wire::Tick origin = 0;
    double ns_per_tick = 1;
    Ns skipped_ns = 0;  // before the piece of the run that is being read
    // The counter may run on while the machine is suspended, and the system's clock does not. Each entry has a tick
    // from within a suspension, and all the ticks lost so far.
    std::vector<std::pair<wire::Tick, wire::Tick>> suspensions;

    Ns span_ns(wire::Tick ticks) const {
        return static_cast<Ns>(std::min(static_cast<double>(ticks) * ns_per_tick, kLatestNs));
    }
    // Negative before the piece.
    [[gnu::always_inline]] Ns signed_time_ns(wire::Tick tick) const {
        wire::Tick start = origin;
        for (const auto& [within, lost] : suspensions) start = tick > within ? origin + lost : start;
        return (tick > start ? span_ns(tick - start) : 0) - skipped_ns;
    }
    Ns time_ns(wire::Tick tick) const { return std::max<Ns>(0, signed_time_ns(tick)); }

private:
    // Three years: far enough for any run, and near enough that sums over threads stay in 64 bits.
    static constexpr double kLatestNs = 1e17;
};

struct Ending {
    wire::Ending how = wire::Ending::Exited;
    int status = 0;
    Ns time_ns = 0;
    std::uint64_t dropped_records = 0;
};

struct Metadata {
    Clock clock;
    double clock_read_ns = 0;  // as the launcher measured it; 0 if it did not
    Ns sampling_cost_ns = 0;   // to all threads, over the whole run
    bool forked = false;
    std::string damage;                           // why the launcher knows records to be missing; empty if it does not
    std::optional<Ending> ending;                 // missing if the launcher never finished the file
    std::vector<LabelId> labels;                  // by name id
    BigVector<std::string> texts;                 // by name id
    std::map<wire::Word, PayloadLayout> layouts;  // by class id
    std::size_t event_count = 0;
    bool selective = false;  // tasks may have run that were left out on purpose

    LabelId label(wire::Word name) const { return name < labels.size() ? labels[name] : LabelId(0); }
    std::string text(wire::Word name) const { return name < texts.size() ? texts[name] : ""; }
};

// Also fills in the builder's labels and descriptive fields. Throws InputError if the clock cannot be calibrated.
// `totals`, or those that the file stores, take the place of the threads' records.
Metadata read_metadata(const FrameFile& file, ProcessBuilder& builder, const live::Statistics* totals = nullptr);

// The descriptive fields alone.
Process describe_process(const FrameFile& file, const std::string& path);

}  // namespace taskscope::native
