#include "inproc/adapters/parsec/description.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "inproc/adapters/parsec/objects.hpp"

namespace taskscope::adapters::parsec {

Description::Description(const Task* task) {
    char text[1024] = "";
    g_parsec.print_task(text, sizeof text, task);
    const char* end = text + std::strlen(text);
    const char* open = std::strrchr(text, '(');
    if (open == nullptr) open = end;
    const std::size_t length = std::min<std::size_t>(open - text, sizeof name_ - 1);
    std::memcpy(name_, text, length);
    name_[length] = '\0';
    if (open != end) parse_parameters(open + 1);
    // Locals follow from the parameters, and the priority may change.
    const char* close = std::find(open, end, ')');
    identity_ = hash_of({std::find(close, end, '{'), end}, hash_of({text, close}));
    std::int32_t priority = 0;
    if (const char* angle = std::find(close, end, '<');
        angle != end && std::from_chars(angle + 1, end, priority).ec == std::errc())
        priority_ = priority;
    belonging_ = belonging_of(task, name_);
}

void Description::parse_parameters(const char* text) {
    const char* end = text + std::strcspn(text, ")");
    while (text < end && count_ < kMaxParameters) {
        values_[count_] = 0;
        if (std::from_chars(text, end, values_[count_]).ec == std::errc()) known_ |= 1U << count_;
        ++count_;
        text = std::find(text, end, ' ') + 1;
    }
}

bool Description::is_startup() const {
    constexpr char kPrefix[] = "Startup for ";
    return std::strncmp(name_, kPrefix, sizeof kPrefix - 1) == 0 || std::strcmp(name_, "Generic Startup") == 0;
}

taskscope_task Description::submit() const {
    if (is_startup()) return taskscope_task_submit(0, TASKSCOPE_TASK_HELPER);
    const taskscope_task task = taskscope_task_submit(taskscope_intern(name_), TASKSCOPE_TASK_EXPLICIT);
    if (priority_.value_or(0) != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, *priority_);
    if (const taskscope_task parent = taskpool().parent.task)
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_PARENT, static_cast<std::int64_t>(parent));
    return task;
}

TaskpoolState& Description::taskpool() const { return g_taskpools[belonging_.taskpool]; }

}  // namespace taskscope::adapters::parsec
