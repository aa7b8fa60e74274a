#include "present/text/check_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace taskscope {
namespace {

void write_source(Page& page, const Trace& trace) {
    const Source& source = trace.source;
    std::string heading =
        fmt::format("{}: {}", trace.path, source.format.empty() ? "a taskscope trace" : source.format);
    if (!source.producer.empty()) heading += " from " + source.producer;
    if (!source.time_unit.empty()) heading += ", read in " + source.time_unit;
    page.paragraph("", heading, Style::Bold);
    std::vector<std::string> contents{fmt::format("processes {}", format_count(trace.processes.size()))};
    for (const auto& [what, count] : source.contents)
        contents.push_back(fmt::format("{} {}", what, format_count(count)));
    page.paragraph("", fmt::format("{}", fmt::join(contents, ", ")), Style::Faint);
}

void write_anomalies(Page& page, const Check& check) {
    std::size_t width = 0;
    for (const Anomaly& anomaly : check.anomalies) width = std::max(width, format_count(anomaly.count).size());
    for (const Anomaly& anomaly : check.anomalies) {
        const bool odd = anomaly.kind != AnomalyKind::Ignored;
        std::string kind(name_of(anomaly.kind));
        std::replace(kind.begin(), kind.end(), '_', ' ');
        const std::string lead = fmt::format("{:<16}  {:>{}}  ", kind, format_count(anomaly.count), width);
        page.paragraph(lead, anomaly.what, odd ? Style::Warning : Style::Plain);
        page.paragraph(std::string(lead.size(), ' '), (anomaly.count > 1 ? "first: " : "") + anomaly.place,
                       Style::Faint);
    }
}

}  // namespace

void write_text(Page& page, const Check& check) {
    write_source(page, check.trace);
    page.blank();
    write_anomalies(page, check);
    page.blank();
    for (const auto& [what, because] : check.unobserved)
        page.paragraph("", fmt::format("The {} are unavailable, because {}.", what, because));
    for (const std::string& warning : check.trace.source.warnings) page.paragraph("warning: ", warning, Style::Warning);
    page.blank();
    const bool sound = check.oddity_count() == 0;
    if (sound && check.unread_count() > 0) {
        return page.line(fmt::format("No oddity, but {} not understood.", count_of(check.unread_count(), "record")),
                         Style::Bold);
    }
    page.line(sound ? "Nothing is lost or odd." : check.count_in_words() + " in all.",
              sound ? Style::Good : Style::Bold);
}

}  // namespace taskscope
