#include "present/export/profile/writers.hpp"

#include <zlib.h>
#include <protozero/pbf_writer.hpp>

#include "base/text.hpp"

namespace taskscope::exporting {
namespace {

// The field numbers of pprof's profile.proto.
namespace profile {
constexpr protozero::pbf_tag_type kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4, kFunction = 5, kString = 6,
                                  kDuration = 10, kDefaultType = 14;
}
namespace value_type {
constexpr protozero::pbf_tag_type kType = 1, kUnit = 2;
}
namespace sample {
constexpr protozero::pbf_tag_type kLocations = 1, kValues = 2, kLabel = 3, kLabelKey = 1, kLabelText = 2;
}
namespace mapping {
constexpr protozero::pbf_tag_type kId = 1, kFile = 5, kHasFunctions = 7, kHasInlineFrames = 10;
}
namespace location {
constexpr protozero::pbf_tag_type kId = 1, kMapping = 2, kLine = 4, kLineFunction = 1, kLineNumber = 2;
}
namespace function {
constexpr protozero::pbf_tag_type kId = 1, kName = 2, kFile = 4, kStartLine = 5;
}

using Values = std::array<std::int64_t, 2>;  // time, page faults

std::map<SiteId, Values> values_by_site(const SampledThread& thread) {
    std::map<SiteId, Values> values;
    for (const Sample& sample : thread.samples) {
        if (sample.site) values[sample.site][sample.kind == SampleKind::Faults ? 1 : 0] += sample.amount;
    }
    return values;
}

void require_functions(const ExportContext& context) {
    if (!context.summary.sampled.has_events())
        throw InputError("the functions of {} are unavailable, because {}", context.open.trace.path,
                         context.summary.sampled.lacking);
}

class PprofWriter {
public:
    PprofWriter() { text(""); }

    std::string write(const Trace& trace) {
        for (const auto& [name, unit] : {std::pair("cpu", "nanoseconds"), std::pair("page_faults", "count")}) {
            const std::array numbers{text(name), text(unit)};
            protozero::pbf_writer type(profile_, profile::kSampleType);
            type.add_int64(value_type::kType, numbers[0]);
            type.add_int64(value_type::kUnit, numbers[1]);
        }
        const std::int64_t cpu = text("cpu");
        profile_.add_int64(profile::kDefaultType, cpu);
        profile_.add_int64(profile::kDuration, trace.wall_ns());
        for (const Process& process : trace.processes) {
            for (const SampledThread& thread : process.samples.threads) add_samples(process, thread);
            for (const CodeSite& site : process.samples.sites) add_location(process.samples, site);
        }
        return std::move(bytes_);
    }

private:
    // These three add to the profile, so no part of it may be open.
    std::int64_t text(const std::string& value) {
        const auto [known, added] = texts_.try_emplace(value, std::ssize(texts_));
        if (added) profile_.add_string(profile::kString, valid_utf8(value));
        return known->second;
    }

    std::uint64_t mapping_of(const std::string& module) {
        const std::int64_t file = text(module);
        const auto [known, added] = mappings_.try_emplace(file, mappings_.size() + 1);
        if (!added) return known->second;
        protozero::pbf_writer entry(profile_, profile::kMapping);
        entry.add_uint64(mapping::kId, known->second);
        entry.add_int64(mapping::kFile, file);
        // Or else pprof would look for the binary.
        for (auto has = mapping::kHasFunctions; has <= mapping::kHasInlineFrames; ++has) entry.add_bool(has, true);
        return known->second;
    }

    std::uint64_t function_of(const SampledFunction& own, const CodeLine& line) {
        const std::array<std::int64_t, 3> key{text(own.name), text(line.file.empty() ? own.file : line.file), own.line};
        const auto [known, added] = functions_.try_emplace(key, functions_.size() + 1);
        if (!added) return known->second;
        protozero::pbf_writer entry(profile_, profile::kFunction);
        entry.add_uint64(function::kId, known->second);
        entry.add_int64(function::kName, key[0]);
        entry.add_int64(function::kFile, key[1]);
        entry.add_int64(function::kStartLine, key[2]);
        return known->second;
    }

