// Parallel regions, alone or combined with a loop or sections; and leagues of teams.
#include "inproc/adapters/common/callers.hpp"
#include "inproc/adapters/gomp/loops.hpp"

namespace taskscope::adapters::gomp {
namespace {

enum class Form : std::uint8_t { Plain, Reductions, Sections, Loop };

struct TeamBlock {
    void* reductions;  // GOMP_parallel_reductions reads the first word of the data that it is given
    Body body;
    void* data;
    taskscope_task team;
    const Library* runtime;
    const Membership* leader;
    Form form;
    Schedule schedule;
    std::uint64_t iterations;

    void operator()() const { taskscope_wait_end(); }
};

__attribute__((noinline)) void run_body(const TeamBlock* block) {
    block->body(block->data);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // so that it is no tail call
}

// The region's last barrier comes after this returns, so the tasks that it runs are not nested in the member.
void run_member(void* argument) {
    const auto& block = *static_cast<const TeamBlock*>(argument);
    ensure_worker(*block.runtime);
    const bool outer = std::exchange(t_in_final, false);
    const Membership outer_team = std::exchange(t_member, {block.leader == &t_member, nullptr});
    taskscope_part_begin(block.team);
    if (block.form == Form::Sections) taskscope_task_alone();
    if (block.form == Form::Loop) {
        taskscope_loop_schedule(block.schedule.kind, block.schedule.chunk, nullptr);
        taskscope_loop_begin(0, block.iterations);
    }
    // Through a pointer, so that no copy of it is made for this call.
    void (*const volatile run)(const TeamBlock*) = run_body;
    run(&block);
    taskscope_loops_flush();
    taskscope_task_end();
    t_member = outer_team;
    t_in_final = outer;
}

taskscope_task submit_team(const Call& call, Body body) {
    ensure_worker(call.library());
    const taskscope_name name = taskscope_intern_code(nullptr, address_of(body), call.return_address);
    const taskscope_name caller =
        name_of_caller({call.return_address, reinterpret_cast<std::uintptr_t>(call.stack()), call.frame_pointer},
                       name_of_compiled_function);
    taskscope_loops_flush();
    const taskscope_task team = taskscope_task_submit(name, TASKSCOPE_TASK_TEAM);
    taskscope_team_caller(team, caller);
    taskscope_wait_begin(TASKSCOPE_WAIT_TEAM);
    return team;
}

void start_team(Call& call, Body body, void** data, Form form, Schedule schedule = {}, std::uint64_t iterations = 0) {
    const TeamBlock block{form == Form::Reductions ? *data : nullptr,
                          body,
                          data,
                          submit_team(call, body),
                          &call.library(),
                          &t_member,
                          form,
                          schedule,
                          iterations};
    call.replace<0>(run_member);
    call.replace<1>(&call.keep<TeamBlock>(block));
}

template <Form Kind>
void on_team(Call& call, Body body, void** data) {
    start_team(call, body, data, Kind);
}

template <taskscope_schedule Kind>
void on_team_with_loop(Call& call, Body body, void** data, unsigned /*threads*/, long start, long end, long step) {
    const Schedule schedule =
        Kind == TASKSCOPE_SCHEDULE_UNKNOWN ? schedule_at_run_time(call.library()) : Schedule{Kind, call.word(6)};
    start_team(call, body, data, Form::Loop, schedule, count_iterations(start, end, step));
}

// On the host, libgomp runs a league's teams one after another on the calling thread.
void on_league(Call& call, Body body) {
    taskscope_part_begin(submit_team(call, body));
    taskscope_loop_schedule(TASKSCOPE_SCHEDULE_DISTRIBUTE, 0, nullptr);
    taskscope_loop_begin(0, TASKSCOPE_UNKNOWN_ITERATIONS);
    call.then([] {
        taskscope_loop_end();
        taskscope_loops_flush();
        taskscope_task_end();
        taskscope_wait_end();
    });
}

}  // namespace

bool is_tail_call_of_member(const void* site) {
    constexpr std::uintptr_t kMostBytes = 32;
    return reinterpret_cast<std::uintptr_t>(site) - reinterpret_cast<std::uintptr_t>(&run_body) < kMostBytes;
}

WRAP(GOMP_parallel, on_team<Form::Plain>)
WRAP(GOMP_parallel_reductions, on_team<Form::Reductions>)
WRAP(GOMP_parallel_sections, on_team<Form::Sections>)
// GCC calls this one for schedule(auto), and then runs a static loop inline.
WRAP(GOMP_parallel_loop_static, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_dynamic, on_team_with_loop<TASKSCOPE_SCHEDULE_DYNAMIC>)
WRAP(GOMP_parallel_loop_guided, on_team_with_loop<TASKSCOPE_SCHEDULE_GUIDED>)
WRAP(GOMP_parallel_loop_nonmonotonic_dynamic, on_team_with_loop<TASKSCOPE_SCHEDULE_DYNAMIC>)
WRAP(GOMP_parallel_loop_nonmonotonic_guided, on_team_with_loop<TASKSCOPE_SCHEDULE_GUIDED>)
WRAP(GOMP_parallel_loop_runtime, on_team_with_loop<TASKSCOPE_SCHEDULE_UNKNOWN>)
WRAP(GOMP_parallel_loop_nonmonotonic_runtime, on_team_with_loop<TASKSCOPE_SCHEDULE_UNKNOWN>)
WRAP(GOMP_parallel_loop_maybe_nonmonotonic_runtime, on_team_with_loop<TASKSCOPE_SCHEDULE_UNKNOWN>)
WRAP(GOMP_teams_reg, on_league)

}  // namespace taskscope::adapters::gomp
