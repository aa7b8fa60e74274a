// A value that is worked out when it is first asked for, by whichever thread asks.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

namespace taskscope {

template <typename T>
class Lazy {
public:
    explicit Lazy(std::function<T()> make) : make_(std::move(make)) {}

    const T& operator()() const {
        const std::lock_guard lock(mutex_);
        return value_ ? *value_ : value_.emplace(make_());
    }

private:
    std::function<T()> make_;
    mutable std::mutex mutex_;
    mutable std::optional<T> value_;
};

}  // namespace taskscope
