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
        Middle* middle = child(root_[(key >> (2 * kLevelBits)) % kRootSize]);
        Leaf* leaf = middle != nullptr ? child(middle->leaves[(key >> kLevelBits) % kLevelSize]) : nullptr;
        if (leaf != nullptr) [[likely]] {
            return leaf->values[key % kLevelSize];
        }
        // Thread-local storage would come out of every thread's stack.
        static Value scratch[kScratchValues];
        return scratch[pthread_self() % kScratchValues] = Value{};
    }

private:
    static constexpr std::size_t kScratchValues = 251;
    static constexpr unsigned kAddressBits = 48;
    static constexpr unsigned kLevelBits = 14;
    static constexpr std::size_t kLevelSize = std::size_t{1} << kLevelBits;
    static constexpr std::size_t kRootSize = std::size_t{1} << (kAddressBits - ObjectBits - 2 * kLevelBits);

    struct Leaf {
        Value values[kLevelSize];
    };
    struct Middle {
        std::atomic<Leaf*> leaves[kLevelSize];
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
