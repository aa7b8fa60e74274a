// The argument block that libgomp gets in place of the program's: our header, then the program's arguments.
// libgomp copies it into the task like any other, so the header needs no allocation and no table of its own.
#pragma once

#include <cstdlib>
#include <cstring>

#include "adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {

using Copy = void (*)(void* destination, void* source);

struct TaskHeader {
    // libgomp uses the first words of a block: a detach event in 0, taskloop bounds in 0 and 1, reductions in 2.
    void* mirror[3];
    Body body;
    taskscope_task task;
    std::uint32_t arguments_offset;
    bool detached;
    bool final;

    void* arguments() { return reinterpret_cast<char*>(this) + arguments_offset; }
};

class TaskBlock {
public:
    TaskBlock(void* arguments, Copy copy, long size, long alignment)
        : alignment_(alignment > kHeaderAlignment ? alignment : kHeaderAlignment),
          offset_((static_cast<long>(sizeof(TaskHeader)) + alignment_ - 1) & -alignment_),
          size_(offset_ + size),
          copy_(copy) {
        if (copy != nullptr) {
            // The program's function makes the copy, from arguments whose size we do not know.
            *reinterpret_cast<Pending*>(local_) = {{}, copy, arguments};
            header_ = reinterpret_cast<TaskHeader*>(local_);
        } else {
            const auto bytes = static_cast<std::size_t>(size_ + alignment_);
            if (bytes > sizeof local_) heap_ = std::malloc(bytes);
            if (bytes > sizeof local_ && heap_ == nullptr) return;
            char* storage = heap_ != nullptr ? static_cast<char*>(heap_) : local_;
            const auto padding =
                -reinterpret_cast<std::uintptr_t>(storage) & static_cast<std::uintptr_t>(alignment_ - 1);
            header_ = reinterpret_cast<TaskHeader*>(storage + padding);
            if (size > 0) std::memcpy(storage + padding + offset_, arguments, static_cast<std::size_t>(size));
        }
    }
    ~TaskBlock() {
        if (heap_ != nullptr) std::free(heap_);
    }
    TaskBlock(const TaskBlock&) = delete;
    TaskBlock& operator=(const TaskBlock&) = delete;

    bool allocated() const { return header_ != nullptr; }

    TaskHeader* fill(Body body, taskscope_task task, bool detached, bool final) {
        *header_ = {{}, body, task, static_cast<std::uint32_t>(offset_), detached, final};
        return header_;
    }

    // Null if the program passed none: forcing one would change how libgomp treats undeferred and cancelled tasks.
    Copy copy_function() const { return copy_ != nullptr ? copy_with_header : nullptr; }
    long size() const { return size_; }
    long alignment() const { return alignment_; }

private:
    static constexpr long kHeaderAlignment = alignof(TaskHeader);

    struct Pending {
        TaskHeader header;
        Copy copy;
        void* arguments;
    };

    static void copy_with_header(void* destination, void* source) {
        const auto& pending = *static_cast<const Pending*>(source);
        auto* header = static_cast<TaskHeader*>(destination);
        *header = pending.header;
        if (header->detached) *static_cast<void**>(pending.arguments) = header->mirror[0];
        pending.copy(header->arguments(), pending.arguments);
    }

    long alignment_;
    long offset_;
    long size_;
    Copy copy_;
    TaskHeader* header_ = nullptr;
    void* heap_ = nullptr;
    alignas(TaskHeader) char local_[320];  // small, because undeferred tasks recurse on the host's stack
};

}  // namespace taskscope::adapters::gomp
