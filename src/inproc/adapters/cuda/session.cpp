// Obtains CUPTI's buffers. The driver calls InitializeInjection from cuInit, because CUDA_INJECTION64_PATH names this
// library; so CUPTI is loaded only then, whether the program's CUDA runtime is static, shared or absent.
//
// CUPTI serves one tool. If the program turns to it itself, we leave, or never begin.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/cuda/decoding.hpp"
#include "inproc/adapters/cuda/layouts.hpp"
#include "inproc/adapters/cuda/polls.hpp"
#include "inproc/wire/cupti_search.hpp"
#include "inproc/wire/settings.hpp"

namespace taskscope::adapters {
namespace {

using namespace cuda;  // NOLINT(google-build-using-namespace): it is this adapter's own

constexpr std::size_t kBufferBytes = 1 << 20;
constexpr std::uint32_t kMostFunctions = 2048;
constexpr std::array kKinds{Kind::Kernel, Kind::Copy, Kind::Memset, Kind::Context, Kind::Synchronisation};
// Older releases refuse to be asked for these, and deliver them with the others.
constexpr std::array kImpliedKinds{Kind::PeerCopy, Kind::Stream, Kind::EventRecord};

using Requested = void (*)(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records);
using Completed = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t bytes,
                           std::size_t valid);
using Callback = void (*)(void* given, Domain domain, std::uint32_t id, const void* data);

// Each returns 0 or an error.
struct Cupti {
    int (*version)(std::uint32_t*);
    int (*describe)(int, const char**);
    int (*subscribe)(void**, Callback, void*);
    int (*unsubscribe)(void*);
    int (*enable_callback)(std::uint32_t, void*, Domain, std::uint32_t);
    int (*name_of)(Domain, std::uint32_t, const char**);
    int (*set_clock)(std::uint64_t (*)());
    int (*set_thread_ids)(std::uint32_t);
    int (*set_buffers)(Requested, Completed);
    int (*enable)(Kind);
    int (*disable)(Kind);
    int (*next_record)(std::uint8_t*, std::size_t, void**);
    int (*dropped)(void*, std::uint32_t, std::size_t*);
    int (*flush)(std::uint32_t);
    int (*node_id)(void*, std::uint64_t*);
    int (*stream_id)(void*, void*, std::uint8_t, std::uint32_t*);
};

// CUPTI has no records of the calls that the runtime makes of the driver, so both are needed.
struct Interface {
    Domain domain;
    Kind kind;
    const char* switch_name;
    int (*switch_function)(std::uint32_t, std::uint8_t);  // older releases lack it
    std::array<std::atomic<taskscope_name>, kMostFunctions> names;
};

enum class Stage : std::uint8_t { Waiting, Starting, Recording, Ending, Over };

Cupti g_cupti;
std::atomic<Stage> g_stage;
std::atomic<bool> g_wanted_by_program;
std::atomic<std::uint64_t> g_lost;
std::array<Interface, 2> g_interfaces{{{Domain::Driver, Kind::DriverCall, "cuptiActivityEnableDriverApi"},
                                       {Domain::Runtime, Kind::RuntimeCall, "cuptiActivityEnableRuntimeApi"}}};
void* g_subscriber;
pid_t g_owner;
thread_local bool t_inside;

// Our own calls pass the hooks too.
class OwnCalls {
public:
    OwnCalls() : outer_(std::exchange(t_inside, true)), errno_(errno) {}
    OwnCalls(const OwnCalls&) = delete;
    OwnCalls& operator=(const OwnCalls&) = delete;
    ~OwnCalls() {
        t_inside = outer_;
        errno = errno_;
    }

private:
    bool outer_;
    int errno_;
};

bool unseen(std::initializer_list<const char*> because) {
    char text[600] = "the GPU is unseen, because ";
    for (const char* part : because) std::strncat(text, part, sizeof text - std::strlen(text) - 1);
    taskscope_warn(text);
    return false;
}

bool succeeds(int result, const char* what) {
    const char* text = "an unknown error";
    if (result != 0) g_cupti.describe(result, &text);
    return result == 0 || unseen({"CUPTI answered ", text, " when asked to ", what});
}

void report(const taskscope_device_activity& activity) {
    if (taskscope_device_report(&activity) == 0) ++g_lost;
}

// It cannot be taken back, so after we have left it gives what CUPTI's own would.
std::uint64_t read_clock() {
    if (g_stage.load(std::memory_order_relaxed) != Stage::Over) return taskscope_device_clock();
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

taskscope_name name_of_function(const CallRecord& call) {
    const Interface& interface = g_interfaces[call.kind == Kind::DriverCall ? 0 : 1];
    return call.function < kMostFunctions ? interface.names[call.function].load() : 0;
}

// Without a buffer, CUPTI drops records and counts them.
void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    const OwnCalls own;
    void* memory = mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *buffer = memory != MAP_FAILED ? static_cast<std::uint8_t*>(memory) : nullptr;
    *bytes = memory != MAP_FAILED ? kBufferBytes : 0;
    *most_records = 0;
}

void count_dropped(void* context, std::uint32_t stream) {
    std::size_t dropped = 0;
    if (g_cupti.dropped(context, stream, &dropped) == 0) g_lost += dropped;
}

void take_buffer(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*bytes*/, std::size_t valid) {
    const OwnCalls own;
    PollFolder folder(report);
    for (void* record = nullptr;
         valid > 0 && g_stage != Stage::Over && g_cupti.next_record(buffer, valid, &record) == 0;) {
        if (const auto activity = decode(record, name_of_function)) folder.add(*activity);
    }
    count_dropped(context, stream);
    if (buffer != nullptr) munmap(buffer, kBufferBytes);
}

// The runtime makes its context within whichever call comes first, and that may be one that we do not record.
void note_context(const CallData& call) {
    taskscope_device_activity own = activity_of(TASKSCOPE_DEVICE_CALL);
    own.end = taskscope_device_clock();
    own.begin = std::exchange(*call.kept, own.end);
    if (call.site != kCallExit) return;
    own.name = taskscope_intern("cuDevicePrimaryCtxRetain");
    own.thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
    report(own);
}

// No activity record has the stream that a graph was launched in, or its edges.
void note_graph_launch(std::uint32_t id, const CallData& call) {
    taskscope_device_activity launch = activity_of(TASKSCOPE_DEVICE_GRAPH_LAUNCH);
    launch.correlation = call.correlation;
    launch.context = call.context_id;
    const std::uint8_t per_thread = id == kGraphLaunchPerThread ? 1 : 0;
    if (call.site == kCallExit &&
        g_cupti.stream_id(call.context, call.arguments->stream, per_thread, &launch.stream) == 0)
        report(launch);
}

void note_graph_link(bool is_edge, const GraphData& graph) {
    void* other = is_edge ? graph.dependency : graph.original;
    taskscope_device_activity link = activity_of(is_edge ? TASKSCOPE_DEVICE_GRAPH_EDGE : TASKSCOPE_DEVICE_GRAPH_CLONE);
    if (graph.node != nullptr && other != nullptr && g_cupti.node_id(graph.node, &link.object) == 0 &&
        g_cupti.node_id(other, &link.other) == 0)
        report(link);
}

void on_callback(void* /*given*/, Domain domain, std::uint32_t id, const void* data) {
    const OwnCalls own;
    if (domain == Domain::Driver) {
        const auto& call = *static_cast<const CallData*>(data);
        id == kRetainContext ? note_context(call) : note_graph_launch(id, call);
    } else if (const GraphData* graph =
                   domain == Domain::Resource ? static_cast<const ResourceData*>(data)->graph : nullptr) {
        note_graph_link(id == kGraphEdgeCreated, *graph);
    }
}

bool find_functions(void* library) {
    const auto find = [&](const char* name, auto& function) {
        function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
        return function != nullptr;
    };
    Cupti& c = g_cupti;
    for (Interface& interface : g_interfaces) find(interface.switch_name, interface.switch_function);
    return find("cuptiGetVersion", c.version) && find("cuptiGetResultString", c.describe) &&
           find("cuptiSubscribe", c.subscribe) && find("cuptiUnsubscribe", c.unsubscribe) &&
           find("cuptiEnableCallback", c.enable_callback) && find("cuptiGetCallbackName", c.name_of) &&
           find("cuptiActivityRegisterTimestampCallback", c.set_clock) &&
           find("cuptiSetThreadIdType", c.set_thread_ids) && find("cuptiActivityRegisterCallbacks", c.set_buffers) &&
           find("cuptiActivityEnable", c.enable) && find("cuptiActivityDisable", c.disable) &&
           find("cuptiActivityGetNextRecord", c.next_record) && find("cuptiActivityGetNumDroppedRecords", c.dropped) &&
           find("cuptiActivityFlushAll", c.flush) && find("cuptiGetGraphNodeId", c.node_id) &&
           find("cuptiGetStreamIdEx", c.stream_id);
}

bool load_cupti() {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const int major = wire::major_release_of(driver);
    void* library = wire::open_cupti(binding::path_around(binding::find_in_program("cudaMalloc")), major);
    const bool complete = library != nullptr && find_functions(library);
    const bool suits = wire::suits_driver(library, major);
    dlerror();
    if (library == nullptr)
        return unseen({"CUPTI was not found; put the directory of libcupti.so in LD_LIBRARY_PATH, or the file in ",
                       wire::kCuptiVariable});
    if (!suits) return unseen({"its CUPTI is newer than the driver; name another in ", wire::kCuptiVariable});
    std::uint32_t version = 0;
    return (complete && g_cupti.version(&version) == 0 && wire::is_known_cupti(version)) ||
           unseen({"its CUPTI is none of CUDA ", wire::kKnownCuptiReleases, ", which taskscope knows; name one in ",
                   wire::kCuptiVariable});
}

bool enable_calls(Interface& interface) {
    bool one_by_one = interface.switch_function != nullptr;
    for (std::uint32_t id = 1; id < kMostFunctions; ++id) {
        const char* name = nullptr;
        if (g_cupti.name_of(interface.domain, id, &name) != 0 || name == nullptr) continue;
        interface.names[id] = name_for_calls(name);
        if (interface.names[id] != 0) one_by_one = one_by_one && interface.switch_function(id, 1) == 0;
    }
    return one_by_one || succeeds(g_cupti.enable(interface.kind), "record calls");
}

void disable_calls(const Interface& interface) {
    g_cupti.disable(interface.kind);
    for (std::uint32_t id = 1; id < kMostFunctions && interface.switch_function != nullptr; ++id) {
        if (interface.names[id] != 0) interface.switch_function(id, 0);
    }
}

void release_cupti() {
    for (const Kind kind : kKinds) g_cupti.disable(kind);
    for (const Kind kind : kImpliedKinds) g_cupti.disable(kind);
    for (const Interface& interface : g_interfaces) disable_calls(interface);
    g_cupti.set_thread_ids(0);
    g_cupti.unsubscribe(g_subscriber);
}

bool start() {
    if (g_wanted_by_program) return unseen({"the program uses CUPTI itself, as a profiler of its own does"});
    if (std::getenv(wire::kPausedVariable) != nullptr || std::getenv(wire::kFilterVariable) != nullptr)
        return unseen({"it cannot be recorded with --paused, --only or --skip"});
    if (!load_cupti() ||
        !succeeds(g_cupti.subscribe(&g_subscriber, on_callback, nullptr), "serve us, and no other tool"))
        return false;
    bool works = succeeds(g_cupti.set_thread_ids(kSystemThreadIds), "start") &&
                 succeeds(g_cupti.set_clock(read_clock), "use our clock") &&
                 succeeds(g_cupti.set_buffers(give_buffer, take_buffer), "use our buffers");
    for (const Kind kind : kKinds) works = works && succeeds(g_cupti.enable(kind), "record activities");
    for (const Kind kind : kImpliedKinds) {
        const int result = works ? g_cupti.enable(kind) : 0;
        works = works && (result == kInvalidKind || succeeds(result, "record activities"));
    }
    for (const std::uint32_t id : {kRetainContext, kGraphLaunch, kGraphLaunchPerThread})
        works = works && succeeds(g_cupti.enable_callback(1, g_subscriber, Domain::Driver, id), "tell of calls");
    for (const std::uint32_t id : {kGraphEdgeCreated, kGraphNodeCloned})
        works = works && succeeds(g_cupti.enable_callback(1, g_subscriber, Domain::Resource, id), "tell of graphs");
    if (works && std::ranges::all_of(g_interfaces, enable_calls)) return true;
    release_cupti();
    return false;
}

// False unless it was recording.
bool finish(taskscope_device_activity_kind how) {
    if (auto stage = Stage::Recording; getpid() != g_owner || !g_stage.compare_exchange_strong(stage, Stage::Ending))
        return false;
    const OwnCalls own;
    taskscope_device_activity last = activity_of(how);
    last.begin = taskscope_device_clock();
    if (how == TASKSCOPE_DEVICE_BREAK) release_cupti();
    g_cupti.flush(kForcedFlush);
    count_dropped(nullptr, 0);
    last.bytes = g_lost;
    report(last);
    g_stage = Stage::Over;
    return true;
}

void on_other_user(Call& /*call*/) {
    if (t_inside) return;
    g_wanted_by_program = true;
    if (finish(TASKSCOPE_DEVICE_BREAK))
        taskscope_warn("from when the program began to use CUPTI itself, the GPU is unseen");
}

}  // namespace

bool is_runtime(const ElfObject& object) { return object.defines("cuptiActivityGetNextRecord"); }
bool understands(Library& /*library*/) { return true; }

WRAP(cuptiSubscribe, on_other_user)
WRAP(cuptiSubscribe_v2, on_other_user)
WRAP(cuptiActivityRegisterCallbacks, on_other_user)
WRAP(cuptiActivityRegisterCallbacks_v2, on_other_user)
WRAP(cuptiActivityRegisterTimestampCallback, on_other_user)
WRAP(cuptiActivityEnable, on_other_user)

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name for it
extern "C" TASKSCOPE_API int InitializeInjection() {
    if (auto stage = Stage::Waiting;
        taskscope_recording() == 0 || !g_stage.compare_exchange_strong(stage, Stage::Starting))
        return 1;
    const OwnCalls own;
    g_owner = getpid();
    const bool started = start();
    g_stage = started ? Stage::Recording : Stage::Over;
    if (!started) return 1;
    report(activity_of(TASKSCOPE_DEVICE_START));
    static_cast<void>(std::atexit([] { finish(TASKSCOPE_DEVICE_END); }));
    return 1;
}

}  // namespace taskscope::adapters