    void add_location(const Samples& samples, const CodeSite& site) {
        const std::uint64_t module = mapping_of(samples.functions[site.function()].module);
        std::vector<std::uint64_t> functions;
        functions.reserve(site.lines.size());
        for (const CodeLine& line : site.lines)
            functions.push_back(function_of(samples.functions[line.function], line));
        protozero::pbf_writer entry(profile_, profile::kLocation);
        entry.add_uint64(location::kId, ++locations_);
        entry.add_uint64(location::kMapping, module);
        for (std::size_t i = 0; i < functions.size(); ++i) {
            protozero::pbf_writer line(entry, location::kLine);
            line.add_uint64(location::kLineFunction, functions[i]);
            line.add_int64(location::kLineNumber, site.lines[i].line);
        }
    }

    // Before the locations of its process are added.
    void add_samples(const Process& process, const SampledThread& thread) {
        std::vector labels{std::pair(text("thread"), text(fmt::format("{} {}", thread.system_id, thread.name)))};
        if (process.rank) labels.emplace_back(text("rank"), text(std::to_string(*process.rank)));
        for (const auto& [site, values] : values_by_site(thread)) {
            std::vector<std::uint64_t> stack;
            for (SiteId link = site; link; link = process.samples.sites[link].caller)
                stack.push_back(locations_ + 1 + link.value);
            protozero::pbf_writer entry(profile_, profile::kSample);
            entry.add_packed_uint64(sample::kLocations, stack.begin(), stack.end());
            entry.add_packed_int64(sample::kValues, values.begin(), values.end());
            for (const auto& [key, value] : labels) {
                protozero::pbf_writer label(entry, sample::kLabel);
                label.add_int64(sample::kLabelKey, key);
                label.add_int64(sample::kLabelText, value);
            }
        }
    }

    std::string bytes_;
    protozero::pbf_writer profile_{bytes_};
    std::map<std::string, std::int64_t> texts_;
    std::map<std::int64_t, std::uint64_t> mappings_;
    std::map<std::array<std::int64_t, 3>, std::uint64_t> functions_;
    std::uint64_t locations_ = 0;
};

// The signature goes in the header's comment, where a later export can see it.
void write_gzipped(std::string bytes, Output& output) {
    constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
    std::string comment(kSignature);
    gz_header header{.comment = reinterpret_cast<Bytef*>(comment.data())};
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(bytes.data()), .avail_in = static_cast<uInt>(bytes.size())};
    if (stream.avail_in != bytes.size()) throw InputError("the profile is too large; choose some ranks with --process");
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowWithGzipHeader, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
    deflateSetHeader(&stream, &header);
    for (int status = Z_OK; status == Z_OK;) {
        char piece[16384];
        stream.next_out = reinterpret_cast<Bytef*>(piece);
        stream.avail_out = sizeof piece;
        status = deflate(&stream, Z_FINISH);
        output.write({piece, sizeof piece - stream.avail_out});
    }
}

// The format has no escapes.
std::string folded_stack(const Samples& samples, SiteId site) {
    std::vector<std::string> names;
    for (; site; site = samples.sites[site].caller) {
        for (const CodeLine& line : samples.sites[site].lines) {
            std::string& name = names.emplace_back(printable(samples.functions[line.function].name));
            std::replace(name.begin(), name.end(), ';', ':');
        }
    }
    return fmt::to_string(fmt::join(names.rbegin(), names.rend(), ";"));
}

}  // namespace

void write_pprof(const ExportContext& context, Output& output) {
    require_functions(context);
    write_gzipped(PprofWriter().write(context.open.trace), output);
}

void write_folded_stacks(const ExportContext& context, Output& output) {
    require_functions(context);
    std::map<std::string, Ns> stacks_ns;
    for (const Process& process : context.open.trace.processes) {
        std::map<SiteId, Ns> sites_ns;
        for (const SampledThread& thread : process.samples.threads) {
            for (const auto& [site, values] : values_by_site(thread)) sites_ns[site] += values[0];
        }
        for (const auto& [site, time_ns] : sites_ns) {
            if (time_ns > 0) stacks_ns[folded_stack(process.samples, site)] += time_ns;
        }
    }
    for (const auto& [stack, time_ns] : stacks_ns) output.print("{} {}\n", stack, time_ns / 1000);
}

}  // namespace taskscope::exporting
