#include "present/text/devices_text.hpp"

#include <map>

#include "base/text.hpp"

namespace taskscope {

void write_devices(Page& page, const Summary& summary, bool everything) {
    constexpr std::size_t kShownDevices = 8;
    constexpr std::size_t kShownNames = 4;
    Table devices{"lrrrrrrr", {"device", "streams", "kernels", "copies", "copied", "memsets", "busy", "share"}};
    std::map<std::string, Ns> host_ns;
    Ns all_ns = 0;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        for (const DeviceTotals& own : summary.processes[i].devices.devices) {
            for (const auto& [name, time_ns] : own.host_ns) host_ns[name] += time_ns;
            all_ns += own.time.sum();
            if (!everything && devices.rows.size() == kShownDevices) continue;
            devices.rows.push_back(
                {fmt::format("{}GPU {}", summary.processes.size() > 1 ? fmt::format("{}: ", i) : "", own.device),
                 format_count(own.streams), format_count(own.kernels), format_count(own.copies),
                 format_bytes(own.copied_bytes), format_count(own.memsets), format_duration(own.busy_ns),
                 format_percent(ratio(own.busy_ns, own.time.sum()))});
        }
    }
    if (devices.rows.empty()) return;
    page.blank();
    page.table(std::move(devices));
    std::vector<std::pair<std::string, Ns>> ranked(host_ns.begin(), host_ns.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    Table host{"lrr", {"with nothing launched, the host was in", "idle", "share"}};
    for (const auto& [name, time_ns] : ranked) {
        if (!everything && (host.rows.size() == kShownNames || ratio(time_ns, all_ns) < 0.01)) break;
        host.rows.push_back({name.empty() ? "(code outside regions)" : name, format_duration(time_ns),
                             format_percent(ratio(time_ns, all_ns))});
    }
    if (host.rows.empty()) return;
    page.blank();
    page.table(std::move(host));
}

}  // namespace taskscope
