#include "inproc/adapters/common/hooks.hpp"

#include <sched.h>
#include <cerrno>
#include <cstdio>

namespace taskscope::adapters {

extern "C" __attribute__((visibility("hidden"))) NamedHook __start_taskscope_hooks[];
extern "C" __attribute__((visibility("hidden"))) NamedHook __stop_taskscope_hooks[];

namespace {

std::span<const NamedHook> all_hooks() { return {+__start_taskscope_hooks, +__stop_taskscope_hooks}; }

void list_names(binding::NameFilter& filter) {
    for (const NamedHook& hook : all_hooks()) filter.add(hook.hash);
}

binding::Claim claim(const ElfObject& object, const char* name) {
    const std::uint32_t hash = binding::name_hash(name);
    for (const NamedHook& hook : all_hooks()) {
        if (hook.hash == hash && std::strcmp(hook.name, name) == 0 &&
            (hook.claim.detail == kInAnyObject || is_runtime(object)))
            return hook.claim;
    }
    return {};
}

thread_local bool t_judging;

}  // namespace

bool judge(Library& library) {
    // Sites compile this for their StarPU, and GCC 10 has no `using enum`.
    using Verdict = Library::Verdict;
    if (auto verdict = Verdict::Unjudged; library.verdict.load() == Verdict::Unjudged &&
                                          library.verdict.compare_exchange_strong(verdict, Verdict::Judging)) {
        const int saved_errno = errno;
        t_judging = true;
        library.verdict = understands(library) ? Verdict::Observed : Verdict::Forwarded;
        t_judging = false;
        errno = saved_errno;
    }
    while (!t_judging && library.verdict.load() == Verdict::Judging) sched_yield();
    return library.verdict.load() == Verdict::Observed;
}

const char* name_of_function(const Call& call) {
    binding::Binding& binding = *call.binding;
    std::uint32_t place = binding.learnt.load(std::memory_order_relaxed);
    if (all_hooks()[place].hash != binding.detail) {
        for (place = 0; all_hooks()[place].hash != binding.detail;) ++place;
        binding.learnt.store(place, std::memory_order_relaxed);
    }
    return all_hooks()[place].name;
}

bool is_only_copy(const Library& library) {
    static std::atomic<const Library*> chosen;
    const Library* other = chosen.load();
    const bool taken = other != nullptr && other != &library && other->adapter == library.adapter &&
                       other->verdict != Library::Verdict::Forwarded && other->verdict != Library::Verdict::Unjudged;
    if (!taken && chosen.compare_exchange_strong(other, &library)) return true;
    char text[400];
    static_cast<void>(
        std::snprintf(text, sizeof text,
                      "calls to %.250s were not recorded, because the process uses another copy of that runtime too",
                      library.path()));
    taskscope_warn(text);
    return false;
}

}  // namespace taskscope::adapters

constinit const taskscope::binding::Adapter taskscope_adapter{
    taskscope::binding::kAdapterVersion, taskscope::adapters::list_names, taskscope::adapters::claim};
