#include "present/json/sampled_json.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMostListedLines = 20;

void write_split(JsonWriter& json, const SampledProfile& sampled, const std::optional<CoreUse>& known) {
    const CoreUse use = known.value_or(CoreUse());
    const bool by_whom = known && sampled.has_events();
    json.field_if(known.has_value(), "on_core_ns", use.on_core_ns());
    json.field_if(known.has_value(), "preempted_ns", use.preempted_ns());
    json.field_if(known.has_value(), "blocked_ns", use.blocked_ns());
    json.field_if(by_whom, "preempted_by_program_ns", use.off_core_ns(SampleKind::PreemptedByProgram));
    json.field_if(by_whom, "preempted_by_taskscope_ns", use.off_core_ns(SampleKind::PreemptedByUs));
    json.field_if(by_whom, "preempted_by_others_ns", use.off_core_ns(SampleKind::PreemptedByOthers));
    json.field("user_ns", use.user_ns());
    json.field("system_ns", use.system_ns());
    json.field_if(known.has_value(), "page_faults", use.page_faults());
}

void write_lines(JsonWriter& json, const FunctionTimes& times) {
    std::vector<const decltype(times.lines_ns)::value_type*> lines;
    lines.reserve(times.lines_ns.size());
    for (const auto& line : times.lines_ns) lines.push_back(&line);
    std::stable_sort(lines.begin(), lines.end(), [](auto* a, auto* b) { return a->second > b->second; });
    lines.resize(std::min(lines.size(), kMostListedLines));
    json.objects("lines", lines, [&](const auto* line) {
        json.field("source", line->first.first);
        json.field("self_ns", line->second);
        json.objects("inlined", line->first.second, [&](const auto& call) {
            json.field("name", call.first);
            json.field("called_at", call.second);
        });
    });
}

void write_functions(JsonWriter& json, const SampledProfile& sampled) {
    if (!sampled.has_events()) return json.field("functions", nullptr);
    json.objects("functions", sampled.functions_by(&FunctionTimes::self_ns), [&](const auto* function) {
        const FunctionTimes& times = function->second;
        json.field("name", function->first.name);
        json.field("module", function->first.module);
        json.text_or_null("source", times.source);
        json.field("self_ns", times.self_ns);
        json.field_if(sampled.has_path, "critical_path_ns", times.path_ns);
        json.field_if(sampled.has_callers, "total_ns", times.with_callees_ns);
        json.field_if(sampled.serial.total_ns > 0, "serial_ns", times.serial_ns);
        json.field("page_faults", times.page_faults);
        write_lines(json, times);
    });
}

void write_threads(JsonWriter& json, const SampledProfile& sampled) {
    if (!sampled.has_threads()) return json.field("threads", nullptr);
    json.objects("threads", sampled.threads, [&](const auto& entry) {
        const ThreadUse& thread = entry.second;
        json.field("process", entry.first.first);
        json.field("tid", entry.first.second);
        json.field("name", thread.name);
        json.field("total_ns", thread.use.total_ns);
        write_split(json, sampled, thread.use);
        json.text_or_null("function", thread.hottest_function());
    });
}

}  // namespace

void write_use(JsonWriter& json, const Summary& summary, const BigVector<NamedTimes>& list, const NamedTimes& times) {
    const SampledProfile& sampled = summary.sampled;
    const NamedUse& named = &list == &summary.profile.kernels   ? sampled.kernels
                            : &list == &summary.profile.regions ? sampled.regions
                                                                : sampled.parallel_regions;
    const std::optional<CoreUse> use =
        sampled.has_events() ? named.of(times.name, times.durations.total_ns()) : std::nullopt;
    if (!use) return json.field("executing", nullptr);
    json.key("executing").object([&] { write_split(json, sampled, use); });
}

void write_sampled(JsonWriter& json, const Summary& summary) {
    const SampledProfile& sampled = summary.sampled;
    json.key("sampling").object([&] {
        json.field_if(sampled.has_threads(), "method", sampled.has_events() ? "perf_event" : "proc");
        json.text_or_null("unavailable", sampled.lacking);
    });
    json.key("executing").object([&] {
        const bool known = sampled.splits_executing();
        write_split(json, sampled, known ? std::optional(sampled.executing) : std::nullopt);
        json.field_if(known, "unseen_ns", std::max<Ns>(0, summary.time[Cause::Executing] - sampled.executing.total_ns));
    });
    json.key("waiting").object([&] {
        const bool known = sampled.has_events() && summary.workers > 0;
        json.field_if(known, "spinning_ns", sampled.waiting.on_core_ns());
        json.field_if(known, "preempted_ns", sampled.waiting.preempted_ns());
        json.field_if(known, "sleeping_ns", sampled.waiting.blocked_ns());
    });
    write_threads(json, sampled);
    write_functions(json, sampled);
}

}  // namespace taskscope
