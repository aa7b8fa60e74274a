// The arguments of tasks: named, typed values that a runtime states for each task of a class.
#pragma once

#include <string>
#include <variant>

#include "trace/model/tasks.hpp"

namespace taskscope {

enum class FieldType : std::uint8_t { Signed, Unsigned, Real, Text };  // in the order of FieldValue

using FieldValue = std::variant<std::int64_t, std::uint64_t, double, std::string_view>;
using ClassId = Id<struct ClassTag>;

struct Field {
    std::string name;
    FieldType type = FieldType::Signed;
};

struct TaskClass {
    std::string name;
    std::vector<Field> fields;
};

class TaskFields {
public:
    ClassId add_class(TaskClass task_class) { return classes_.add(std::move(task_class)); }
    // One value for each field of the class, of that field's type. Texts are copied. A second call replaces the first.
    void set(TaskId task, ClassId task_class, std::span<const FieldValue> values);

    bool used() const { return !rows_.empty(); }
    const Column<ClassId, TaskClass>& classes() const { return classes_; }
    // Null for a task that has no fields.
    const TaskClass* class_of(TaskId task) const;
    // A text stays valid until the next `set`.
    FieldValue value(TaskId task, std::size_t field) const;
    std::optional<FieldValue> find(TaskId task, std::string_view name) const;
    // Each name once, in order of declaration.
    std::vector<std::string> names() const;
    std::size_t bytes() const { return rows_.size() * sizeof(Row) + cells_.size() * sizeof(cells_[0]) + texts_.size(); }

private:
    struct Row {
        ClassId task_class;
        std::uint32_t first_cell = 0;
    };

    Column<ClassId, TaskClass> classes_;
    Column<TaskId, Row> rows_;
    BigVector<std::uint64_t> cells_;  // the bits of a number, or where a text starts and how long it is
    std::string texts_;
};

std::string to_text(const FieldValue& value);

}  // namespace taskscope
