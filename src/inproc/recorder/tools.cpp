#include "inproc/recorder/tools.hpp"

#include <dlfcn.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/names.hpp"

namespace taskscope::recorder {
namespace {

constexpr std::size_t kEventTypes = TASKSCOPE_EVENT_REGION_END + 1;
constexpr std::size_t kCallbacksPerType = 16;
constexpr std::size_t kMaxTransfersInFlight = 4096;

// Never changed or freed, so that a thread can still call one that another has just unregistered.
struct Callback {
    taskscope_callback function;
    void* data;
    const Callback* next_known;
};

struct Transfer {
    std::uint64_t id;
    std::uint64_t bytes;
    std::uint32_t from_node;
    std::uint32_t to_node;
};

enum class Stage { Named, Running, Terminated };

std::atomic<const Callback*> g_callbacks[kEventTypes][kCallbacksPerType];
std::atomic<std::size_t> g_places_used[kEventTypes];
const Callback* g_known;
Arena g_arena;
YieldingLock g_lock;

char* g_paths;
std::atomic<Stage> g_stage{Stage::Named};
YieldingLock g_loading_lock;

Transfer g_transfers[kMaxTransfersInFlight];
std::size_t g_transfer_count;

const Callback* known_callback(taskscope_callback function, void* data) {
    for (const Callback* known = g_known; known != nullptr; known = known->next_known) {
        if (known->function == function && known->data == data) return known;
    }
    auto* added = static_cast<Callback*>(g_arena.allocate(sizeof(Callback)));
    if (added == nullptr) return nullptr;
    *added = {function, data, g_known};
    return g_known = added;
}

int register_callback(taskscope_event_type type, taskscope_callback function, void* data) {
    const auto row = static_cast<std::size_t>(type);
    if (row >= kEventTypes || function == nullptr) return -EINVAL;
    const LockGuard guard(g_lock);
    const Callback* callback = known_callback(function, data);
    if (callback == nullptr) return -ENOMEM;
    auto* const places = g_callbacks[row];
    if (std::find(places, places + kCallbacksPerType, callback) != places + kCallbacksPerType) return 0;
    const auto place = static_cast<std::size_t>(std::find(places, places + kCallbacksPerType, nullptr) - places);
    if (place == kCallbacksPerType) return -E2BIG;
    places[place].store(callback);
    g_places_used[row].store(std::max(g_places_used[row].load(), place + 1));
    return 0;
}

int unregister_callback(taskscope_event_type type, taskscope_callback function, void* data) {
    const auto row = static_cast<std::size_t>(type);
    if (row >= kEventTypes) return -EINVAL;
    const LockGuard guard(g_lock);
    for (auto& place : g_callbacks[row]) {
        const Callback* callback = place.load();
        if (callback == nullptr || callback->function != function || callback->data != data) continue;
        place.store(nullptr);
        return 0;
    }
    return -ENOENT;
}

void load_tool(const char* path) {
    void* library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    if (void* entry = library != nullptr ? dlsym(library, "taskscope_tool_main") : nullptr)
        return reinterpret_cast<decltype(&taskscope_tool_main)>(entry)(register_callback, unregister_callback);
    char text[1024];
    static_cast<void>(std::snprintf(text, sizeof text, "cannot load the tool %s: %s", path, dlerror()));
    dprintf(STDERR_FILENO, "taskscope: %s\n", text);
    taskscope_warn(text);
}

void terminate_tools() {
    end_live_workers([](const WorkerIdentity& worker) { tell_tools_of_driver(TASKSCOPE_EVENT_DRIVER_DEINIT, worker); });
    tell_tools(TASKSCOPE_EVENT_TERMINATE, {}, {});
    g_stage.store(Stage::Terminated);
}

void deliver(taskscope_event_type type, const WorkerIdentity& worker, taskscope_event& event) {
    const int saved_errno = errno;
    event.size = sizeof event;
    event.type = type;
    event.time_ns = live_clock_ns();
    event.worker = worker.id;
    event.device = worker.device;
    event.worker_kind = text_of(worker.kind);
    if (event.name == nullptr) event.name = "";
    for (const auto& place : std::span(g_callbacks[type], g_places_used[type].load())) {
        if (const Callback* callback = place.load()) callback->function(&event, callback->data);
    }
    errno = saved_errno;
}

void load_tools() {
    const HostStateGuard host;
    const LockGuard guard(g_loading_lock);
    if (g_stage.load() != Stage::Named) return;
    char* rest = nullptr;
    for (const char* path = strtok_r(g_paths, ":", &rest); path != nullptr; path = strtok_r(nullptr, ":", &rest))
        load_tool(path);
    // Registered after the tools' own destructors, so it runs before them.
    static_cast<void>(std::atexit(terminate_tools));
    taskscope_event event{};
    deliver(TASKSCOPE_EVENT_INIT, {}, event);
    g_stage.store(Stage::Running);
}

}  // namespace

bool name_tools(const char* paths) {
    if (paths == nullptr || *paths == '\0') return false;
    g_paths = g_arena.copy(paths);
    return g_paths != nullptr;
}

bool tools_want(taskscope_event_type type) {
    if (g_paths == nullptr) return false;
    if (g_stage.load() == Stage::Named) load_tools();
    return g_stage.load() == Stage::Running && g_places_used[type].load() != 0;
}

void tell_tools(taskscope_event_type type, const WorkerIdentity& worker, taskscope_event event) {
    if (tools_want(type)) deliver(type, worker, event);
}

void tell_tools_of_driver(taskscope_event_type type, const WorkerIdentity& worker) {
    tell_tools(type, worker, {.name = text_of(worker.name), .to_node = worker.memory_node});
}

void tell_tools_of_transfer_start(const WorkerIdentity& worker, const taskscope_event& event) {
    {
        const LockGuard guard(g_lock);
        if (g_transfer_count == kMaxTransfersInFlight) g_transfers[0] = g_transfers[--g_transfer_count];
        g_transfers[g_transfer_count++] = {event.transfer, event.bytes, event.from_node, event.to_node};
    }
    tell_tools(TASKSCOPE_EVENT_TRANSFER_START, worker, event);
}

void tell_tools_of_transfer_end(const WorkerIdentity& worker, std::uint64_t id) {
    taskscope_event event{.transfer = id};
    {
        const LockGuard guard(g_lock);
        Transfer* const end = g_transfers + g_transfer_count;
        Transfer* const found = std::find_if(g_transfers, end, [&](const Transfer& t) { return t.id == id; });
        if (found == end) return;
        event.bytes = found->bytes;
        event.from_node = found->from_node;
        event.to_node = found->to_node;
        *found = g_transfers[--g_transfer_count];
    }
    tell_tools(TASKSCOPE_EVENT_TRANSFER_END, worker, event);
}

void reset_tools_after_fork() {
    g_lock.unlock();
    g_loading_lock.unlock();
}

}  // namespace taskscope::recorder
