// The ways in which a request can fail that are no fault of the program's.
#pragma once

#include <fmt/core.h>
#include <cerrno>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace taskscope {

// The message names the file, the place and the cause; it is printed as it stands.
class InputError : public std::runtime_error {
public:
    template <typename... Arguments>
    explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
        : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

class UsageError : public std::runtime_error {
public:
    template <typename... Arguments>
    explicit UsageError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
        : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

inline std::string errno_text(int code = errno) { return std::generic_category().message(code); }

// Completes the sentence "unavailable, because ...".
struct Unavailable {
    std::string because;
};

// The result of an analysis whose input a trace may lack.
template <typename T>
class Available {
public:
    Available(T value) : value_(std::move(value)) {}                        // NOLINT(google-explicit-constructor)
    Available(Unavailable reason) : because_(std::move(reason.because)) {}  // NOLINT(google-explicit-constructor)

    explicit operator bool() const { return value_.has_value(); }
    const T& operator*() const { return value_.value(); }
    const T* operator->() const { return &value_.value(); }
    const std::string& because() const { return because_; }

private:
    std::optional<T> value_;
    std::string because_;
};

}  // namespace taskscope
