#include "trace/import/native/metadata.hpp"

#include <taskscope/runtime.h>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "inproc/wire/definitions.hpp"
#include "inproc/wire/loop_records.hpp"
#include "record/symbols/kernel_naming.hpp"
#include "trace/import/native/measurement_metadata.hpp"
#include "trace/model/privacy.hpp"

namespace taskscope::native {
namespace {

using symbols::NameDescription;
using wire::RecordType;

constexpr std::size_t kMaxMemoryNodes = 4096;

template <typename Number = int>
std::optional<Number> to_number(std::string_view text) {
    Number value = 0;
    const bool parsed = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
    return parsed ? std::optional(value) : std::nullopt;
}

symbols::SourcePlace read_place(wire::FieldReader& fields) {
    return {std::string(fields.text()), std::string(fields.text()), static_cast<int>(fields.word()),
            fields.word() != 0};
}

class MetadataReader {
public:
    MetadataReader(const FrameFile& file, ProcessBuilder& builder)
        : file_(file), builder_(builder), process_(builder.process()) {}

    void describe() {
        read_stream(wire::kDefinitionStream);
        read_stream(wire::kLauncherStream);
        calibrate();
        mask_credentials(process_);
    }

    Metadata read(const live::Statistics* totals) {
        describe();
        builder_.reserve_labels(names_.size());
        result_.labels.reserve(names_.size());
        std::vector<NameDescription*> located;
        for (auto& [id, name] : code_) located.push_back(&name);
        symbols::tell_files_apart(located);
        for (wire::Word id = 0; id < names_.size(); ++id) {
            NameDescription name = code_.contains(id) ? std::move(code_[id]) : NameDescription();
            if (names_[id] == wire::kCallerText && code_.contains(id)) {
                name.function = {};
            } else {
                name.text = names_[id];
            }
            auto [text, source, site] = symbols::name_kernel(name);
            result_.labels.push_back(
                text.empty() ? LabelId(0) : builder_.add_label({std::move(text), std::move(source), std::move(site)}));
        }
        if (names_.size() > wire::kMaxNames) {
            process_.health.warnings.push_back(fmt::format(
                "the program used up all {} names; later ones show as (unnamed)", format_count(wire::kMaxNames)));
        }
        result_.texts = std::move(names_);
        measurements_.finish(result_, builder_, totals);
        return std::move(result_);
    }

private:
    struct Pair {
        wire::Tick tick;
        std::uint64_t monotonic_ns;
    };

    void read_stream(std::uint32_t stream) {
        const auto frames = file_.streams().find(stream);
        if (frames == file_.streams().end()) return;
        FrameDecoder decoder(file_);
        std::uint64_t offset_words = 0;
        for (const Frame& frame : frames->second) {
            const std::span<const wire::Word> words = decoder.read(frame);
            if (words.empty() || frame.header.offset_words != offset_words) {
                process_.health.note_gap(0, fmt::format("{} has lost names or descriptions, near byte {}",
                                                        process_.file, frame.payload_offset));
            }
            offset_words = frame.header.offset_words + words.size();
            wire::RecordCursor cursor(words, 0);
            for (wire::Record record; cursor.next(record);) apply(record);
        }
    }

