#include "trace/import/native/follower.hpp"

#include <fmt/core.h>
#include <csignal>
#include <fstream>

#include "base/text.hpp"
#include "inproc/wire/clock.hpp"
#include "trace/import/native/frame_file.hpp"

namespace taskscope::native {
namespace {

using wire::RecordType;

// By then the launcher has written what a thread recorded.
constexpr double kDelayNs = 400'000'000;
constexpr std::size_t kWordsBetweenSettling = 1 << 17;

}  // namespace

std::string Follower::property(const std::string& key) const {
    const auto found = properties_.find(key);
    return found != properties_.end() ? found->second : "";
}

std::string Follower::warning() const {
    return tally_.lost_records() > 0
               ? count_of(tally_.lost_records(), "record") + " were dropped, so these figures are too low"
               : property("damage");
}

void Follower::read_launcher_records(std::span<const wire::Word> words) {
    wire::RecordCursor cursor(words, 0);
    for (wire::Record record; cursor.next(record);) {
        wire::FieldReader fields(record.payload);
        if (record.type == RecordType::ProcessBegin) {
            pid_ = static_cast<int>(fields.word());
            origin_ = fields.wide();
        } else if (record.type == RecordType::Calibration) {
            const std::pair<wire::Tick, std::uint64_t> pair{fields.wide(), fields.wide()};
            if (!first_calibration_) first_calibration_ = pair;
            if (pair.first > first_calibration_->first)
                ns_per_tick_ = ratio(pair.second - first_calibration_->second, pair.first - first_calibration_->first);
            if (!ended_) now_ = std::max(now_, pair.first);
        } else if (record.type == RecordType::Property) {
            const std::string key(fields.text());
            properties_[key] = fields.text();
        } else if (record.type == RecordType::ProcessEnd || record.type == RecordType::Capped) {
            if (!ended_) now_ = fields.wide();
            ended_ = true;
        } else {
            if (record.type == RecordType::TransferTotals) stored_.emplace();
            if (stored_) stored_->decode(record);
        }
    }
}

// A thread in a long task records nothing, so the file alone does not say how late it is.
void Follower::follow_own_clock() {
    std::string boot_id;
    std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot_id);
    if (ended_ || !property("clock_domain").starts_with(boot_id) || boot_id.empty()) return;
    if (kill(pid_, 0) != 0 && errno == ESRCH) {
        // Its launcher, if there still is one, gets one more turn to finish the file.
        ended_ = std::exchange(gone_, true);
    } else if (!stored_ && ns_per_tick_ > 0) {
        now_ = std::max(now_, wire::read_clock(wire::best_clock()) - static_cast<wire::Tick>(kDelayNs / ns_per_tick_));
    }
}

const live::Statistics& Follower::update() {
    const FrameFile file(path_, offset_);
    std::vector<const Frame*> frames;
    for (const auto& [stream, of_stream] : file.streams()) {
        for (const Frame& frame : of_stream) frames.push_back(&frame);
    }
    std::sort(frames.begin(), frames.end(), [](auto* a, auto* b) { return a->payload_offset < b->payload_offset; });
    FrameDecoder decoder(file);
    for (const Frame* frame : frames) {
        if (frame->header.stream == wire::kLauncherStream) read_launcher_records(decoder.read(*frame));
    }
    tally_.calibrate(ns_per_tick_);
    wire::Tick latest = 0;
    std::size_t unsettled_words = 0;
    for (const Frame* frame : frames) {
        const wire::FrameHeader& header = frame->header;
        if (header.stream == wire::kLauncherStream) continue;
        const std::span<const wire::Word> words = decoder.read(*frame);
        if (words.empty())
            properties_["damage"] = fmt::format("{} fails its checksum near byte {}", path_, frame->payload_offset);
        if (header.stream == wire::kDefinitionStream) names_.add(words);
        tally_.add(header.stream, header.first_tick, header.first_task_sequence, words);
        latest = std::max(latest, header.last_tick);
        unsettled_words += words.size();
        if (unsettled_words >= kWordsBetweenSettling) tally_.settle(latest);
        unsettled_words %= kWordsBetweenSettling;
        // Stored totals are written over, so the launcher's last frames are read again each time.
        offset_ = frame->payload_offset + header.stored_bytes;
    }
    if (!ended_) now_ = std::max(now_, latest);
    follow_own_clock();
    tally_.settle(std::max(now_, latest) + 1);
    return stored_ ? *stored_ : tally_.as_of(now_);
}

}  // namespace taskscope::native
