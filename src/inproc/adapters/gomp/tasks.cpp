// Explicit tasks, taskloops and detach events.
#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/gomp/depend.hpp"
#include "inproc/adapters/gomp/task_block.hpp"

namespace taskscope::adapters::gomp {
namespace {

constexpr unsigned kFinal = 1U << 1;
constexpr unsigned kDepend = 1U << 3;
constexpr unsigned kPriority = 1U << 4;
constexpr unsigned kLoopIf = 1U << 10;
constexpr unsigned kNoGroup = 1U << 11;
constexpr unsigned kReduction = 1U << 12;
constexpr unsigned kDetach = 1U << 13;

// An event handle is the address of libgomp's task, which is longer than 128 bytes.
AddressMap<taskscope_task, 7> g_task_of_event;

inline void run_body(TaskHeader& header) {
    const bool outer = std::exchange(t_in_final, header.final);
    header.body(header.arguments());
    t_in_final = outer;
    taskscope_task_end();
}

void run_task(void* block) {
    auto& header = *static_cast<TaskHeader*>(block);
    ensure_worker(*header.runtime);
    if (header.detached) {
        *static_cast<void**>(header.arguments()) = header.mirror[0];
        g_task_of_event[header.mirror[0]] = header.task;
    }
    taskscope_task_begin(header.task);
    run_body(header);
}

void run_chunk(TaskHeader& header, void* const* bounds) {
    ensure_worker(*header.runtime);
    std::memcpy(header.arguments(), bounds, 2 * sizeof(void*));
    taskscope_part_begin(header.task);
    run_body(header);
}

void run_chunk_in_place(void* block) {
    auto& header = *static_cast<TaskHeader*>(block);
    run_chunk(header, header.mirror);
}

void run_chunk_by_handle(void* block) {
    const auto& handle = *static_cast<const ChunkHandle*>(block);
    run_chunk(*handle.block, handle.bounds);
    std::free(handle.block);
}

struct Creation {
    explicit Creation(const Call& call) : block(call) {}

    void operator()() const {
        if (block.header() == nullptr) return;
        if (detached) g_task_of_event[block.header()->mirror[0]] = block.header()->task;
        if (waits) taskscope_wait_end();
        taskscope_runtime_leave();
    }

    bool detached = false;
    bool waits = false;
    TaskBlock block;
};

// Older compilers pass fewer arguments; `flags` says which of the later ones exist.
void on_task(Call& call, Body body, void* data, Copy /*copy*/, long /*size*/, long /*alignment*/, bool deferrable,
             unsigned flags) {
    auto& creation = call.keep<Creation>(call);
    if (creation.block.header() == nullptr) return;
    creation.detached = (flags & kDetach) != 0;
    std::uint32_t kind = TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_ENTERS_RUNTIME | TASKSCOPE_SUBMIT_SIBLING_DATA;
    if (!deferrable || t_in_final) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    if (creation.detached) kind |= TASKSCOPE_SUBMIT_DETACHED;
    const taskscope_task task =
        taskscope_task_submit(taskscope_intern_code(nullptr, address_of(body), call.return_address), kind);
    if ((flags & kDepend) != 0) record_depend_clauses(call.argument<void**>(7));
    if ((flags & kPriority) != 0 && call.argument<int>(8) != 0)
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, call.argument<int>(8));
    creation.block.pass_in(call, run_task, task, creation.detached && data != nullptr,
                           (flags & kFinal) != 0 || t_in_final);
}

void on_taskloop(Call& call, Body body, void** data, Copy copy, long /*size*/, long /*alignment*/, unsigned flags,
                 unsigned long /*tasks*/, int priority) {
    auto& creation = call.keep<Creation>(call);
    if (creation.block.header() == nullptr) return;
    // libgomp opens and closes the loop's taskgroup by internal calls.
    creation.waits = (flags & kNoGroup) == 0;
    std::uint32_t kind = TASKSCOPE_TASK_BATCH | TASKSCOPE_SUBMIT_ENTERS_RUNTIME;
    if ((flags & kLoopIf) == 0 || t_in_final) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    if (creation.waits) taskscope_group_begin();
    const taskscope_task batch =
        taskscope_task_submit(taskscope_intern_code(nullptr, address_of(body), call.return_address), kind);
    if (priority != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, priority);
    creation.block.pass_in(call, run_chunk_in_place, batch, false, (flags & kFinal) != 0 || t_in_final);
    if (copy != nullptr) TaskBlock::use_handles(call, run_chunk_by_handle);
    if ((flags & kReduction) != 0) creation.block.header()->mirror[2] = data[2];
    if (creation.waits) taskscope_wait_begin(TASKSCOPE_WAIT_GROUP);
}

void on_fulfil(Call& /*call*/, void* event) { taskscope_task_release(g_task_of_event[event]); }

}  // namespace

WRAP(GOMP_task, on_task)
WRAP(GOMP_taskloop, on_taskloop)
WRAP(GOMP_taskloop_ull, on_taskloop)
WRAP(omp_fulfill_event, on_fulfil)
WRAP(omp_fulfill_event_, on_fulfil)

}  // namespace taskscope::adapters::gomp
