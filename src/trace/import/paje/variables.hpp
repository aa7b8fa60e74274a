// The values of one variable in one container. Changes add up, so they too are played in order of time, at the end.
#pragma once

#include "trace/import/paje/syntax.hpp"

namespace taskscope::import::paje {

class Variable {
public:
    // Without a name, its values are only counted.
    Variable(ProcessDraft& process, NameId name) : process_(process), name_(name) {}

    void change(Verb verb, Ns time_ns, double amount) {
        changes_.push_back({time_ns, verb != Verb::SetVariable, verb == Verb::SubVariable ? -amount : amount});
    }

    // Of the changes at one time, only the outcome is kept. Returns the number of values.
    std::uint64_t play() {
        sort_by(changes_, [](const Change& change) -> Ns { return change.time_ns; });
        std::uint64_t values = 0;
        double value = 0;
        Ns previous_ns = kNoTime;
        changes_.consume([&](const Change& change) {
            value = change.relative != 0 ? value + change.amount : change.amount;
            const bool later = std::exchange(previous_ns, change.time_ns) != change.time_ns;
            values += later ? 1 : 0;
            if (!name_) return;
            if (later) process_.add_sample(name_, change.time_ns, value);
            process_.samples.back().value = value;
        });
        return values;
    }

private:
    struct Change {
        Ns time_ns : 63;
        std::uint64_t relative : 1;
        double amount;
    };

    ProcessDraft& process_;
    NameId name_;
    Pile<Change> changes_;
};

}  // namespace taskscope::import::paje
