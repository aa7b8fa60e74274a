// How an adapter wraps a runtime's functions by name. binding/call.hpp says what a hook can do with a call.
//
//     void on_wait(Call& call, starpu_task* task) { ...before...; call.then([] { ...after... }); }
//     WRAP(starpu_task_wait, on_wait)
//
// A hook names as many of the function's first arguments as it needs; they must be integers or pointers.
#pragma once

#include <taskscope/runtime.h>
#include <utility>

#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters {

using binding::Call;
using binding::ElfObject;
using binding::Library;
using binding::Word;

// Each adapter with such hooks defines these two. The first sorts out, by its symbols alone, an object that only has
// the same names. The second is asked at the library's first call, and may call it; if it says no, calls just pass.
bool is_runtime(const ElfObject& object);
bool understands(Library& library);

// For a runtime of which we can follow one copy at a time. It warns of any other.
bool is_only_copy(const Library& library);

bool judge(Library& library);

inline bool is_observed(Library& library) {
    return library.verdict.load(std::memory_order_acquire) == Library::Verdict::Observed || judge(library);
}

template <typename Function>
bool find(const Library& library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(binding::find_in(library.object, name));
    return function != nullptr;
}

template <typename... Arguments, std::size_t... I>
__attribute__((always_inline)) inline void run_hook(void (*hook)(Call&, Arguments...), Call& call,
                                                    std::index_sequence<I...> /*places*/) {
    hook(call, call.argument<Arguments>(I)...);
}

template <typename... Arguments>
constexpr auto places_of(void (* /*hook*/)(Call&, Arguments...)) {
    return std::index_sequence_for<Arguments...>();
}

template <auto Hook>
void enter(Call& call) {
    if (is_observed(call.library()) && binding::can_continue()) run_hook(Hook, call, places_of(Hook));
}

// The two commonest hooks, and parts of others.
template <taskscope_wait Kind>
void on_wait(Call& call) {
    taskscope_wait_begin(Kind);
    call.then([] { taskscope_wait_end(); });
}

inline void on_runtime_work(Call& call) {
    taskscope_runtime_enter();
    call.then([] { taskscope_runtime_leave(); });
}

// For a hook of many functions, each listed by WRAP_BY_NAME.
const char* name_of_function(const Call& call);

inline int as_int(Word result) { return static_cast<int>(result); }

// As a hook's detail: its name is so particular that any object which defines it is meant.
inline constexpr std::uint32_t kInAnyObject = binding::kStandIn - 1;

// The linker gathers these from all of an adapter's files.
struct alignas(32) NamedHook {
    const char* name;
    binding::Claim claim;
    std::uint32_t hash;
};

}  // namespace taskscope::adapters

#define WRAP_WITH_DETAIL(symbol, detail, ...)                                                      \
    __attribute__((used, section("taskscope_hooks"))) static constinit NamedHook hook_of_##symbol{ \
        #symbol, {enter<__VA_ARGS__>, detail}, binding::name_hash(#symbol)};
#define WRAP(symbol, ...) WRAP_WITH_DETAIL(symbol, 0, __VA_ARGS__)
#define WRAP_BY_NAME(symbol, ...) WRAP_WITH_DETAIL(symbol, binding::name_hash(#symbol), __VA_ARGS__)
