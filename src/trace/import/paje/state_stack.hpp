// The states of one type in one container. Lines are not always in order of time, so the stack is played at the end.
#pragma once

#include "trace/import/paje/entities.hpp"

namespace taskscope::import::paje {

// What a state turns into.
struct Meaning {
    NameId region;
    TaskId task;
    std::optional<StateKind> activity;  // of the container's worker
};

class StateStack {
public:
    StateStack(Container& of_container, const Type& of_type) : container(of_container), type(of_type) {}

    void add(Verb verb, Ns time_ns, const Meaning& meaning, std::size_t line);
    // States that are still open last until the container's end, or else until `trace_end_ns`.
    void play(Draft& draft, const LineReader& lines, Ns trace_end_ns);

    Container& container;
    const Type& type;
    Lane* lane = nullptr;  // null if its states are of no use
    TaskId bare_task;      // set by the last line, if that left out the task's details

private:
    // Smaller than its line of text.
    struct Step {
        Ns time_ns;
        std::uint64_t subject : 29;
        std::uint64_t role : 3;
        std::uint64_t action : 2;
        std::uint64_t line : 30;
    };

    Pile<Step> steps_;
};

}  // namespace taskscope::import::paje
