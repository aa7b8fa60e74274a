// Reads a trace file while it is being written, and keeps its running totals.
#pragma once

#include <string>

#include "record/live/name_resolver.hpp"
#include "record/live/tally.hpp"

namespace taskscope::native {

class Follower {
public:
    explicit Follower(std::string path) : path_(std::move(path)) {}

    // Takes what has been appended since the last call. Throws InputError if the file is no trace.
    const live::Statistics& update();

    const std::string& name(wire::Word id) { return names_.name(id); }
    std::string property(const std::string& key) const;
    // What is missing from the totals, or "".
    std::string warning() const;
    std::optional<live::OpenCall> open_call() const { return tally_.open_call(); }
    Ns time_ns(wire::Tick tick) const { return span_ns(origin_, tick); }
    int pid() const { return pid_; }
    bool ended() const { return ended_; }
    Ns span_ns(wire::Tick from, wire::Tick to) const {
        return to > from ? scaled(static_cast<Ns>(to - from), ns_per_tick_) : 0;
    }
    // From the process's start to where the totals reach.
    Ns elapsed_ns() const { return span_ns(origin_, now_); }

private:
    void read_launcher_records(std::span<const wire::Word> words);
    void follow_own_clock();

    std::string path_;
    std::size_t offset_ = 0;
    live::Tally tally_;
    live::NameResolver names_;
    std::optional<live::Statistics> stored_;  // of a trace that keeps statistics only
    std::map<std::string, std::string> properties_;
    std::optional<std::pair<wire::Tick, std::uint64_t>> first_calibration_;
    double ns_per_tick_ = 1;
    wire::Tick origin_ = 0;
    wire::Tick now_ = 0;
    int pid_ = 0;
    bool ended_ = false;
    bool gone_ = false;
};

}  // namespace taskscope::native
