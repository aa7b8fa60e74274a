#include "record/sampling/sample_stream.hpp"

#include <utility>

#include "inproc/wire/record_writer.hpp"

namespace taskscope::sampling {
namespace {

constexpr std::size_t kMostRecordBytes = 256 << 10;

// Each record decodes by itself.
class EntryWriter {
public:
    void add(const Sample& sample, std::uint32_t site) {
        std::int64_t& usual = amounts_[static_cast<std::size_t>(sample.kind)];
        const Ns length_ns = sample.interval.duration_ns();
        const bool has_amount = sample.amount != (length_ns > 0 && is_off_core(sample.kind) ? length_ns : usual) ||
                                (length_ns > 0 && !is_off_core(sample.kind));
        start(sample.tid, static_cast<unsigned>(sample.kind) | (has_amount ? wire::sample_entry::kHasAmount : 0),
              sample.interval);
        if (has_amount) out_.number(static_cast<std::uint64_t>(usual = sample.amount));
        if (has_site(sample.kind)) out_.number(site);
    }
    void add(const Life& life) {
        start(life.tid, wire::sample_entry::kLife, life.interval);
        out_.text(life.name);
    }
    void add_loss(const Interval& interval) { start(0, wire::sample_entry::kLoss, interval); }

    const std::string& bytes() const { return out_.bytes; }
    Interval covered() const { return covered_; }

private:
    void start(int tid, unsigned head, const Interval& interval) {
        const bool has_length = interval.duration_ns() > 0;
        out_.number(head | (has_length ? wire::sample_entry::kHasLength : 0) |
                    (tid != tid_ ? wire::sample_entry::kHasThread : 0));
        if (tid != tid_) out_.number(static_cast<std::uint64_t>(tid_ = tid));
        const std::int64_t begin = interval.begin_ns / wire::kSampleResolutionNs;
        const std::int64_t end = interval.end_ns / wire::kSampleResolutionNs;
        out_.difference(begin - time_);
        if (has_length) out_.number(static_cast<std::uint64_t>(end - begin));
        time_ = end;
        covered_ = {std::min(covered_.begin_ns, interval.begin_ns), std::max(covered_.end_ns, interval.end_ns)};
    }

    VarintWriter out_;
    int tid_ = 0;
    std::int64_t time_ = 0;
    std::array<std::int64_t, wire::kSampleKinds> amounts_{};
    Interval covered_{kNever, 0};
};

}  // namespace

SampleStream::SampleStream(Sampler& sampler, std::optional<int> pid, drain::FrameWriter& frames)
    : sampler_(sampler),
      pid_(pid),
      frames_(frames),
      code_(sampler.code()),
      began_ns_(static_cast<Ns>(wire::monotonic_ns())),
      written_ns_(began_ns_) {
    if (!pid) return;
    sampler.store().single_out(*pid);
    sampler.follow(*pid);
}

void SampleStream::write_record(wire::ExtensionKind kind, std::string_view bytes, Interval covered) {
    std::vector<wire::Word> buffer(3 + wire::text_words(bytes.size()));
    wire::RecordWriter record(buffer.data(), wire::RecordType::Extension, 0);
    const std::span<const wire::Word> words =
        record.word(static_cast<wire::Word>(kind)).text(bytes.data(), bytes.size()).words();
    frames_.store({wire::kSampleStream,
                   {written_words_, static_cast<wire::Tick>(covered.begin_ns), 0},
                   {written_words_ + words.size(), static_cast<wire::Tick>(covered.end_ns), 0},
                   words});
    written_words_ += words.size();
}

void SampleStream::write(Batch batch, std::span<const Interval> losses) {
    std::stable_sort(batch.samples.begin(), batch.samples.end(),
                     [](const Sample& a, const Sample& b) { return a.tid < b.tid; });
    EntryWriter entries;
    const auto flush_from = [&](std::size_t bytes) {
        if (entries.bytes().size() < bytes) return;
        write_record(wire::ExtensionKind::Samples, entries.bytes(), entries.covered());
        entries = {};
    };
    for (const Sample& sample : batch.samples) {
        entries.add(sample, code_.add(sample.site, sample.kind == SampleKind::User ? sample.amount : 0));
        flush_from(kMostRecordBytes);
    }
    for (const Life& life : batch.lives) {
        entries.add(life);
        flush_from(kMostRecordBytes);
    }
    for (const Interval& loss : losses) {
        entries.add_loss(loss);
        flush_from(kMostRecordBytes);
    }
    flush_from(1);
}

void SampleStream::write_if_due() {
    // Samples grow rarer with age, and each frame has a header to pay for.
    constexpr Ns kShortestPeriodNs = 1'000'000'000;
    constexpr Ns kLongestPeriodNs = 60'000'000'000;
    const auto now_ns = static_cast<Ns>(wire::monotonic_ns());
    if (stopped_ || !pid_ ||
        now_ns - written_ns_ < std::clamp((now_ns - began_ns_) / 10, kShortestPeriodNs, kLongestPeriodNs))
        return;
    // We learn of the switch well within a period.
    const Ns last_ns = std::exchange(written_ns_, now_ns);
    if (paused_) return sampler_.store().discard(*pid_, last_ns);
    write(sampler_.store().take(*pid_));
}

void SampleStream::stop(bool replaced) {
    if (std::exchange(stopped_, true)) return;
    SampleStore& store = sampler_.store();
    sampler_.collect();
    const std::optional<Ns> exec_ns = replaced && pid_ ? sampler_.image_began_ns(*pid_) : std::nullopt;
    if (!exec_ns) sampler_.settle(pid_);
    if (paused_ && pid_) store.discard(*pid_, exec_ns.value_or(kNever));
    write(pid_ ? store.take(*pid_, exec_ns.value_or(kNever)) : store.take_all(), store.losses());
    if (pid_) store.forget(*pid_);
}

std::size_t SampleStream::closing_bytes() const {
    constexpr std::size_t kBytesPerSample = 8;
    constexpr std::size_t kBytesPerSite = 24;
    return kBytesPerSite * code_.size() + (pid_ ? kBytesPerSample * sampler_.store().count(*pid_) : 0);
}

void SampleStream::finish(symbols::SymbolCache& symbols, std::size_t limit_bytes) {
    stop();
    VarintWriter out;
    out.number(static_cast<std::uint64_t>(sampler_.method()));
    out.text(sampler_.refusal());
    code_.write(out, symbols);
    const std::size_t records = out.bytes.size() / kMostRecordBytes + 1;
    if (frames_.size_bytes() + out.bytes.size() + records * 2 * sizeof(wire::FrameHeader) > limit_bytes) return;
    for (std::size_t at = 0; at < out.bytes.size(); at += kMostRecordBytes)
        write_record(wire::ExtensionKind::SampledCode, std::string_view(out.bytes).substr(at, kMostRecordBytes),
                     {0, kNever});
}

}  // namespace taskscope::sampling
