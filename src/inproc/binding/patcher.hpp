// Writes to an object's symbols and addresses, and leaves each page as protected as it was.
#pragma once

#include "inproc/binding/elf_object.hpp"

namespace taskscope::binding {

class Patcher {
public:
    explicit Patcher(const ElfObject& object) : object_(object) {}
    Patcher(const Patcher&) = delete;
    Patcher& operator=(const Patcher&) = delete;
    ~Patcher() { protect(); }

    // False if the kernel forbids it.
    bool write(std::uintptr_t& place, std::uintptr_t value);

private:
    void protect();

    const ElfObject& object_;
    void* open_page_ = nullptr;
    int protection_ = 0;  // of that page before, or 0 if it was writable
};

}  // namespace taskscope::binding
