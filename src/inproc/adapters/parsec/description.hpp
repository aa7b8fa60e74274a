// A task as PaRSEC prints it: "gemm(1, 2)[1, 2]<7>{3}" in PTG, with its locals, priority and taskpool, and
// "gemm(_, 5)" in DTD, where what is no int is a blank.
#pragma once

#include <taskscope/payload.h>
#include <taskscope/runtime.h>
#include <optional>

#include "inproc/adapters/parsec/library.hpp"

namespace taskscope::adapters::parsec {

class Description {
public:
    explicit Description(const Task* task);

    // Tells a PTG task from all others of the process, also before it exists.
    std::uint64_t identity() const { return identity_; }
    // Records its submission.
    taskscope_task submit() const;
    bool is_startup() const;
    // Call it right after the task's end. The task itself may be gone by then.
    void record_parameters() const;
    // Looks up the names of the parameters, while the task exists.
    void prepare_parameters(const Task* task);

private:
    static constexpr std::size_t kMaxParameters = 32;

    void parse_parameters(const char* text);
    taskscope_class declare_class(const Task* task) const;

    char name_[256];
    std::int32_t values_[kMaxParameters];
    std::size_t count_ = 0;
    std::uint32_t known_ = 0;  // a bit for each parameter that is an int
    std::optional<std::int32_t> priority_;
    std::uint64_t identity_ = 0;
    taskscope_class class_ = 0;
};

}  // namespace taskscope::adapters::parsec
