#include "present/modules/report.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace taskscope::modules {
namespace {

bool is_count(double value) { return value >= 0 && value < 9e15 && value == std::trunc(value); }

std::string readable(const Report::Statistic& statistic) {
    const double value = statistic.value;
    if (!std::isfinite(value)) return "unknown";
    if (statistic.unit == "ns" && std::abs(value) < 9e18) return format_duration(std::llround(value));
    if (statistic.unit == "bytes" && is_count(value)) return format_bytes(static_cast<std::uint64_t>(value));
    const std::string number =
        is_count(value) ? format_count(static_cast<std::uint64_t>(value)) : fmt::format("{:.4g}", value);
    return statistic.unit.empty() ? number : number + " " + statistic.unit;
}

}  // namespace

void write_fields(JsonWriter& json, const std::vector<Report>& reports) {
    json.objects("modules", reports, [&](const Report& report) {
        json.field("name", report.name);
        json.field("description", report.description);
        json.objects("statistics", report.statistics, [&](const Report::Statistic& statistic) {
            json.field("name", statistic.name);
            if (is_count(statistic.value)) {
                json.field("value", static_cast<std::uint64_t>(statistic.value));
            } else {
                json.field("value", statistic.value);
            }
            json.text_or_null("unit", statistic.unit);
        });
        json.field("texts", report.texts);
    });
}

void write_text(Page& page, const std::vector<Report>& reports) {
    for (const Report& report : reports) {
        if (report.statistics.empty() && report.texts.empty()) continue;
        page.blank();
        page.line("module " + report.name, Style::Bold);
        Table table{"lr"};
        for (const Report::Statistic& statistic : report.statistics)
            table.rows.push_back({statistic.name, readable(statistic)});
        if (!table.rows.empty()) page.table(std::move(table));
        for (const std::string& text : report.texts) page.paragraph("", text);
    }
}

}  // namespace taskscope::modules
