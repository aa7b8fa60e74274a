#include "trace/model/fields.hpp"

#include <fmt/format.h>
#include <bit>

#include "base/error.hpp"

namespace taskscope {
namespace {

constexpr unsigned kTextLengthBits = 20;
constexpr std::size_t kMaxTextBytes = (std::size_t{1} << kTextLengthBits) - 1;

}  // namespace

void TaskFields::set(TaskId task, ClassId task_class, std::span<const FieldValue> values) {
    if (cells_.size() + values.size() > UINT32_MAX)
        throw InputError("the tasks of a process may have at most {} field values", UINT32_MAX);
    if (task.value >= rows_.size()) rows_.resize(std::size_t{task.value} + 1);
    rows_[task] = {task_class, static_cast<std::uint32_t>(cells_.size())};
    for (const FieldValue& value : values) {
        cells_.push_back(std::visit(
            [&]<typename T>(const T& held) -> std::uint64_t {
                if constexpr (std::is_same_v<T, std::string_view>) {
                    const std::string_view kept = held.substr(0, kMaxTextBytes);
                    texts_ += kept;
                    return (texts_.size() - kept.size()) << kTextLengthBits | kept.size();
                } else {
                    return std::bit_cast<std::uint64_t>(held);
                }
            },
            value));
    }
}

const TaskClass* TaskFields::class_of(TaskId task) const {
    return task.value < rows_.size() && rows_[task].task_class ? &classes_[rows_[task].task_class] : nullptr;
}

FieldValue TaskFields::value(TaskId task, std::size_t field) const {
    const std::uint64_t cell = cells_[rows_[task].first_cell + field];
    switch (classes_[rows_[task].task_class].fields[field].type) {
        case FieldType::Signed: return static_cast<std::int64_t>(cell);
        case FieldType::Unsigned: return cell;
        case FieldType::Real: return std::bit_cast<double>(cell);
        case FieldType::Text: break;
    }
    return std::string_view(texts_).substr(cell >> kTextLengthBits, cell & kMaxTextBytes);
}

std::optional<FieldValue> TaskFields::find(TaskId task, std::string_view name) const {
    const TaskClass* task_class = class_of(task);
    for (std::size_t i = 0; task_class != nullptr && i < task_class->fields.size(); ++i) {
        if (task_class->fields[i].name == name) return value(task, i);
    }
    return std::nullopt;
}

std::vector<std::string> TaskFields::names() const {
    std::vector<std::string> list;
    tsl::robin_map<std::string_view, bool> seen;
    for (const TaskClass& task_class : classes_) {
        for (const Field& field : task_class.fields) {
            if (seen.emplace(field.name, true).second) list.push_back(field.name);
        }
    }
    return list;
}

std::string to_text(const FieldValue& value) {
    return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

}  // namespace taskscope
