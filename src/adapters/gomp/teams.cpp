// Parallel regions, alone or combined with a loop or sections.
#include <type_traits>

#include "adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {
namespace {

enum class Sharing { Divisible, Sections };

struct TeamBlock {
    void* reductions;  // GOMP_parallel_reductions reads the first word of the data that it is given
    Body body;
    void* data;
    taskscope_task team;
    Sharing sharing;
};

// The region's last barrier comes after this returns, so the tasks that it runs are not nested in the member.
void run_member(void* argument) {
    const auto& block = *static_cast<const TeamBlock*>(argument);
    ensure_worker(block.body);
    const ThreadState outer = t_state;
    t_state = {block.body, false};
    taskscope_part_begin(block.team);
    if (block.sharing == Sharing::Sections) taskscope_task_alone();
    block.body(block.data);
    taskscope_task_end();
    t_state = outer;
}

template <typename Result, typename... Rest>
Result run_team(NextSymbol& symbol, const void* site, Sharing sharing, Body body, void* data, Rest... rest) {
    const auto [function, observed] = symbol.resolve(address_of(body));
    const auto real = reinterpret_cast<Result (*)(Body, void*, Rest...)>(function);
    if (!observed) return real(body, data, rest...);
    ensure_worker(body);
    const taskscope_name name = taskscope_intern_code(nullptr, address_of(body), site);
    TeamBlock block{nullptr, body, data, taskscope_task_submit(name, TASKSCOPE_TASK_TEAM), sharing};
    taskscope_wait_begin(TASKSCOPE_WAIT_TEAM);
    if constexpr (std::is_void_v<Result>) {
        real(run_member, &block, rest...);
        taskscope_wait_end();
    } else {
        block.reductions = *static_cast<void**>(data);
        const Result result = real(run_member, &block, rest...);
        taskscope_wait_end();
        return result;
    }
}

}  // namespace

#define RUN_TEAM(Result, sharing, ...)  \
    static NextSymbol symbol(__func__); \
    return run_team<Result>(symbol, __builtin_return_address(0), Sharing::sharing, __VA_ARGS__)

#define CHUNKED_LOOP(name)                                                                                        \
    TASKSCOPE_API void name(Body body, void* data, unsigned threads, long start, long end, long step, long chunk, \
                            unsigned flags) {                                                                     \
        RUN_TEAM(void, Divisible, body, data, threads, start, end, step, chunk, flags);                           \
    }

#define RUNTIME_LOOP(name)                                                                            \
    TASKSCOPE_API void name(Body body, void* data, unsigned threads, long start, long end, long step, \
                            unsigned flags) {                                                         \
        RUN_TEAM(void, Divisible, body, data, threads, start, end, step, flags);                      \
    }

extern "C" {

TASKSCOPE_API void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
    RUN_TEAM(void, Divisible, body, data, threads, flags);
}

TASKSCOPE_API unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads, unsigned flags) {
    RUN_TEAM(unsigned, Divisible, body, data, threads, flags);
}

TASKSCOPE_API void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count, unsigned flags) {
    RUN_TEAM(void, Sections, body, data, threads, count, flags);
}

CHUNKED_LOOP(GOMP_parallel_loop_static)
CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
CHUNKED_LOOP(GOMP_parallel_loop_guided)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
RUNTIME_LOOP(GOMP_parallel_loop_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

}  // extern "C"
}  // namespace taskscope::adapters::gomp
