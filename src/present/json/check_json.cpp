#include "present/json/check_json.hpp"

#include "present/json/reports.hpp"

namespace taskscope {

void write_fields(JsonWriter& json, const Check& check) {
    const Source& source = check.trace.source;
    json.field("schema", kJsonSchema);
    json.field("format", source.format.empty() ? "taskscope" : source.format);
    json.text_or_null("producer", source.producer);
    json.text_or_null("time_unit", source.time_unit);
    json.field("complete", check.trace.complete());
    json.key("contents").object([&] {
        for (const auto& [what, count] : source.contents) json.field(what, count);
    });
    json.field("oddities", check.oddity_count());
    json.objects("anomalies", check.anomalies, [&](const Anomaly& anomaly) {
        json.field("kind", name_of(anomaly.kind));
        json.field("count", anomaly.count);
        json.field("what", anomaly.what);
        json.field("place", anomaly.place);
    });
    json.key("unobserved").object([&] {
        for (const auto& [what, because] : check.unobserved) json.field(what, because);
    });
    json.field("warnings", source.warnings);
}

}  // namespace taskscope
