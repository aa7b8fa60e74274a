#include "launch/trace_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "launch/compression.hpp"
#include "wire/record_writer.hpp"

namespace taskscope::launch {
namespace {

using wire::RecordType;
using wire::RecordWriter;

constexpr std::size_t kMaxFieldBytes = 16384;
constexpr std::size_t kMaxRecordWords = 8 + 4 * wire::text_words(kMaxFieldBytes);

RecordWriter& add_text(RecordWriter& writer, std::string_view text) {
    return writer.text(text.data(), std::min(text.size(), kMaxFieldBytes));
}

// A process that calls exec keeps its id, and so has several files.
FileDescriptor create_file(const std::filesystem::path& directory, int pid, std::filesystem::path& path) {
    std::string host = host_name();
    std::replace(host.begin(), host.end(), '/', '_');
    for (int image = 1;; ++image) {
        const std::string suffix = image == 1 ? "" : fmt::format("-{}", image);
        path = directory / fmt::format("{}-{}{}{}", host, pid, suffix, wire::kTraceFileExtension);
        FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (file) return file;
        if (errno != EEXIST) throw InputError("cannot create {}: {}", path.string(), errno_text());
    }
}

}  // namespace

std::string host_name() {
    char name[256] = {};
    gethostname(name, sizeof name - 1);
    return name;
}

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

TraceFile::TraceFile(const std::filesystem::path& directory, int pid)
    : file_(create_file(directory, pid, path_)), frames_(file_.get(), compress_frame), scratch_(kMaxRecordWords) {}

void TraceFile::add_begin(int pid, wire::Tick load_tick, bool forked) {
    add(RecordWriter(scratch_.data(), RecordType::ProcessBegin, forked ? 1 : 0)
            .word(static_cast<wire::Word>(pid))
            .wide(load_tick)
            .words());
}

void TraceFile::add_calibration(const Calibration& pair) {
    add(RecordWriter(scratch_.data(), RecordType::Calibration, 0).wide(pair.tick).wide(pair.monotonic_ns).words());
}

void TraceFile::add_property(std::string_view key, std::string_view value) {
    RecordWriter writer(scratch_.data(), RecordType::Property, 0);
    add(add_text(add_text(writer, key), value).words());
}

void TraceFile::add_symbol(std::uint32_t name, const symbols::SourcePlace& function, const symbols::SourcePlace& site) {
    RecordWriter writer(scratch_.data(), RecordType::Symbol, name);
    for (const symbols::SourcePlace* place : {&function, &site}) {
        add_text(add_text(writer, place->function), place->file)
            .word(static_cast<wire::Word>(place->line))
            .word(place->outlined ? 1 : 0);
    }
    add(writer.words());
}

void TraceFile::add_end(const ProcessEnding& ending) {
    add(RecordWriter(scratch_.data(), RecordType::ProcessEnd, static_cast<wire::Word>(ending.how))
            .wide(ending.tick)
            .word(static_cast<wire::Word>(ending.status))
            .wide(ending.dropped_records)
            .words());
}

void TraceFile::add(std::span<const wire::Word> record) {
    if ((pending_.size() + record.size()) * sizeof(wire::Word) > wire::kMaxFrameBytes) flush();
    pending_.insert(pending_.end(), record.begin(), record.end());
}

void TraceFile::flush() {
    if (pending_.empty()) return;
    frames_.write(wire::kLauncherStream, {written_words_, 0, 0}, {written_words_ + pending_.size(), 0, 0}, pending_);
    written_words_ += pending_.size();
    pending_.clear();
}

}  // namespace taskscope::launch
