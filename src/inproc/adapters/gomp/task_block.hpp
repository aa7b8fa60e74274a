// The argument block that libgomp gets in place of the program's: our header, then the program's arguments.
// libgomp copies it into the task like any other, so the header needs no allocation and no table of its own.
#pragma once

#include <sched.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {

using Copy = void (*)(void* destination, void* source);

struct TaskHeader {
    // libgomp uses the first words of a block: a detach event in 0, taskloop bounds in 0 and 1, reductions in 2.
    void* mirror[3];
    Body body;
    taskscope_task task;
    const Library* runtime;
    std::uint32_t arguments_offset;
    bool detached;
    bool final;

    void* arguments() { return reinterpret_cast<char*>(this) + arguments_offset; }
};

// libgomp may keep the blocks of all a taskloop's chunks on the stack at once, if it has a function to copy them. They
// must not grow, so there the real block lies on the heap.
struct ChunkHandle {
    void* bounds[2];
    TaskHeader* block;
};

// Lives as long as the call that creates the task. GOMP_task and GOMP_taskloop start with the same five arguments.
class TaskBlock {
public:
    explicit TaskBlock(const Call& call) : pending_{{}, call.argument<Copy>(2), call.argument<void*>(1)} {
        const long size = call.argument<long>(3);
        pending_.alignment = std::max<long>(call.argument<long>(4), alignof(TaskHeader));
        offset_ = (static_cast<long>(sizeof(TaskHeader)) + pending_.alignment - 1) & -pending_.alignment;
        pending_.size = offset_ + size;
        // If the program's function makes the copy, it does so from arguments whose size we do not know.
        if (pending_.copy != nullptr) return;
        const auto bytes = static_cast<std::size_t>(pending_.size + pending_.alignment);
        if (bytes > sizeof local_) heap_ = std::malloc(bytes);
        char* storage = bytes > sizeof local_ ? static_cast<char*>(heap_) : local_;
        const auto padding = -reinterpret_cast<Word>(storage) & static_cast<Word>(pending_.alignment - 1);
        header_ = storage != nullptr ? reinterpret_cast<TaskHeader*>(storage + padding) : nullptr;
        if (header_ != nullptr && size > 0)
            std::memcpy(storage + padding + offset_, pending_.arguments, static_cast<std::size_t>(size));
    }
    ~TaskBlock() {
        if (heap_ != nullptr) std::free(heap_);
    }
    TaskBlock(const TaskBlock&) = delete;
    TaskBlock& operator=(const TaskBlock&) = delete;

    // Null if memory has run out.
    TaskHeader* header() const { return header_; }

    // Forcing a copy function on libgomp would change how it treats undeferred and cancelled tasks.
    void pass_in(Call& call, Body trampoline, taskscope_task task, bool detached, bool final) {
        *header_ = {{},   call.argument<Body>(0), task, &call.library(), static_cast<std::uint32_t>(offset_), detached,
                    final};
        call.replace<0>(trampoline);
        call.replace<1>(header_);
        if (pending_.copy != nullptr) call.replace<2>(copy_with_header);
        call.replace<3>(pending_.size);
        call.replace<4>(pending_.alignment);
    }

    // After `pass_in`: the trampoline is to get a ChunkHandle, and to free its block.
    static void use_handles(Call& call, Body trampoline) {
        call.replace<0>(trampoline);
        call.replace<2>(copy_to_heap);
        call.replace<3>(sizeof(ChunkHandle));
        call.replace<4>(alignof(ChunkHandle));
    }

private:
    struct Pending {
        TaskHeader header;
        Copy copy;
        void* arguments;
        long size;
        long alignment;
    };

    static void copy_with_header(void* destination, void* source) {
        const auto& pending = *static_cast<const Pending*>(source);
        auto* header = static_cast<TaskHeader*>(destination);
        *header = pending.header;
        if (header->detached) *static_cast<void**>(pending.arguments) = header->mirror[0];
        pending.copy(header->arguments(), pending.arguments);
    }

    // There is no way to refuse a chunk, so it waits for memory where libgomp would end the program.
    static void copy_to_heap(void* destination, void* source) {
        const auto& pending = *static_cast<const Pending*>(source);
        const int saved_errno = errno;
        void* block = nullptr;
        while (posix_memalign(&block, static_cast<std::size_t>(pending.alignment),
                              static_cast<std::size_t>(pending.size)) != 0)
            sched_yield();
        errno = saved_errno;
        static_cast<ChunkHandle*>(destination)->block = static_cast<TaskHeader*>(block);
        copy_with_header(block, source);
    }

    Pending pending_;
    long offset_;
    TaskHeader* header_ = &pending_.header;
    void* heap_ = nullptr;
    alignas(TaskHeader) char local_[288];
};

}  // namespace taskscope::adapters::gomp
