// Attaches a value to an object of the runtime without touching the object: a lock-free radix tree over addresses.
// Objects are at least 2^ObjectBits bytes long, so no two live ones share a slot. A slot outlives its object.
#pragma once

#include <pthread.h>
#include <sys/mman.h>
#include <atomic>
#include <cerrno>
#include <cstdint>

namespace taskscope::adapters {

template <typename Value, unsigned ObjectBits>
class AddressMap {
public:
    // All zeros on first use. When memory runs out, a scratch value that remembers nothing.
    Value& operator[](const void* object) {
        const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(object) >> ObjectBits;
        Middle* middle = child(root_[(key >> (kLeafBits + kMiddleBits)) % kRootSize]);
        Leaf* leaf = middle != nullptr ? child(middle->leaves[(key >> kLeafBits) % kMiddleSize]) : nullptr;
        if (leaf != nullptr) [[likely]] {
            return leaf->values[key % kLeafSize];
        }
        // Thread-local storage would come out of every thread's stack.
        static Value scratch[kScratchValues];
        return scratch[pthread_self() % kScratchValues] = Value{};
    }

private:
    static constexpr std::size_t kScratchValues = 251;
    static constexpr unsigned kAddressBits = 48;
    static constexpr unsigned kLeafBits = 14;
    static constexpr unsigned kMiddleBits = 16;  // more, since every process has the root, and mlockall pins it
    static constexpr std::size_t kLeafSize = std::size_t{1} << kLeafBits;
    static constexpr std::size_t kMiddleSize = std::size_t{1} << kMiddleBits;
    static constexpr std::size_t kRootSize = std::size_t{1} << (kAddressBits - ObjectBits - kLeafBits - kMiddleBits);

    struct Leaf {
        Value values[kLeafSize];
    };
    struct Middle {
        std::atomic<Leaf*> leaves[kMiddleSize];
    };

    template <typename Node>
    static Node* child(std::atomic<Node*>& link) {
        Node* node = link.load(std::memory_order_acquire);
        if (node != nullptr) [[likely]] {
            return node;
        }
        const int saved_errno = errno;
        void* memory = mmap(nullptr, sizeof(Node), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        errno = saved_errno;
        if (memory == MAP_FAILED) return nullptr;
        if (link.compare_exchange_strong(node, static_cast<Node*>(memory))) return static_cast<Node*>(memory);
        munmap(memory, sizeof(Node));
        return node;
    }

    std::atomic<Middle*> root_[kRootSize] = {};
};

}  // namespace taskscope::adapters
