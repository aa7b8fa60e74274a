// A task as PaRSEC prints it: "gemm(1, 2)[1, 2]<7>{3}" in PTG, with its locals, priority and taskpool, and
// "gemm(_, 5)" in DTD, where what is no int is a blank.
#pragma once

#include <taskscope/runtime.h>
#include <optional>
#include <span>
#include <string_view>

#include "inproc/adapters/parsec/layout.hpp"

namespace taskscope::adapters::parsec {

inline std::uint64_t hash_of(std::string_view text, std::uint64_t hash = 0xCBF29CE484222325) {
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return hash;
}

struct TaskpoolState;

class Description {
public:
    static constexpr std::size_t kMaxParameters = 32;

    explicit Description(const Task* task);

    const char* name() const { return name_; }
    // Tells a PTG task from all others of the job, also before it exists.
    std::uint64_t identity() const { return identity_; }
    bool is_startup() const;
    bool is_ptg() const { return priority_.has_value(); }
    std::span<const std::int32_t> parameters() const { return {values_, count_}; }
    std::uint32_t known_parameters() const { return known_; }  // a bit for each that is an int
    const Belonging& belonging() const { return belonging_; }
    TaskpoolState& taskpool() const;

    // Records its submission.
    taskscope_task submit() const;

private:
    void parse_parameters(const char* text);

    char name_[256];
    std::int32_t values_[kMaxParameters];
    std::size_t count_ = 0;
    std::uint32_t known_ = 0;
    std::optional<std::int32_t> priority_;
    std::uint64_t identity_ = 0;
    Belonging belonging_{};
};

}  // namespace taskscope::adapters::parsec
