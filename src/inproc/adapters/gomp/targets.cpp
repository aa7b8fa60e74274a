// Target constructs, which are tasks if they have `nowait` or `depend`.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "inproc/adapters/gomp/depend.hpp"
#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {
namespace {

constexpr unsigned kNowait = 1;
constexpr int kHostFallback = -2;
constexpr unsigned short kMapByValue = 13;

// libgomp copies a region's table of mapped variables into its task, so these go along as the first entries.
struct TargetHeader {
    Body body;
    taskscope_task task;
    const Library* runtime;
};
constexpr std::size_t kHeaderEntries = sizeof(TargetHeader) / sizeof(void*);

void run_target(void* addresses) {
    TargetHeader header;
    std::memcpy(&header, addresses, sizeof header);
    ensure_worker(*header.runtime);
    taskscope_task_begin(header.task);
    header.body(static_cast<void**>(addresses) + kHeaderEntries);
    taskscope_task_end();
}

// libgomp finds a device's code by the host function's address, so that must stay as it is.
bool runs_on_host(const Library& runtime, int device) {
    int (*count_devices)() = nullptr;
    return device == kHostFallback || (find(runtime, "omp_get_num_devices", count_devices) && count_devices() == 0);
}

void follow_clauses(Call& call, unsigned flags, void** depend) {
    if (depend != nullptr) ((flags & kNowait) != 0 ? order_by_clauses : wait_for_clauses)(call, depend);
}

void on_target(Call& call, int device, Body body, std::size_t count, void** addresses, const std::size_t* sizes,
               const unsigned short* kinds, unsigned flags, void** depend) {
    if ((flags & kNowait) == 0 && depend == nullptr) return;
    const std::size_t entries = kHeaderEntries + count;
    void* table = runs_on_host(call.library(), device)
                      ? std::calloc(entries, sizeof *addresses + sizeof *sizes + sizeof *kinds)
                      : nullptr;
    if (table == nullptr) {
        static std::atomic<bool> warned;
        if (!warned.exchange(true))
            taskscope_warn("target tasks that may run on a device are not timed; they only order other tasks");
        return follow_clauses(call, flags, depend);
    }
    std::uint32_t kind = TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_ENTERS_RUNTIME | TASKSCOPE_SUBMIT_SIBLING_DATA;
    if ((flags & kNowait) == 0 || t_in_final) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    const TargetHeader header{
        body, taskscope_task_submit(taskscope_intern_code(nullptr, address_of(body), call.return_address), kind),
        &call.library()};
    if (depend != nullptr) record_depend_clauses(depend);

    auto* all_addresses = static_cast<void**>(table);
    auto* all_sizes = reinterpret_cast<std::size_t*>(all_addresses + entries);
    auto* all_kinds = reinterpret_cast<unsigned short*>(all_sizes + entries);
    std::memcpy(table, &header, sizeof header);
    std::fill_n(all_kinds, kHeaderEntries, kMapByValue);
    std::copy_n(addresses, count, all_addresses + kHeaderEntries);
    std::copy_n(sizes, count, all_sizes + kHeaderEntries);
    std::copy_n(kinds, count, all_kinds + kHeaderEntries);
    call.replace<1>(run_target);
    call.replace<2>(entries);
    call.replace<3>(all_addresses);
    call.replace<4>(all_sizes);
    call.replace<5>(all_kinds);
    call.then([=] {
        std::free(table);
        taskscope_runtime_leave();
    });
}

void on_target_data(Call& call) { follow_clauses(call, call.argument<unsigned>(5), call.argument<void**>(6)); }

}  // namespace

WRAP(GOMP_target_ext, on_target)
WRAP(GOMP_target_update_ext, on_target_data)
WRAP(GOMP_target_enter_exit_data, on_target_data)

}  // namespace taskscope::adapters::gomp
