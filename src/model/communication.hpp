// Messages between processes.
#pragma once

#include "model/tasks.hpp"

namespace taskscope {

struct Process;
struct ThreadFacts;

struct Communication {};
struct CommunicationFacts {};
struct Message {};

void merge_communication(std::span<ThreadFacts* const> threads, Process& process);

}  // namespace taskscope
