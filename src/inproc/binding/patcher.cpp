#include "inproc/binding/patcher.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace taskscope::binding {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }

// The kernel adds 0 to the word, and fails where we would fault.
bool is_writable(void* word) {
    int nobody_waits = 0;
    return syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

bool Patcher::write(std::uintptr_t& place, std::uintptr_t value) {
    void* page = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(&place) & ~(page_bytes() - 1));
    if (page != open_page_) {
        protect();
        const Segment* segment = object_.segment_around(&place);
        if (segment == nullptr) return false;
        // The loader protects whole pages of RELRO, and only once it has relocated the object.
        const bool may_be_relro =
            object_.segment_around(&place, PT_GNU_RELRO) != nullptr ||
            object_.segment_around(static_cast<char*>(page) + page_bytes() - 1, PT_GNU_RELRO) != nullptr;
        if ((segment->p_flags & PF_W) == 0 || (may_be_relro && !is_writable(&place))) {
            const int protection = PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
            if (mprotect(page, page_bytes(), protection | PROT_WRITE) != 0) return false;
            protection_ = protection;
        }
        open_page_ = page;
    }
    __atomic_store_n(&place, value, __ATOMIC_RELEASE);
    return true;
}

void Patcher::protect() {
    if (protection_ != 0) mprotect(open_page_, page_bytes(), protection_);
    open_page_ = nullptr;
    protection_ = 0;
}

}  // namespace taskscope::binding
