// Parallel regions, alone or combined with a loop or sections.
#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {
namespace {

enum class Form { Plain, Reductions, Sections };

struct TeamBlock {
    void* reductions;  // GOMP_parallel_reductions reads the first word of the data that it is given
    Body body;
    void* data;
    taskscope_task team;
    const Library* runtime;
    bool sections;

    void operator()() const { taskscope_wait_end(); }
};

// The region's last barrier comes after this returns, so the tasks that it runs are not nested in the member.
void run_member(void* argument) {
    const auto& block = *static_cast<const TeamBlock*>(argument);
    ensure_worker(*block.runtime);
    const bool outer = std::exchange(t_in_final, false);
    taskscope_part_begin(block.team);
    if (block.sections) taskscope_task_alone();
    block.body(block.data);
    taskscope_task_end();
    t_in_final = outer;
}

template <Form Kind>
void on_team(Call& call, Body body, void** data) {
    ensure_worker(call.library());
    const taskscope_name name = taskscope_intern_code(nullptr, address_of(body), call.return_address);
    const TeamBlock block{Kind == Form::Reductions ? *data : nullptr,
                          body,
                          data,
                          taskscope_task_submit(name, TASKSCOPE_TASK_TEAM),
                          &call.library(),
                          Kind == Form::Sections};
    call.replace<0>(run_member);
    call.replace<1>(&call.keep<TeamBlock>(block));
    taskscope_wait_begin(TASKSCOPE_WAIT_TEAM);
}

}  // namespace

WRAP(GOMP_parallel, on_team<Form::Plain>)
WRAP(GOMP_parallel_reductions, on_team<Form::Reductions>)
WRAP(GOMP_parallel_sections, on_team<Form::Sections>)
WRAP(GOMP_parallel_loop_static, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_dynamic, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_guided, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_nonmonotonic_dynamic, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_nonmonotonic_guided, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_runtime, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_nonmonotonic_runtime, on_team<Form::Plain>)
WRAP(GOMP_parallel_loop_maybe_nonmonotonic_runtime, on_team<Form::Plain>)

}  // namespace taskscope::adapters::gomp
