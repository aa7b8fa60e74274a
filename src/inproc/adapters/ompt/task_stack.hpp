// The tasks that a thread is inside of. OMPT reports only switches, and for an untied task not all of them; comparing
// with this stack tells a task's start from the return to an outer task.
#pragma once

#include <omp-tools.h>
#include <taskscope/runtime.h>
#include <cstdlib>
#include <optional>

namespace taskscope::adapters::ompt {

class TaskStack {
public:
    void push(const ompt_data_t* task) { push({task, task->value, team_size(), false}); }
    void push_member(const ompt_data_t* task, unsigned threads) { push({task, task->value, threads, true}); }
    unsigned team_size() const { return size_ > 0 ? entries_[size_ - 1].team_size : 1; }
    void pop() { --size_; }

    // If `task` is on the stack, suspends everything above it.
    bool return_to(const ompt_data_t* task) {
        // libomp moves a member's data when it enters a nested region of one thread, so ids come first.
        return task != nullptr && unwind_to([&](const Entry& entry) {
                   return task->value != 0 ? entry.id == task->value : entry.data == task;
               });
    }

    // Returns its id, if the thread is in one.
    std::optional<taskscope_task> leave_member() {
        if (!unwind_to([](const Entry& entry) { return entry.member; })) return std::nullopt;
        return entries_[--size_].id;
    }

    void release_memory() {
        std::free(entries_);
        *this = {};
    }

private:
    struct Entry {
        const ompt_data_t* data;
        taskscope_task id;
        unsigned team_size;
        bool member;
    };

    void push(const Entry& entry) {
        if (size_ == capacity_) {
            const std::size_t capacity = capacity_ == 0 ? 64 : 2 * capacity_;
            void* grown = std::realloc(entries_, capacity * sizeof(Entry));
            if (grown == nullptr) return;
            entries_ = static_cast<Entry*>(grown);
            capacity_ = capacity;
        }
        entries_[size_++] = entry;
    }

    template <typename Predicate>
    bool unwind_to(Predicate wanted) {
        std::size_t depth = size_;
        while (depth > 0 && !wanted(entries_[depth - 1])) --depth;
        if (depth == 0) return false;
        for (; size_ > depth; --size_) taskscope_task_suspend();
        return true;
    }

    Entry* entries_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace taskscope::adapters::ompt
