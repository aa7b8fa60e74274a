#include "model/library_calls.hpp"

#include <fmt/core.h>

namespace taskscope {
namespace {

struct Credit {
    double flops = 0;
    double bytes = 0;
    Ns longest_ns = -1;
    const CallShape* longest = nullptr;
};

std::int64_t whole(double figure) { return static_cast<std::int64_t>(std::min(figure, 9e18)); }

bool has_own_kernel(const TaskTable& tasks, TaskId task) {
    return task && (tasks.kind[task] == TaskKind::Explicit || tasks.kind[task] == TaskKind::Member);
}

}  // namespace

void credit_calls_to_tasks(Process& process) {
    TaskTable& tasks = process.tasks;
    Column<TaskId, Credit> credits;
    Column<LabelId, std::uint8_t> calls_libraries(process.labels.size(), 0);
    for (const Thread& thread : process.threads) {
        for_each_outermost_call(thread, [&](const LibraryCall& call, const CallShape& shape) {
            if (!has_own_kernel(tasks, call.task)) return;
            if (credits.empty()) credits.resize(tasks.size());
            calls_libraries[tasks.kernel[call.task]] = 1;
            Credit& credit = credits[call.task];
            credit.flops += static_cast<double>(shape.flops);
            credit.bytes += static_cast<double>(shape.bytes);
            if (call.interval.duration_ns() <= credit.longest_ns) return;
            credit.longest_ns = call.interval.duration_ns();
            credit.longest = &shape;
        });
    }
    Measurements& measurements = process.measurements;
    std::map<std::array<std::uint32_t, 3>, std::int64_t> size_numbers;
    for (const TaskId task : credits.ids()) {
        if (!has_own_kernel(tasks, task) || calls_libraries[tasks.kernel[task]] == 0) continue;
        const Credit& credit = credits[task];
        if (!tasks.flops[task]) tasks.flops.set(task, whole(credit.flops), tasks.size());
        measurements.bytes.set(task, whole(credit.bytes), tasks.size());
        if (credit.longest == nullptr) continue;
        const auto [size, added] = size_numbers.try_emplace(credit.longest->sizes, measurements.sizes.size());
        if (added) measurements.sizes.push_back(credit.longest->size_text());
        measurements.size.set(task, size->second, tasks.size());
    }
}

void name_inline_tasks(Process& process) {
    std::map<LabelId, std::map<LabelId, Ns>> time_in_calls;
    for (const Thread& thread : process.threads) {
        for (const LibraryCall& call : thread.calls) {
            if (!call.task || process.tasks.kind[call.task] != TaskKind::Explicit) continue;
            if (process.kernel_of(call.task).name.starts_with("plasma_"))
                time_in_calls[process.tasks.kernel[call.task]][call.name] += call.interval.duration_ns();
        }
    }
    for (const auto& [kernel, calls] : time_in_calls) {
        std::string& name = process.labels[kernel].name;
        const std::size_t place = name.find(" (");
        if (place == std::string::npos) continue;
        const auto longest = std::max_element(calls.begin(), calls.end(),
                                              [](const auto& a, const auto& b) { return a.second < b.second; });
        const std::string& call = process.labels[longest->first].name;
        name =
            fmt::format("{} ({}, {}", call.substr(call.rfind('_') + 1), name.substr(0, place), name.substr(place + 2));
    }
}

}  // namespace taskscope