    void apply(const wire::Record& record) {
        wire::FieldReader fields(record.payload);
        switch (record.type) {
            case RecordType::Module: modules_[record.argument] = wire::ModuleDefinition::from(record).path; break;
            case RecordType::Name: define_name(record); break;
            case RecordType::Runtime: describe_runtime(record.payload); break;
            case RecordType::MemoryNode:
                if (record.argument >= kMaxMemoryNodes) break;
                process_.memory_nodes.resize(std::max<std::size_t>(process_.memory_nodes.size(), record.argument + 1));
                process_.memory_nodes[record.argument] = text(fields.word());
                break;
            case RecordType::Warning:
                (record.argument == wire::kWarningOfEdges ? process_.unobserved.edges
                                                          : process_.health.warnings.emplace_back()) =
                    text(fields.word());
                break;
            case RecordType::Calibration: pairs_.push_back({fields.wide(), fields.wide()}); break;
            case RecordType::ProcessBegin:
                result_.forked = record.argument != 0;
                process_.system_id = static_cast<int>(fields.word());
                result_.clock.origin = fields.wide();
                break;
            case RecordType::ProcessEnd:
                end_tick_ = fields.wide();
                result_.ending = {static_cast<wire::Ending>(record.argument), static_cast<int>(fields.word()), 0,
                                  fields.wide()};
                break;
            case RecordType::Property: {
                const std::string_view key = fields.text();
                set_property(key, std::string(fields.text()));
                break;
            }
            case RecordType::Symbol:
                if (record.argument >= names_.size()) break;
                code_[record.argument].function.place = read_place(fields);
                code_[record.argument].site.place = read_place(fields);
                break;
            default: measurements_.note(record);
        }
    }

    std::string text(wire::Word name) const { return name < names_.size() ? names_[name] : ""; }

    void define_name(const wire::Record& record) {
        if (record.argument > wire::kMaxNames) return;
        const auto name = wire::NameDefinition::from(record);
        names_.resize(std::max<std::size_t>(names_.size(), record.argument + 1));
        names_[record.argument] = name.text;
        if (modules_[name.function.module].empty() && modules_[name.site.module].empty() && name.function.offset == 0 &&
            name.site.offset == 0)
            return;
        code_[record.argument] = {
            "", {modules_[name.function.module], name.function.offset}, {modules_[name.site.module], name.site.offset}};
    }

    void describe_runtime(std::span<const wire::Word> fields) {
        const auto has = [&](wire::Word flag) { return (fields[4] & flag) != 0; };
        Runtime runtime{text(fields[0]),
                        text(fields[1]),
                        text(fields[2]),
                        fields[3] <= TASKSCOPE_POLICY_STEAL_LIFO ? static_cast<Policy>(fields[3]) : Policy::Fifo,
                        has(TASKSCOPE_RUNTIME_PRIORITIES),
                        has(TASKSCOPE_RUNTIME_CHILDREN_ONLY),
                        has(TASKSCOPE_RUNTIME_LIMIT_PER_WORKER),
                        has(TASKSCOPE_RUNTIME_REPORTS_SLEEP),
                        fields[5]};
        if (has(TASKSCOPE_RUNTIME_SUBMITS_UNSEEN)) {
            process_.unobserved.submissions = runtime.name + " does not say when each task was submitted";
            process_.unobserved.submitters = runtime.name + " does not say which thread submitted each task";
        }
        const auto same = [&](const Runtime& known) {
            return known.name == runtime.name && known.scheduler == runtime.scheduler;
        };
        if (std::none_of(process_.runtimes.begin(), process_.runtimes.end(), same))
            process_.runtimes.push_back(std::move(runtime));
    }

    void set_property(std::string_view key, const std::string& value) {
        process_.properties[std::string(key)] = value;
        if (key == "command") process_.command = value;
        if (key == "host") process_.host = value;
        if (key == "processor") process_.processor = value;
        if (key == "clock_domain") process_.clock_domain = value;
        if (key == "rank") process_.rank = to_number(value);
        if (key == "cores") process_.cores = static_cast<std::uint32_t>(std::max(0, to_number(value).value_or(0)));
        if (key == "drainer_cpu_ns") process_.health.drainer_cpu_ns = std::max<Ns>(0, to_number<Ns>(value).value_or(0));
        if (key == "clock_read_ps")
            result_.clock_read_ns = std::clamp(to_number(value).value_or(0), 0, 10'000'000) / 1000.0;
        if (key == "sampling_cost_ns")
            result_.sampling_cost_ns = std::clamp<Ns>(to_number<Ns>(value).value_or(0), 0, kNever / 4);
        if (key == "environment") process_.environment.push_back(value);
        if (key == "warning") process_.health.warnings.push_back(value);
        if (key == "damage") result_.damage = value;
    }

