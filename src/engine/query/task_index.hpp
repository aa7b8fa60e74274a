// How users refer to tasks: by number in order of submission, from 1, or as `kernel#n`.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// For a few tasks of the program, without an index.
std::vector<std::uint64_t> numbers_of(const Process& process, std::span<const TaskId> few);

class TaskIndex {
public:
    explicit TaskIndex(const Process& process);

    // Takes "17", "gemm#3", "gemm" (its longest call) or "last" (the one that ended last). Throws InputError.
    TaskId find(const std::string& reference) const;

    std::size_t size() const { return by_number_.size(); }
    std::span<const TaskId> in_order() const { return by_number_; }
    std::size_t last_number() const { return process_.earlier.tasks + size(); }
    // 0 for what is not a task of the program.
    std::uint32_t number_of(TaskId task) const { return numbers_[task]; }
    // "gemm#3", or words for what is no task: "the main thread".
    std::string name_of(TaskId task) const;

private:
    TaskId find_call(const std::string& kernel_name, std::optional<std::size_t> call) const;

    const Process& process_;
    BigVector<TaskId> by_number_;
    Column<TaskId, std::uint32_t> numbers_;
    Column<TaskId, std::uint32_t> calls_;  // the n of kernel#n
};

}  // namespace taskscope
