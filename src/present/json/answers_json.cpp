// predict, why, diff and gate.
#include "present/json/measured_json.hpp"
#include "present/json/reports.hpp"

namespace taskscope {
namespace {

void write_prediction(JsonWriter& json, const Forecast& forecast, const Prediction* prediction) {
    const Prediction known = prediction != nullptr ? *prediction : Prediction();
    json.field_if(prediction != nullptr, "workers", known.workers);
    json.field("predicted_ns", known.predicted_ns);
    json.field("low_ns", known.low_ns);
    json.field("high_ns", known.high_ns);
    json.field_if(prediction != nullptr, "bound_ns", known.bound_ns);
    json.text_or_null("limited_by", forecast.limit_of(known));
    json.objects("assumptions", known.doubts, [&](const Doubt& doubt) {
        json.field("id", name_of(doubt.assumption));
        json.field("faster_ns", doubt.faster_ns);
        json.field("slower_ns", doubt.slower_ns);
    });
}

void write_fit(JsonWriter& json, const ScalingFit& fit) {
    json.field("runs", fit.runs);
    json.field("same_input", fit.same_input);
    json.field("noise", fit.noise);
    json.field("workers", fit.workers);
    json.field("busy_workers", fit.busy_workers);
    json.field("runtime_shares", fit.runtime_shares);
    json.objects("kernels", fit.slowdowns, [&](const auto& kernel) {
        json.text_or_null("name", kernel.first);
        json.field("slowdowns", kernel.second);
    });
}

void write_side(JsonWriter& json, std::string_view name, const Summary& summary) {
    json.key(name).object([&] {
        json.field("trace", summary.trace.path);
        json.field("wall_ns", summary.trace.wall_ns());
        json.field("workers", summary.workers);
        json.field("tasks", summary.profile.tasks);
        json.field("edges", summary.edges);
    });
}

void write_row(JsonWriter& json, const DiffRow& row) {
    json.field("name", row.name);
    json.field_if(row.a_known, "a_ns", row.a_ns);
    json.field_if(row.b_known, "b_ns", row.b_ns);
    json.field_if(row.a_known && row.b_known, "change_ns", row.change_ns());
}

}  // namespace

void write_fields(JsonWriter& json, const Forecast& forecast) {
    json.field("schema", kJsonSchema);
    json.field("observed_ns", forecast.observed_ns);
    json.field("observed_workers", forecast.observed_workers);
    write_prediction(json, forecast, forecast.predictions.empty() ? nullptr : &forecast.predictions.back());
    json.field("replay_error", forecast.replay_error);
    json.field_if(forecast.ranks > 0, "ranks", forecast.ranks);
    json.field("balance", forecast.balance);
    json.field("instant_network", forecast.instant_network);
    json.objects("speedups", forecast.speedups, [&](const auto& speedup) {
        json.field("kernel", speedup.first);
        json.field("factor", speedup.second);
    });
    json.objects("scaling", forecast.predictions,
                 [&](const Prediction& prediction) { write_prediction(json, forecast, &prediction); });
    forecast.fit ? json.key("fit").object([&] { write_fit(json, forecast.fit.value()); }) : json.field("fit", nullptr);
    json.text_or_null("unavailable", forecast.unavailable);
    json.field("notes", forecast.notes);
}

void write_fields(JsonWriter& json, const Process& process, const TaskIndex& index, const Explanation& explanation,
                  Ns slack_ns) {
    const TaskId task = explanation.task;
    const auto write_reference = [&](TaskId other) {
        json.field_if(other && index.number_of(other) != 0, "task", other ? index.number_of(other) : 0);
        json.field_if(static_cast<bool>(other), "name", other ? index.name_of(other) : "");
    };
    json.field("schema", kJsonSchema);
    write_reference(task);
    json.field("kernel", process.kernel_of(task).name);
    json.text_or_null("source", process.kernel_of(task).source);
    json.text_or_null("site", process.kernel_of(task).site);
    json.field("worker", explanation.worker);
    json.field_if(process.unobserved.submissions.empty(), "submit_ns", process.tasks.submit_ns[task]);
    json.field_if(explanation.ready_ns != kUnobserved, "ready_ns", explanation.ready_ns);
    json.field("begin_ns", process.begin_ns(task));
    json.field("end_ns", process.end_ns(task));
    json.field("own_ns", process.own_ns(task));
    json.field("slack_ns", slack_ns);
    json.field("priority", process.tasks.priority[task]);
    json.field("iteration", process.tasks.iteration[task]);
    json.field("sequence", process.tasks.sequence[task]);
    json.field("flops", process.tasks.flops[task]);
    write_task_detail(json, process, task);
    write_volume(json, explanation.volume);
    const TaskId parent = process.tasks.parent[task];
    json.field_if(parent && index.number_of(parent) != 0, "parent", parent ? index.number_of(parent) : 0);
    json.field("verdict", explanation.verdict);
    json.objects("waits", explanation.delays, [&](const Delay& delay) {
        json.field("for", name_of(delay.kind));
        json.field("begin_ns", delay.interval.begin_ns);
        json.field("duration_ns", delay.interval.duration_ns());
        json.field("text", delay.text);
        write_reference(delay.culprit);
    });
    json.objects("predecessors", explanation.predecessors, [&](TaskId predecessor) {
        write_reference(predecessor);
        json.field("end_ns", process.end_ns(predecessor));
    });
    json.objects("messages", explanation.messages, [&](const IncomingMessage& message) {
        json.field_if(message.rank != kNoRank, "rank", message.rank);
        json.field("tag", message.tag);
        json.field("bytes", message.bytes);
        json.field("arrived_ns", message.arrived_ns);
        json.field("transfer_ns", message.transfer_ns);
        json.objects("producers", message.producers, [&](const IncomingMessage::Producer& producer) {
            json.field("task", producer.number);
            json.field("name", producer.name);
        });
    });
}

void write_fields(JsonWriter& json, const Diff& diff) {
    json.field("schema", kJsonSchema);
    write_side(json, "a", diff.a);
    write_side(json, "b", diff.b);
    json.field("change_ns", diff.b.trace.wall_ns() - diff.a.trace.wall_ns());
    json.objects("changed_settings", diff.changed_settings, [&](const ChangedSetting& setting) {
        json.field("name", setting.name);
        json.field("a", setting.a);
        json.field("b", setting.b);
    });
    json.objects("causes", diff.causes, [&](const DiffRow& row) { write_row(json, row); });
    json.objects("kernels", diff.kernels, [&](const DiffRow& row) {
        write_row(json, row);
        json.field("id", row.id);
        json.field("a_count", row.a_calls);
        json.field("b_count", row.b_calls);
        json.field_if(row.a_calls > 0, "a_mean_ns", row.a_mean_ns);
        json.field_if(row.b_calls > 0, "b_mean_ns", row.b_mean_ns);
    });
    json.field("graph_differences", diff.graph_differences);
    json.field("warnings", diff.warnings);
}

void write_fields(JsonWriter& json, const GateResult& result) {
    json.field("schema", kJsonSchema);
    json.field("verdict", name_of(result.verdict));
    json.field("change", result.change);
    json.field("lower", result.lower);
    json.field("upper", result.upper);
    json.field("tolerance", result.settings.tolerance);
    json.field("paired", result.settings.paired);
    json.field("a_ns", result.a_ns);
    json.field("b_ns", result.b_ns);
    json.field("runs_needed", result.runs_needed);
    json.field("unmatched_kernels", result.unmatched_kernels);
    json.objects("slower_kernels", result.slower_kernels, [&](const KernelRegression& kernel) {
        json.field("name", kernel.name);
        json.field("change", kernel.change);
    });
}

}  // namespace taskscope
