// One request's parameters, checked as they are read. Each method throws UsageError.
#pragma once

#include "base/number.hpp"
#include "present/server/api.hpp"

namespace taskscope::server {

inline constexpr Ns kLatestNs = Ns{1} << 60;

class Query {
public:
    Query(Runs runs, const views::Surroundings& around, const Parameters& parameters)
        : surroundings(around), runs_(runs), parameters_(parameters) {}

    const views::Surroundings& surroundings;

    bool has(const std::string& name) const { return parameters_.contains(name); }

    const std::string& text(const std::string& name) const {
        const auto found = parameters_.find(name);
        if (found == parameters_.end()) throw UsageError("the parameter {} is missing", name);
        return found->second;
    }

    std::int64_t number(const std::string& name, std::int64_t least, std::int64_t most) const {
        const auto value = parse_number<std::int64_t>(text(name));
        if (!value || *value < least || *value > most) {
            throw UsageError("{} must be a whole number from {} to {}", name, least, most);
        }
        return *value;
    }

    std::size_t index(const std::string& name, std::size_t count) const {
        return static_cast<std::size_t>(number(name, 0, static_cast<std::int64_t>(count) - 1));
    }

    Interval range(const std::string& from, const std::string& to) const {
        const Ns from_ns = number(from, 0, kLatestNs);
        return {from_ns, number(to, from_ns + 1, kLatestNs)};
    }

    Runs runs() const { return runs_; }
    const TraceView& run() const { return *runs_[has("run") ? index("run", runs_.size()) : 0]; }

private:
    Runs runs_;
    const Parameters& parameters_;
};

}  // namespace taskscope::server
