#include "trace/import/native/sample_reader.hpp"

#include "base/varint.hpp"
#include "inproc/wire/record_cursor.hpp"

namespace taskscope::native {
namespace {

class SampleReader {
public:
    explicit SampleReader(const Interval& span) : span_(span) {}

    // False if they make no sense.
    bool read_entries(std::string_view bytes) {
        using namespace wire::sample_entry;
        constexpr std::int64_t kLatest = kNever / 4 / wire::kSampleResolutionNs;
        constexpr std::uint64_t kLargestAmount = std::uint64_t{1} << 52;
        VarintReader in(bytes);
        std::uint32_t thread = 0;
        std::int64_t time = 0;
        std::array<std::int64_t, wire::kSampleKinds> amounts{};
        while (!in.at_end()) {
            const std::uint64_t head = in.number();
            if ((head & kHasThread) != 0) thread = static_cast<std::uint32_t>(in.number());
            const std::int64_t step = in.difference();
            const std::uint64_t length = (head & kHasLength) != 0 ? in.number() : 0;
            if (step < -time || step > kLatest - time || length > static_cast<std::uint64_t>(kLatest - time - step))
                return false;
            const std::int64_t begin = time + step;
            time = begin + static_cast<std::int64_t>(length);
            const Interval interval{begin * wire::kSampleResolutionNs, time * wire::kSampleResolutionNs};
            const std::uint64_t kind = head & kKindMask;
            if (kind == kLife) {
                add_life(thread, interval, in.text());
            } else if (kind == kLoss) {
                if (interval.overlap_ns(span_) > 0) samples_.losses.push_back(within_span(interval));
            } else if (kind < wire::kSampleKinds) {
                const bool stated = (head & kHasAmount) != 0;
                if (stated) amounts[kind] = static_cast<std::int64_t>(std::min(in.number(), kLargestAmount));
                Sample sample{interval, !stated && (head & kHasLength) != 0 ? interval.duration_ns() : amounts[kind],
                              SiteId(), static_cast<SampleKind>(kind)};
                if (has_site(sample.kind)) sample.site = SiteId(in.number() - 1);
                add_sample(thread, sample);
            } else {
                return false;
            }
        }
        return !in.overran();
    }

    bool read_code(std::string_view bytes) {
        VarintReader in(bytes);
        bool sound = true;
        const auto below = [&](std::size_t limit) {
            const std::uint64_t number = in.number();
            sound = sound && number < limit && !in.overran();
            return sound ? number : 0;
        };
        samples_.method = static_cast<SamplingMethod>(below(static_cast<std::size_t>(SamplingMethod::Polling) + 1));
        samples_.lacking = in.text();
        std::vector<std::string_view> texts(below(bytes.size()));
        for (std::string_view& text : texts) text = in.text();
        const auto text = [&] {
            const std::size_t number = below(texts.size());
            return std::string(sound ? texts[number] : "");
        };
        for (std::size_t left = below(bytes.size()); left > 0 && sound; --left) {
            samples_.functions.push_back(
                {text(), text(), in.number(), text(), static_cast<std::uint32_t>(in.number())});
        }
        for (std::size_t left = below(bytes.size()); left > 0 && sound; --left) {
            CodeSite site{SiteId(below(samples_.sites.size() + 1) - 1)};
            for (std::size_t lines = below(bytes.size()); lines > 0 && sound; --lines) {
                site.lines.push_back(
                    {FunctionId(below(samples_.functions.size())), text(), static_cast<std::uint32_t>(in.number())});
            }
            sound = sound && !site.lines.empty();
            samples_.sites.push_back(std::move(site));
        }
        return sound && !in.overran() && sites_needed_ <= samples_.sites.size();
    }

    Samples finish() {
        for (auto& [id, thread] : threads_) {
            if (thread.lifetime.duration_ns() == 0) continue;
            thread.system_id = id;
            std::stable_sort(thread.samples.begin(), thread.samples.end(), [](const Sample& a, const Sample& b) {
                return a.interval.begin_ns < b.interval.begin_ns;
            });
            samples_.threads.push_back(std::move(thread));
        }
        return std::move(samples_);
    }

private:
    Interval within_span(const Interval& interval) const {
        return {std::max(interval.begin_ns, span_.begin_ns) - span_.begin_ns,
                std::min(interval.end_ns, span_.end_ns) - span_.begin_ns};
    }

    // A thread that calls exec has several.
    void add_life(std::uint32_t id, const Interval& interval, std::string_view name) {
        if (interval.overlap_ns(span_) == 0) return;
        SampledThread& thread = threads_[id];
        Interval life = within_span(interval);
        if (thread.lifetime.duration_ns() > 0)
            life = {std::min(life.begin_ns, thread.lifetime.begin_ns), std::max(life.end_ns, thread.lifetime.end_ns)};
        thread.lifetime = life;
        thread.name = name;
    }

    void add_sample(std::uint32_t thread, Sample sample) {
        sample.amount = std::llrint(sample.amount_in(span_));
        if (sample.amount == 0) return;
        sample.interval = within_span(sample.interval);
        if (sample.site) sites_needed_ = std::max(sites_needed_, std::size_t{sample.site.value} + 1);
        threads_[thread].samples.push_back(sample);
    }

    Interval span_;
    Samples samples_;
    std::map<std::uint32_t, SampledThread> threads_;
    std::size_t sites_needed_ = 0;
};

}  // namespace

Samples read_samples(const FrameFile& file, const Interval& span) {
    const auto frames = file.streams().find(wire::kSampleStream);
    if (frames == file.streams().end()) return {};
    SampleReader reader(span);
    FrameDecoder decoder(file);
    std::string code;
    std::uint64_t offset_words = 0;
    bool sound = true;
    for (const Frame& frame : frames->second) {
        const wire::FrameHeader& header = frame.header;
        sound = sound && header.offset_words == offset_words;
        offset_words += header.raw_bytes / sizeof(wire::Word);
        if (static_cast<Ns>(header.last_tick) < span.begin_ns || static_cast<Ns>(header.first_tick) > span.end_ns)
            continue;
        const std::span<const wire::Word> words = decoder.read(frame);
        sound = sound && !words.empty();
        wire::RecordCursor cursor(words, 0);
        for (wire::Record record; sound && cursor.next(record);) {
            wire::FieldReader fields(record.payload);
            fields.word();
            if (record.is(wire::ExtensionKind::Samples)) sound = reader.read_entries(fields.text());
            if (record.is(wire::ExtensionKind::SampledCode)) code += fields.text();
        }
    }
    if (sound && code.empty()) return {.lacking = "the recording ended before its samples were named"};
    return sound && reader.read_code(code) ? reader.finish() : Samples{.lacking = kDamagedSamples};
}

}  // namespace taskscope::native
