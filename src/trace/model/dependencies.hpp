// Edges between tasks. They come from what tasks declare, never from what the runtime happened to enforce, which leaves
// out every predecessor that had already finished.
#pragma once

#include "trace/model/thread_builder.hpp"

namespace taskscope {

struct TaskEdge {
    TaskId predecessor;
    TaskId successor;
};

// In order of submission, neighbouring accesses of one shareable mode form a group, each write is a group of its own,
// and a group depends on the one before.
struct DataEdges {
    BigVector<TaskEdge> edges;
    std::size_t joins = 0;  // the edges number them from the end of the task table
};

DataEdges derive_data_edges(const Process& process);

// Resolves tags to tasks, in dependencies and in waits.
void derive_declared_edges(std::span<ThreadFacts* const> threads, Process& process, BigVector<TaskEdge>& start_edges,
                           BigVector<TaskEdge>& end_edges);

// Adds what follows from the edges between tasks and their callbacks.
void connect_callbacks(Process& process, BigVector<TaskEdge>& edges);

// Stores the edges of both kinds in the task table.
void store_dependencies(DataEdges of_data, std::span<ThreadFacts* const> threads, Process& process);

// Pairs of counted tasks with an edge between them, each pair once. A Join stands for all the pairs across it.
std::uint64_t count_edges(const Process& process);

}  // namespace taskscope
