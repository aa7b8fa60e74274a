// Where PaRSEC's private structures keep the little that we read. Each place depends on how PaRSEC was configured, so
// it is searched for once, and accepted only if what lies there is something that we know by another way.
#pragma once

#include "inproc/adapters/parsec/library.hpp"

namespace taskscope::adapters::parsec {

// How parsec_task_class_t starts. Its parameters' symbols follow.
struct TaskClass {
    const char* name;
    std::uint16_t flags;
    std::uint8_t id;
    std::uint8_t flow_count;
    std::uint8_t parameter_count;
    std::uint64_t dependency_goal;
};

struct Taskpool;

struct Belonging {
    const TaskClass* task_class;
    const Taskpool* taskpool;
};

// Both null if no pointer near the task's start leads to a class of that name.
Belonging belonging_of(const Task* task, const char* class_name);

using Name = char[48];
bool read_parameter_name(const TaskClass* task_class, std::size_t index, Name& name);

// Null unless PaRSEC was built with PARSEC_PROF_TRACE.
InfoWriter writer_of(const TaskClass* task_class);

// Tasks are scheduled in rings. Null if the links are not where we expect them.
Task* next_in_ring(Task* task);

}  // namespace taskscope::adapters::parsec
