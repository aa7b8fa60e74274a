#include "inproc/drain/launcher_stream.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace taskscope::drain {

using wire::RecordType;

// Of several tries, the one least disturbed.
Calibration Calibration::now(wire::ClockKind clock) {
    Calibration best;
    wire::Tick best_width = ~wire::Tick{0};
    for (int attempt = 0; attempt < 5; ++attempt) {
        const wire::Tick before = wire::read_clock(clock);
        const std::uint64_t now_ns = wire::monotonic_ns();
        const wire::Tick width = wire::read_clock(clock) - before;
        if (width < best_width) best = {clock == wire::ClockKind::Monotonic ? now_ns : before + width / 2, now_ns};
        best_width = std::min(best_width, width);
    }
    return best;
}

wire::RecordWriter& LauncherStream::add_text(wire::RecordWriter& writer, std::string_view text) {
    return writer.text(text.data(), std::min(text.size(), kMaxTextBytes));
}

void LauncherStream::add_begin(int pid, wire::Tick load_tick, bool forked) {
    add(new_record(RecordType::ProcessBegin, forked ? 1 : 0)
            .word(static_cast<wire::Word>(pid))
            .wide(load_tick)
            .words());
}

void LauncherStream::add_calibration(const Calibration& pair) {
    add(new_record(RecordType::Calibration, 0).wide(pair.tick).wide(pair.monotonic_ns).words());
}

void LauncherStream::add_property(std::string_view key, std::string_view value) {
    wire::RecordWriter writer = new_record(RecordType::Property, 0);
    add(add_text(add_text(writer, key), value).words());
}

void LauncherStream::add_drainer_time(std::uint64_t cpu_ns) {
    char text[24];
    static_cast<void>(std::snprintf(text, sizeof text, "%" PRIu64, cpu_ns));
    add_property("drainer_cpu_ns", text);
}

void LauncherStream::add_end(const ProcessEnding& ending) {
    add(new_record(RecordType::ProcessEnd, static_cast<wire::Word>(ending.how))
            .wide(ending.tick)
            .word(static_cast<wire::Word>(ending.status))
            .wide(ending.dropped_records)
            .words());
}

void LauncherStream::add(std::span<const wire::Word> record) {
    if (record.size() > pending_.size()) return;
    if (pending_words_ + record.size() > pending_.size()) flush();
    std::copy(record.begin(), record.end(), pending_.data() + pending_words_);
    pending_words_ += record.size();
}

void LauncherStream::flush() {
    if (pending_words_ == 0) return;
    frames_.write({wire::kLauncherStream,
                   {written_words_, 0, 0},
                   {written_words_ + pending_words_, 0, 0},
                   {pending_.data(), pending_words_}});
    written_words_ += pending_words_;
    pending_words_ = 0;
}

}  // namespace taskscope::drain
