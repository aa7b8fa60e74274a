#include "present/views/source_lines.hpp"

#include <set>

#include "base/number.hpp"

namespace taskscope::views {
namespace {

constexpr std::size_t kMostOfAKind = 30;
constexpr std::size_t kLinesBefore = 3;
constexpr std::size_t kLinesAfter = 80;
constexpr std::size_t kLongestLine = 400;

// A line has the time of all that it calls or inlines. Samples know only the last part of a file's path.
std::map<std::uint32_t, Ns> time_by_line_ns(const Trace& trace, const std::string& file) {
    const std::string name = file.substr(file.rfind('/') + 1);
    std::map<std::uint32_t, Ns> by_line_ns;
    for (const Process& process : trace.processes) {
        const Samples& samples = process.samples;
        Column<SiteId, Ns> by_site_ns(samples.sites.size(), 0);
        for (const SampledThread& thread : samples.threads) {
            for (const Sample& sample : thread.samples) {
                if (sample.kind == SampleKind::User && sample.site) by_site_ns[sample.site] += sample.amount;
            }
        }
        for (const SiteId innermost : by_site_ns.ids()) {
            std::set<std::uint32_t> lines;
            for (SiteId site = innermost; site && by_site_ns[innermost] > 0; site = samples.sites[site].caller) {
                for (const CodeLine& line : samples.sites[site].lines) {
                    if (line.file == name) lines.insert(line.line);
                }
            }
            for (const std::uint32_t line : lines) by_line_ns[line] += by_site_ns[innermost];
        }
    }
    return by_line_ns;
}

}  // namespace

std::vector<Place> places_of(const TraceView& view) {
    std::vector<Place> places;
    std::map<std::string_view, std::size_t> counts;
    const auto add = [&](std::string_view kind, const std::string& name, const std::string& source, Ns time_ns) {
        if (source.find(':') != std::string::npos && counts[kind]++ < kMostOfAKind)
            places.push_back({kind, name, source, time_ns});
    };
    const Summary& summary = view.summary;
    for (const Finding& finding : summary.findings ? std::span(summary.findings->ranked) : std::span<const Finding>())
        add("finding", finding.flaw.title, finding.flaw.source, finding.flaw.observed_ns);
    for (const NamedTimes& kernel : summary.profile.kernels)
        add("kernel", kernel.name, kernel.source, kernel.durations.total_ns());
    for (const LoopTotals& loop : summary.profile.loops) add("loop", loop.name, loop.source, loop.work_ns);
    for (const auto* lock : ranked(summary.profile.locks))
        add("lock", lock->first, lock->second.source, lock->second.wait_ns);
    for (const auto* function : summary.sampled.functions_by(&FunctionTimes::self_ns))
        add("function", function->first.name, function->second.source, function->second.self_ns);
    return places;
}

void write_places(JsonWriter& json, const std::vector<Place>& places) {
    json.objects("places", places, [&](const Place& place) {
        json.field("kind", place.kind);
        json.field("name", place.name);
        json.field("source", place.source);
        json.field("time_ns", place.time_ns);
    });
}

SourceLines::TimedFile& SourceLines::file_named(const std::string& name) {
    if (const auto found = read_.find(name); found != read_.end()) return found->second;
    TimedFile& file = read_.emplace(name, TimedFile{files_.read(name)}).first->second;
    if (file.text) file.by_line_ns = time_by_line_ns(view_.trace, name);
    return file;
}

std::optional<std::string> SourceLines::write(JsonWriter& json, const Place& place) {
    const std::size_t colon = place.source.rfind(':');
    const auto line = parse_number<std::uint32_t>(std::string_view(place.source).substr(colon + 1)).value_or(0);
    TimedFile& timed = file_named(place.source.substr(0, colon));
    const Available<SourceFiles::File>& file = timed.text;
    if (!file || line == 0 || line > file->lines.size()) {
        json.field("unavailable",
                   file ? fmt::format("{} has no line {}, so it is not the file that was built", file->path, line)
                        : file.because());
        return std::nullopt;
    }
    json.field("unavailable", nullptr);
    std::vector<std::uint32_t> numbers;
    for (std::size_t number = line - std::min<std::size_t>(line - 1, kLinesBefore);
         number <= std::min(file->lines.size(), line + kLinesAfter); ++number)
        numbers.push_back(static_cast<std::uint32_t>(number));
    json.field("path", file->path);
    json.field("line", line);
    json.field_if(!view_.summary.sampled.has_events(), "untimed", view_.summary.sampled.lacking);
    json.objects("lines", numbers, [&](std::uint32_t number) {
        json.field("number", number);
        json.field("text", file->lines[number - 1].substr(0, kLongestLine));
        json.field("time_ns", timed.by_line_ns[number]);
    });
    return file->path;
}

}  // namespace taskscope::views
