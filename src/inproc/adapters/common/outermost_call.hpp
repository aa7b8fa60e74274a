// Tells a library's calls to itself from the program's.
//
// An error handler may leave a call by an exception or a longjmp, and nobody tells us. So a call is known by its place
// on the stack, and is over once the thread calls from no deeper, or its return address has been written over.
#pragma once

#include "inproc/adapters/common/safe_read.hpp"
#include "inproc/binding/call.hpp"

namespace taskscope::adapters {

class OutermostCall {
public:
    // Whether one was entered and has not been seen to end.
    bool is_open() const { return place_ != nullptr; }

    bool surrounds(const binding::Call& call) const {
        if (place_ == nullptr || &call.return_address > place_) return false;
        if (&call.return_address == place_) return call.follows_continued_call();
#if defined(__x86_64__)
        // Further away, it may lie on another stack, which may be gone.
        constexpr std::ptrdiff_t kNearWords = 8192;
        const void* found = nullptr;
        if (place_ - &call.return_address < kNearWords) return *place_ == return_address_;
        return !read_safely(place_, static_cast<void*>(&found), sizeof found) || found == return_address_;
#else
        return true;
#endif
    }

    // `return_address` is what lies in the call's place for it while the definition runs.
    const void* enter(const binding::Call& call, const void* return_address) {
        return_address_ = return_address;
        return place_ = &call.return_address;
    }

    // Takes what `enter` returned. False if the call was given up for lost meanwhile, as on a fiber that yields in it.
    bool leave(const void* place) {
        if (place != place_) return false;
        place_ = nullptr;
        return true;
    }
    void give_up() { place_ = nullptr; }

private:
    const void* const* place_ = nullptr;
    const void* return_address_ = nullptr;
};

}  // namespace taskscope::adapters
