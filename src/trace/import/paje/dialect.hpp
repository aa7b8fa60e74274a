// What a producer means by its containers, states and links. This base class serves those that have no tasks.
#pragma once

#include <memory>

#include "trace/import/paje/state_stack.hpp"

namespace taskscope::import::paje {

struct LinkHalf {
    Ns time_ns = kNoTime;
    const Container* container = nullptr;
    std::uint64_t bytes = 0;
    std::int64_t tag = 0;
    std::size_t line = 0;
};

class Dialect {
public:
    explicit Dialect(Draft& draft) : draft_(draft) {}
    Dialect(const Dialect&) = delete;
    Dialect& operator=(const Dialect&) = delete;
    virtual ~Dialect() = default;

    // The container has its parent's process so far.
    virtual void created(Container& container, const Event& event);
    // One that the file uses without creating it.
    virtual void adopt(Container& /*container*/) {}
    virtual Lane* lane_for(Container& container, const Type& type);
    // Nothing if the event only adds to the state that was set just before.
    virtual std::optional<Meaning> meaning_of(StateStack& stack, NameId value, const Event& event);
    // Empty if the variable is of no use.
    virtual std::string counter_name(const Container& container, const Type& type);
    virtual void read_link_fields(const Type& type, const Event& event, LinkHalf& half);
    virtual void add_link(const Type& type, const LinkHalf& start, const LinkHalf& end);
    virtual void finish() {}

    std::string path;
    int time_unit = 0;
    bool sorted = true;  // whether its producer writes the lines in order of time

protected:
    // Without a rank, it is the first process or else a new one.
    void start_process(Container& container, std::optional<int> rank);
    Lane& add_lane(Container& container, std::string name);
    void add_transfer(const LinkHalf& start, const LinkHalf& end);

    Draft& draft_;

private:
    // A link may come before its container's first state.
    std::map<const Container*, std::vector<std::pair<std::size_t, LinkEnd Link::*>>> ends_without_lane_;
    bool first_process_taken_ = false;
};

// With `tasks_known`, another file lists the tasks, and this one adds only what the workers did between them.
std::unique_ptr<Dialect> starpu_dialect(Draft& draft, const Registry<Type>& types, bool tasks_known);
std::unique_ptr<Dialect> plasma_dialect(Draft& draft);
std::unique_ptr<Dialect> own_dialect(Draft& draft);

// From what precedes the first event with a time. Sets the draft's producer.
std::unique_ptr<Dialect> recognise_dialect(Draft& draft, const EventReader& events, const Registry<Type>& types,
                                           bool tasks_known);

}  // namespace taskscope::import::paje
