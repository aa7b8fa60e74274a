// What we remember of PaRSEC's tasks and taskpools.
#pragma once

#include <cstdlib>
#include <span>

#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/parsec/description.hpp"

namespace taskscope::adapters::parsec {

// All zeros when empty. Its memory is never freed: it stays with the address, which PaRSEC reuses.
template <typename Item>
class List {
public:
    std::span<const Item> items() const { return {items_, count_}; }
    void clear() { count_ = 0; }
    void add(const Item& item) {
        if (count_ == capacity_) {
            void* grown = std::realloc(items_, (2 * std::size_t{capacity_} + 2) * sizeof(Item));
            if (grown == nullptr) return;
            items_ = static_cast<Item*>(grown);
            capacity_ = 2 * capacity_ + 2;
        }
        items_[count_++] = item;
    }

private:
    Item* items_;
    std::uint32_t count_;
    std::uint32_t capacity_;
};

struct Flow {
    const void* tile;
    taskscope_access mode;
};

// One output of a task, on its way to or from another rank.
struct Shipment {
    std::int32_t output;
    std::int32_t peer;
    taskscope_task holder;
};

struct TaskState;

// The task that added a taskpool. Its state is another's once `state->recorded` differs.
struct Parent {
    taskscope_task task;
    TaskState* state;
};

struct TaskState {
    // For the next task at this address.
    void renew() {
        *this = {.flows = flows, .shipments = shipments, .early_inputs = early_inputs};
        flows.clear();
        shipments.clear();
        early_inputs.clear();
    }

    taskscope_task recorded;
    std::uint64_t key;            // the same on every rank
    taskscope_task asynchronous;  // equals `recorded` once it has left its stream and goes on elsewhere
    Parent parent;
    bool pending;     // otherwise `recorded` has run, and the next task at this address is another
    bool unfinished;  // it has begun, and neither has its body returned as done nor has PaRSEC completed it
    bool is_startup;
    bool is_flush;  // DTD's own task, whose parameters are never set and so cannot be printed
    bool has_children;
    List<Flow> flows;  // of a DTD task
    List<Shipment> shipments;
    List<taskscope_task> early_inputs;  // messages that came while a DTD task was still being inserted
};

struct TaskpoolState {
    std::uint32_t id;
    std::uint32_t created_tasks;  // by DTD, which creates every task on every rank
    std::uint32_t keyword_searches;
    taskscope_task opening;  // a control task, submitted when the taskpool was added to a context of several ranks
    Parent parent;
};

inline AddressMap<TaskState, 8> g_tasks;
inline AddressMap<TaskpoolState, 7> g_taskpools;

// A PTG task is recorded when the first of its predecessors completes, which is before PaRSEC creates it. So until it
// is scheduled or run, it is known by its identity. Both submit a task that is not known yet.
taskscope_task announce(const Description& task, bool& was_announced);
taskscope_task claim(const Description& task, bool& was_announced);

}  // namespace taskscope::adapters::parsec