    // A suspension shows as a stretch between two pairs with far more ticks than its time accounts for.
    void fit_rate(Clock& clock) const {
        constexpr double kShortestSuspensionNs = 100e6;
        std::vector<std::pair<Pair, Pair>> stretches;  // where each starts, and its lengths
        std::vector<double> rates;
        for (std::size_t i = 1; i < pairs_.size(); ++i) {
            const Pair& from = pairs_[i - 1];
            if (pairs_[i].tick <= from.tick || pairs_[i].monotonic_ns <= from.monotonic_ns) continue;
            const Pair length{pairs_[i].tick - from.tick, pairs_[i].monotonic_ns - from.monotonic_ns};
            stretches.emplace_back(from, length);
            rates.push_back(ratio(length.monotonic_ns, length.tick));
        }
        std::sort(rates.begin(), rates.end());
        const double usual_rate = rates.empty() ? 0 : rates[rates.size() / 2];
        const auto is_suspended = [&](const Pair& length) {
            const auto awake_ns = static_cast<double>(length.monotonic_ns);
            return static_cast<double>(length.tick) * usual_rate > 1.05 * awake_ns + kShortestSuspensionNs;
        };
        Pair awake{pairs_.back().tick - pairs_.front().tick, pairs_.back().monotonic_ns - pairs_.front().monotonic_ns};
        for (const auto& [from, length] : stretches) {
            if (is_suspended(length) && length.tick < awake.tick && length.monotonic_ns < awake.monotonic_ns)
                awake = {awake.tick - length.tick, awake.monotonic_ns - length.monotonic_ns};
        }
        clock.ns_per_tick = ratio(awake.monotonic_ns, awake.tick);
        wire::Tick lost = 0;
        for (const auto& [from, length] : stretches) {
            const double awake_ticks = static_cast<double>(length.monotonic_ns) / clock.ns_per_tick;
            if (is_suspended(length) && awake_ticks < static_cast<double>(length.tick) &&
                from.tick + length.tick / 2 > clock.origin)
                clock.suspensions.emplace_back(from.tick + length.tick / 2,
                                               lost += length.tick - static_cast<wire::Tick>(awake_ticks));
        }
    }

    void calibrate() {
        if (pairs_.size() < 2 || pairs_.back().tick <= pairs_.front().tick ||
            pairs_.back().monotonic_ns <= pairs_.front().monotonic_ns) {
            throw InputError(
                "{}, and without the clock calibration in its first frame no time in it can be read",
                file_.damage().empty() ? process_.file + " is damaged or cut short after byte 16" : file_.damage());
        }
        const Pair& first = pairs_.front();
        Clock& clock = result_.clock;
        fit_rate(clock);
        const Ns first_pair_ns = static_cast<Ns>(std::min<std::uint64_t>(first.monotonic_ns, INT64_MAX / 2));
        process_.origin_ns = clock.origin >= first.tick ? first_pair_ns + clock.span_ns(clock.origin - first.tick)
                                                        : first_pair_ns - clock.span_ns(first.tick - clock.origin);
        if (result_.ending) result_.ending->time_ns = clock.time_ns(end_tick_);
    }

    const FrameFile& file_;
    ProcessBuilder& builder_;
    Process& process_;
    Metadata result_;
    MeasurementMetadata measurements_;
    std::map<wire::Word, std::string> modules_;
    BigVector<std::string> names_{1};
    std::map<wire::Word, NameDescription> code_;  // of the names that have an address
    std::vector<Pair> pairs_;
    wire::Tick end_tick_ = 0;
};

}  // namespace

Metadata read_metadata(const FrameFile& file, ProcessBuilder& builder, const live::Statistics* totals) {
    return MetadataReader(file, builder).read(totals);
}

Process describe_process(const FrameFile& file, const std::string& path) {
    ProcessBuilder builder;
    builder.process().file = path;
    MetadataReader(file, builder).describe();
    return std::move(builder.process());
}

}  // namespace taskscope::native
