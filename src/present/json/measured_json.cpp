#include "present/json/measured_json.hpp"

#include "inproc/kernels/plasma_kernel.hpp"

namespace taskscope {
namespace {

void write_amount(JsonWriter& json, std::string_view name, std::optional<double> amount) {
    amount&&* amount < 9e18 ? json.field(name, static_cast<std::int64_t>(*amount)) : json.field(name, amount);
}

void write_rates(JsonWriter& json, std::optional<double> flops, std::optional<double> bytes, Ns time_ns) {
    write_amount(json, "bytes", bytes);
    json.field_if(flops && time_ns > 0, "gflops", ratio(flops.value_or(0), time_ns));
    json.field_if(bytes && time_ns > 0, "gbytes_per_s", ratio(bytes.value_or(0), time_ns));
}

void write_rated(JsonWriter& json, const Rated& rated) {
    const Durations& durations = rated.durations;
    json.field("count", durations.count());
    json.field("total_ns", durations.total_ns());
    json.field("mean_ns", durations.mean_ns());
    write_spread(json, durations, true);
    write_amount(json, "flops", rated.flops);
    write_rates(json, rated.flops, rated.bytes, durations.total_ns());
}

void write_events(JsonWriter& json, const EventSums& events, Ns time_ns) {
    json.objects("events", events, [&](const auto& entry) {
        json.field("name", entry.first);
        json.field("count", entry.second);
        json.field_if(entry.second && time_ns > 0, "per_s", 1e9 * ratio(entry.second.value_or(0), time_ns));
    });
    json.objects("ratios", ratios_of(events), [&](const DerivedRate& rate) {
        json.field("name", rate.name);
        json.field("value", rate.value);
    });
}

const NamedDetail& write_detail(JsonWriter& json, const std::map<std::string, NamedDetail>& details,
                                const NamedTimes& times) {
    static const NamedDetail none;
    const auto found = details.find(times.name);
    const NamedDetail& detail = found != details.end() ? found->second : none;
    const PlasmaKernel* known = find_plasma_kernel(times.name);
    json.field_if(known != nullptr, "class", known != nullptr ? known->kernel_class : "");
    write_rates(json, times.flops, detail.bytes, times.durations.total_ns());
    json.objects("sizes", detail.sizes, [&](const auto& entry) {
        json.field("size", entry.first);
        write_rated(json, entry.second);
    });
    return detail;
}

void write_sums(JsonWriter& json, const MonitorSums& sums) {
    json.field("count", sums.runs);
    json.field("total_ns", sums.time_ns);
    json.field("cycles", sums.cycles);
    write_events(json, sums.events, sums.time_ns);
}

}  // namespace

void write_spread(JsonWriter& json, const Durations& durations, bool timed) {
    const bool known = timed && durations.folded_count() == 0;
    json.field_if(known, "min_ns", durations.min_ns());
    json.field_if(known, "max_ns", durations.max_ns());
    json.field_if(known, "p50_ns", durations.quantile_ns(0.5));
    json.field_if(known, "p99_ns", durations.quantile_ns(0.99));
    json.field("folded", durations.folded_count());
}

void write_volume(JsonWriter& json, const DataVolume& volume) {
    json.field("bytes_read", volume.read_bytes);
    json.field("bytes_written", volume.written_bytes);
    json.field("bytes_moved", volume.moved_bytes);
}

void write_kernel_detail(JsonWriter& json, const Profile& profile, const NamedTimes& kernel) {
    const NamedDetail& detail = write_detail(json, profile.measured.kernels, kernel);
    json.field("library_ns", detail.library_ns);
    write_volume(json, detail.volume.value_or(DataVolume()));
    write_events(json, detail.events, kernel.durations.total_ns());
}

void write_region_detail(JsonWriter& json, const Profile& profile, const NamedTimes& region) {
    write_detail(json, profile.measured.regions, region);
}

void write_monitors(JsonWriter& json, const Profile& profile) {
    json.objects("monitors", profile.measured.monitors, [&](const auto& monitor) {
        json.field("name", monitor.first);
        write_sums(json, monitor.second.all);
        json.objects("threads", monitor.second.by_thread, [&](const auto& thread) {
            json.field("pid", thread.first.first);
            json.field("tid", thread.first.second);
            write_sums(json, thread.second);
        });
    });
}

void write_fields(JsonWriter& json, const Grouping& grouping) {
    json.field("by", grouping.field);
    json.objects("groups", grouping.groups, [&](const Group& group) {
        json.field("kernel", group.kernel);
        std::visit(
            [&]<typename T>(const T& value) {
                if constexpr (std::is_same_v<T, std::monostate>) {
                    json.field("value", nullptr);
                } else {
                    json.field("value", value);
                }
            },
            group.value);
        write_rated(json, group.rated);
    });
}

void write_task_detail(JsonWriter& json, const Process& process, TaskId task) {
    const Measurements& measurements = process.measurements;
    const auto size = measurements.size[task];
    const TaskClass* task_class = process.fields.class_of(task);
    json.field("bytes", measurements.bytes[task]);
    json.text_or_null("size", size ? measurements.sizes[static_cast<std::size_t>(*size)] : "");
    json.text_or_null("class", task_class != nullptr ? task_class->name : "");
    json.key("fields").object([&] {
        for (std::size_t i = 0; task_class != nullptr && i < task_class->fields.size(); ++i)
            std::visit([&](const auto& value) { json.field(task_class->fields[i].name, value); },
                       process.fields.value(task, i));
    });
    json.key("events").object([&] {
        for (std::size_t event = 0; event < measurements.task_counts.size(); ++event) {
            const auto& counts = measurements.task_counts[event];
            if (!counts.empty()) json.field_if(counts[task] >= 0, measurements.events[event], counts[task]);
        }
    });
}

}  // namespace taskscope
