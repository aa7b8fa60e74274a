// The first fields of QUARK's private structures, from PLASMA 2.4 to 2.8. QUARK has no hooks, and its queues can be
// seen in no other way. library.cpp checks a scheduler and its tasks against these before it relies on them.
#pragma once

#include <pthread.h>
#include <cstdint>

namespace taskscope::adapters::quark {

struct Scheduler;
struct Task;

using Body = void (*)(Scheduler*);

// The parts of an argument's flags.
inline constexpr int kRegionBits = 0xFF;
inline constexpr int kDirectionBits = 0xF00;
inline constexpr int kAccumulator = 1 << 13;
inline constexpr int kGather = 1 << 14;

enum Direction : int { kInput = 0x100, kOutput = 0x200, kValue = 0x400, kNoDependency = 0x500, kScratch = 0x600 };

// The head holds no item.
template <typename Item>
struct List {
    Item* item;
    List* next;
};

struct Dependency {
    const Task* task;
    const void* address;
    int bytes;
    int direction;
    int locality;
    int accumulator;
    int regions;
    int gather;
};

struct Sequence {
    int status;  // non-zero once it has been cancelled
};

// These follow Task; from PLASMA 2.8 on, after two event codes.
struct TaskSettings {
    int priority;
    Sequence* sequence;
    void* place_in_sequence;
    int threads;
};

struct Task {
    pthread_mutex_t lock;
    Body body;
    int status;  // 0 until it is inserted
    int unmet_dependencies;
    void* arguments;
    const List<Dependency>* dependencies;
    void* scratch;
    void* locality;
    std::uint64_t number;
    std::uint64_t level;
    int pinned_rank;  // or -1
    const unsigned char* allowed_ranks;
    char* label;
    char* colour;
};

// A search tree, by falling priority and then by age.
struct QueueNode {
    int priority;
    const Task* task;
    const QueueNode* children[2];
};

struct Worker {
    pthread_mutex_t lock;
    pthread_t thread;
    int rank;
    const QueueNode* const* queue;
    int queued;
    const Task* running;
    const Scheduler* scheduler;
    int stopping;
    int executing;
};

struct Scheduler {
    pthread_mutex_t lock;
    int window_low;
    int window_high;  // with so many unfinished tasks, an insertion waits
    int worker_count;
    Worker** workers;
    int* cores;
    int next_worker;
    int started;
    int all_inserted;
    long long unfinished;
};

}  // namespace taskscope::adapters::quark
