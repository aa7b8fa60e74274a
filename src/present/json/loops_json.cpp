#include "present/json/loops_json.hpp"

#include "present/json/reports.hpp"

namespace taskscope {

void write_loops(JsonWriter& json, const std::vector<LoopTotals>& loops) {
    json.objects("loops", loops, [&](const LoopTotals& loop) {
        json.field("name", loop.name);
        json.text_or_null("source", loop.source);
        json.field("region", loop.region);
        json.text_or_null("caller", loop.caller);
        json.field("count", loop.count);
        json.field_if(loop.is_weighed, "threads", loop.threads);
        json.text_or_null("schedule", std::string(name_of(loop.schedule)));
        json.field_if(loop.chunk > 0, "chunk", loop.chunk);
        json.field("iterations", loop.iterations);
        json.field("work_ns", loop.work_ns);
        json.field_if(loop.is_weighed, "imbalance_ns", loop.imbalance_ns);
        json.field_if(loop.is_weighed, "runtime_ns", loop.runtime_ns);
    });
}

void write_fields(JsonWriter& json, const LoopExplanation& explanation) {
    json.field("schema", kJsonSchema);
    json.field("name", explanation.name);
    json.field("verdict", explanation.verdict);
    json.field_if(explanation.all.is_weighed, "length_ns", explanation.all.length_ns());
    write_loops(json, explanation.loops);
    json.objects("workers", explanation.by_worker_ns, [&](const auto& worker) {
        json.field("name", worker.first);
        json.field("work_ns", worker.second);
    });
}

}  // namespace taskscope
