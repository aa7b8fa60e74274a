#include "engine/query/grouping.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace taskscope {
namespace {

std::map<std::string, const TaskAttribute*> attributes_of(const Process& process) {
    std::map<std::string, const TaskAttribute*> all{{"size", &process.measurements.size},
                                                    {"iteration", &process.tasks.iteration},
                                                    {"sequence", &process.tasks.sequence},
                                                    {"priority", &process.tasks.priority}};
    std::erase_if(all, [](const auto& entry) { return !entry.second->used(); });
    return all;
}

void check_known(const Trace& trace, const std::string& field) {
    std::vector<std::string> names;
    for (const Process& process : trace.processes) {
        for (std::string& name : process.fields.names()) names.push_back(std::move(name));
        for (const auto& [name, attribute] : attributes_of(process)) names.push_back(name);
    }
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (names.empty()) throw InputError("there is no field '{}': the tasks of {} have no fields", field, trace.path);
    if (!std::binary_search(names.begin(), names.end(), field))
        throw InputError("there is no field '{}'; near matches: {}", field,
                         fmt::join(near_matches(field, names), ", "));
}

Group::Value value_of(const Process& process, TaskId task, const std::string& field, const TaskAttribute* attribute) {
    if (const std::optional<FieldValue> value = process.fields.find(task, field)) {
        return std::visit(
            []<typename T>(const T& held) -> Group::Value {
                if constexpr (std::is_same_v<T, std::string_view>) {
                    return std::string(held);
                } else if constexpr (std::is_same_v<T, double>) {
                    // NaN has no place in an order.
                    return std::isnan(held) ? Group::Value("nan") : Group::Value(held);
                } else {
                    return held;
                }
            },
            *value);
    }
    const std::optional<std::int64_t> number = attribute != nullptr ? (*attribute)[task] : std::nullopt;
    if (!number) return {};
    if (attribute == &process.measurements.size) return process.measurements.sizes[static_cast<std::size_t>(*number)];
    return *number;
}

}  // namespace

Grouping group_tasks(const Trace& trace, const std::string& field) {
    check_known(trace, field);
    std::map<std::pair<std::string_view, Group::Value>, Rated> groups;
    for (const Process& process : trace.processes) {
        const TaskAttribute* attribute = attributes_of(process)[field];
        for (const TaskId task : process.tasks.ids()) {
            if (!process.tasks.counted(task)) continue;
            groups[{process.kernel_of(task).name, value_of(process, task, field, attribute)}].add(
                process.own_ns(task), process.tasks.flops[task], process.measurements.bytes[task]);
            if (groups.size() > Grouping::kMaxGroups)
                throw InputError(
                    "--by {} makes more than {} groups; choose a field with fewer values, or export the tasks", field,
                    format_count(Grouping::kMaxGroups));
        }
    }
    Grouping grouping{field};
    for (auto& [key, rated] : groups) grouping.groups.push_back({std::string(key.first), key.second, std::move(rated)});
    return grouping;
}

}  // namespace taskscope
