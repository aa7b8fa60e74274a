#include "trace/import/native/measurement_metadata.hpp"

#include <fmt/core.h>
#include <taskscope/payload.h>

namespace taskscope::native {
namespace {

using wire::RecordType;

constexpr wire::Word kMaxEvents = 256;

PayloadLayout declare_class(wire::FieldReader fields, const Metadata& metadata, TaskFields& all) {
    TaskClass task_class{metadata.text(fields.word())};
    PayloadLayout layout;
    while (!fields.rest().empty() && layout.places.size() < TASKSCOPE_MAX_FIELDS) {
        std::string name = metadata.text(fields.word());
        const wire::Word type = fields.word();
        const PayloadLayout::Place place{fields.word(), fields.word()};
        if (type > TASKSCOPE_FIELD_TEXT) continue;
        task_class.fields.push_back({std::move(name), static_cast<FieldType>(type)});
        layout.places.push_back(place);
    }
    layout.task_class = all.add_class(std::move(task_class));
    return layout;
}

void add_totals(const live::Statistics& statistics, const Metadata& metadata, ProcessBuilder& builder) {
    Totals totals{.transfer_count = statistics.transfer_count, .transfer_bytes = statistics.transfer_bytes};
    for (const auto& [key, named] : statistics.names) {
        constexpr std::array kLists{&Totals::kernels, &Totals::parallel_regions, &Totals::regions};
        if (named.durations.count() > 0)
            (totals.*kLists[static_cast<std::size_t>(key.first)])
                .push_back({metadata.label(key.second), named.durations, named.known_flops(), named.bytes});
    }
    for (const auto& [stream, worker] : statistics.workers) {
        const Interval lifetime{metadata.clock.time_ns(worker.begin_tick),
                                metadata.clock.time_ns(std::max(worker.begin_tick, worker.end_tick))};
        ThreadBuilder& thread = builder.add_thread().at(lifetime.begin_ns);
        thread.begin_thread(worker.system_id, false);
        const std::string name = metadata.text(worker.name);
        thread.begin_worker({worker.id, name.empty() ? fmt::format("thread {}", worker.id) : name,
                             worker.kind != 0 ? metadata.text(worker.kind) : "cpu", worker.memory_node, true});
        thread.begin_state(StateKind::Unknown);
        thread.at(lifetime.end_ns).end_thread();
        const Ns executing_ns = std::min(worker.executing_ns, lifetime.duration_ns());
        totals.workers.push_back({ThreadId(totals.workers.size()), worker.tasks, executing_ns,
                                  std::min(worker.sleeping_ns, lifetime.duration_ns() - executing_ns)});
    }
    builder.process().measurements.totals = std::move(totals);
}

}  // namespace

void MeasurementMetadata::note(const wire::Record& record) {
    switch (record.type) {
        case RecordType::TaskClass:
            classes_[record.argument].assign(record.payload.begin(), record.payload.end());
            break;
        case RecordType::EventName:
            if (record.argument < kMaxEvents) event_names_[record.argument] = record.payload[0];
            break;
        case RecordType::Selective: selective_ = true; break;
        case RecordType::FilteredOut: filtered_out_.push_back(record.argument); break;
        case RecordType::Capped: capped_at_ = record.wide(0); break;
        case RecordType::TransferTotals: statistics_.emplace(); [[fallthrough]];
        default:
            if (statistics_) statistics_->decode(record);
    }
}

void MeasurementMetadata::finish(Metadata& metadata, ProcessBuilder& builder, const live::Statistics* totals) const {
    Process& process = builder.process();
    Measurements& measurements = process.measurements;
    for (const auto& [id, words] : classes_)
        metadata.layouts[id] = declare_class(wire::FieldReader(words), metadata, process.fields);
    for (const auto& [event, name] : event_names_) {
        measurements.events.resize(event + 1);
        measurements.events[event] = metadata.text(name);
    }
    metadata.event_count = measurements.events.size();
    metadata.selective = selective_ || capped_at_ || !filtered_out_.empty();
    for (const wire::Word name : filtered_out_) measurements.filtered_out.push_back(metadata.label(name));
    if (capped_at_) measurements.capped_ns = metadata.clock.time_ns(*capped_at_);
    if (totals == nullptr && statistics_) totals = &*statistics_;
    if (totals != nullptr) add_totals(*totals, metadata, builder);
}

}  // namespace taskscope::native
