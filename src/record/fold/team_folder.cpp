#include "record/fold/team_folder.hpp"

#include <taskscope/runtime.h>
#include <utility>

namespace taskscope::fold {
namespace {

constexpr std::size_t kMostOtherWords = std::size_t{1} << 18;

// By a glance at its start.
bool is_about_teams(std::span<const wire::Word> words) {
    constexpr int kGlance = 64;
    wire::RecordCursor cursor(words, 0);
    wire::Record record;
    for (int i = 0; i < kGlance && cursor.next(record); ++i) {
        if (record.type == wire::RecordType::PartBegin ||
            (record.type == wire::RecordType::WaitBegin && record.payload[0] == TASKSCOPE_WAIT_BARRIER))
            return true;
    }
    return false;
}

}  // namespace

void TeamFolder::add(const drain::Frame& frame) {
    codec_ = frame.codec;
    other_words_ += is_about_teams(frame.words) ? 0 : frame.words.size();
    const auto known = streams_.find(frame.stream);
    const bool after_a_hole = known != streams_.end() &&
                              known->second.begin.offset_words + known->second.words.size() != frame.begin.offset_words;
    if (watching_ && (other_words_ > kMostOtherWords || after_a_hole)) stop_watching();
    if (!watching_) return store(frame);
    Stream& stream = streams_.try_emplace(frame.stream, frame.stream).first->second;
    if (stream.words.empty()) stream.begin = frame.begin;
    stream.words.insert(stream.words.end(), frame.words.begin(), frame.words.end());
    stream.frame_ends.push_back(
        {static_cast<std::uint32_t>(stream.words.size()), 0, frame.end.tick, frame.end.task_sequence});
    held_words_ += frame.words.size();
}

void TeamFolder::flush(wire::Tick complete_until, wire::Tick now, double ticks_per_ns) {
    const wire::Tick complete_from = std::exchange(last_flush_, now);
    const bool flooded = std::exchange(other_words_, 0) > kMostOtherWords;
    if (!watching_) {
        watching_ = !flooded;
        watched_since_ = now;
        return;
    }
    std::vector<const StreamScan*> scans;
    for (auto& [id, stream] : streams_) {
        if (!stream.scan.scan(stream.words, stream.begin, ticks_per_ns)) return stop_watching();
        scans.push_back(&stream.scan);
    }
    std::vector<Replacement> replacements =
        plan_folds({scans, run_began_, watched_since_, complete_from, complete_until, ticks_per_ns}, episodes_);
    std::sort(replacements.begin(), replacements.end(), [](const Replacement& a, const Replacement& b) {
        return std::pair(a.scan, a.script.start().word) < std::pair(b.scan, b.script.start().word);
    });
    auto first = replacements.begin();
    std::size_t index = 0;
    for (auto entry = streams_.begin(); entry != streams_.end(); ++index) {
        Stream& stream = entry->second;
        const auto last =
            std::find_if(first, replacements.end(), [&](const Replacement& r) { return r.scan != index; });
        write(entry->first, stream, {std::exchange(first, last), last});
        // A program may go through millions of threads.
        const bool idle = stream.words.empty() && stream.scan.is_outside_teams();
        stream.begin.offset_words += stream.words.size();
        stream.words.clear();
        stream.frame_ends.clear();
        entry = idle ? streams_.erase(entry) : std::next(entry);
    }
    held_words_ = 0;
}

void TeamFolder::write(std::uint32_t id, const Stream& stream, std::span<const Replacement> replacements) {
    const auto in_stream = [&](const Position& position) {
        return wire::StreamPosition{stream.begin.offset_words + position.word, position.tick, position.task_sequence};
    };
    Position done{0, 0, stream.begin.tick, stream.begin.task_sequence};
    auto frame_end = stream.frame_ends.begin();
    const auto copy_until = [&](const Position& until) {
        while (done.word < until.word) {
            while (frame_end->word <= done.word) ++frame_end;
            const Position& next = frame_end->word < until.word ? *frame_end : until;
            store({id, in_stream(done), in_stream(next),
                   std::span(stream.words).subspan(done.word, next.word - done.word), codec_});
            done = next;
        }
    };
    for (const auto& [scan, script, until] : replacements) {
        copy_until(script.start());
        store({id, in_stream(done), {0, script.tick(), script.task_sequence()}, script.words()});
        words_saved_[id] += until.word - done.word - script.words().size();
        done = until;
    }
    if (!stream.frame_ends.empty()) copy_until(stream.frame_ends.back());
}

// A reader takes a hole in the offsets for a loss.
void TeamFolder::store(drain::Frame frame) {
    if (const auto saved = words_saved_.find(frame.stream); saved != words_saved_.end())
        frame.begin.offset_words -= saved->second;
    writer_.store(frame);
}

void TeamFolder::stop_watching() {
    for (const auto& [id, stream] : streams_) write(id, stream, {});
    streams_.clear();
    held_words_ = 0;
    watching_ = false;
}

}  // namespace taskscope::fold
