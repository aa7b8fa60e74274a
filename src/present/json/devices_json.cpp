#include "present/json/devices_json.hpp"

namespace taskscope {
namespace {

void write_device(JsonWriter& json, std::size_t process, const DeviceTotals& own) {
    json.field("process", process);
    json.field("device", own.device);
    json.field("streams", own.streams);
    json.field("kernels", own.kernels);
    json.field("copies", own.copies);
    json.field("memsets", own.memsets);
    json.field("copied_bytes", own.copied_bytes);
    json.field("busy_ns", own.busy_ns);
    json.key("time").object([&] {
        for (const Cause cause : kCauses) json.field(std::string(name_of(cause)) + "_ns", own.time[cause]);
    });
    json.objects("host", own.host_ns, [&](const auto& entry) {
        json.text_or_null("name", entry.first);
        json.field("idle_ns", entry.second);
    });
}

}  // namespace

void write_devices(JsonWriter& json, const Summary& summary) {
    std::vector<std::pair<std::size_t, const DeviceTotals*>> devices;
    StreamWaits waits;
    std::uint64_t inferred_edges = 0;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const DeviceProfile& own = summary.processes[i].devices;
        for (const DeviceTotals& device : own.devices) devices.emplace_back(i, &device);
        waits = {waits.count + own.stream_waits.count, waits.understood + own.stream_waits.understood,
                 waits.joining + own.stream_waits.joining};
        inferred_edges += own.inferred_edges;
    }
    if (devices.empty()) return json.field("gpu", nullptr);
    json.key("gpu").object([&] {
        json.objects("devices", devices, [&](const auto& entry) { write_device(json, entry.first, *entry.second); });
        json.field("stream_waits", waits.count);
        json.field("understood_stream_waits", waits.understood);
        json.field("joining_stream_waits", waits.joining);
        json.field("inferred_edges", inferred_edges);
    });
}

}  // namespace taskscope
