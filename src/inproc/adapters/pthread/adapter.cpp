// Decides what to wrap in this process, and whose calls count.
#include <algorithm>

#include "inproc/adapters/pthread/pthread.hpp"

namespace taskscope::adapters::pthread {
namespace {

using binding::ElfObject;

enum class Kind : std::uint8_t {
    Library,  // it may well be loaded and never used
    Runtime,
    Mpi  // or one of its launchers
};

// An object that defines one of these is not the program's.
constexpr struct {
    const char* name;
    Kind kind;
} kMarks[] = {{"omp_get_thread_num", Kind::Library},
              {"TBB_runtime_version", Kind::Library},
              {"malloc", Kind::Library},
              {"starpu_worker_get_count", Kind::Runtime},
              {"parsec_init", Kind::Runtime},
              {"QUARK_Thread_Rank", Kind::Runtime},
              {"PMPI_Get_version", Kind::Mpi},
              {"opal_init_util", Kind::Mpi},
              {"PMIx_server_init", Kind::Mpi},
              {"slurm_perror", Kind::Mpi}};

// A program that calls one of these itself has a runtime.
constexpr const char* kRuntimeCalls[] = {"GOMP_", "__kmpc_", "taskscope_task_", "_ZN3tbb6detail2r1"};

// They wrap the same functions, and must be the first to run in a new thread.
constexpr const char* kSanitizers[] = {"__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "__hwasan_init"};

struct Range {
    Word begin;
    Word end;
};

Range g_foreign[96];
std::atomic<std::size_t> g_foreign_count;
Range g_program;
std::atomic<bool> g_has_runtime;
std::atomic<bool> g_has_mpi;
bool g_stays_out;

Range code_of(const ElfObject& object) {
    Range range{~Word{0}, 0};
    for (const binding::Segment& segment : std::span(object.segments, object.segment_count)) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
        const Word begin = object.base + segment.p_vaddr;
        range = {std::min(range.begin, begin), std::max(range.end, begin + segment.p_memsz)};
    }
    return range;
}

bool is_foreign(Word address) {
    return std::any_of(g_foreign, g_foreign + g_foreign_count.load(std::memory_order_acquire),
                       [&](const Range& range) { return address >= range.begin && address < range.end; });
}

// The loader's lock is held.
void add_foreign(const ElfObject& object) {
    const Range range = code_of(object);
    if (is_foreign(range.begin) || g_foreign_count == std::size(g_foreign)) return;
    g_foreign[g_foreign_count] = range;
    ++g_foreign_count;
}

bool calls_a_runtime(const ElfObject& program) {
    // The symbols that it only refers to come before those that are hashed.
    const std::uint32_t* table = program.gnu_hash != nullptr ? program.gnu_hash : program.old_hash;
    for (const binding::Symbol& symbol : std::span(program.symbols, table != nullptr ? table[1] : 0)) {
        for (const char* start : kRuntimeCalls) {
            if (std::strncmp(program.name_of(symbol), start, std::strlen(start)) == 0) return true;
        }
    }
    return false;
}

void survey_process() {
    binding::for_each_object([](const ElfObject& object) {
        for (const char* name : kSanitizers) g_stays_out |= object.defines(name);
        if (std::strstr(object.soname(), "libtaskscope") != nullptr) add_foreign(object);
        if (g_program.end != 0) return false;
        g_program = code_of(object);
        const bool holds_archives = object.defines("taskscope_linked_in");
        if (holds_archives) add_foreign(object);
        g_has_runtime = holds_archives || calls_a_runtime(object);
        return false;
    });
}

void list_names(binding::NameFilter& filter) {
    survey_process();
    if (g_stays_out) return;
    for (const auto& [name, kind] : kMarks) filter.add(binding::name_hash(name));
    for (const auto& [name, hook] : thread_hooks()) filter.add(binding::name_hash(name));
    list_lock_names(filter);
}

void note_mark(const ElfObject& object, const char* symbol) {
    for (const auto& [name, kind] : kMarks) {
        // Many a program has an allocator linked in.
        if (std::strcmp(name, symbol) != 0 || (kind == Kind::Library && *object.path == '\0')) continue;
        add_foreign(object);
        if (kind != Kind::Library) g_has_runtime = true;
        if (kind == Kind::Mpi) g_has_mpi = true;
    }
}

binding::Claim claim(const ElfObject& object, const char* symbol) {
    if (g_stays_out) return {};
    const char* soname = object.soname();
    if (std::strcmp(soname, "libc.so.6") != 0 && std::strcmp(soname, "libpthread.so.0") != 0) {
        note_mark(object, symbol);
        return {};
    }
    if (const binding::Hook stand_in = lock_stand_in(object, symbol)) return {stand_in, binding::kStandIn};
    for (const auto& [name, hook] : thread_hooks()) {
        if (std::strcmp(name, symbol) == 0 && (!g_has_runtime || std::strcmp(name, "pthread_create") == 0))
            return {hook};
    }
    return {};
}

}  // namespace

bool has_runtime() { return g_has_runtime.load(std::memory_order_relaxed); }

// MPI loads a great many components and drivers, which cannot be told from the program's libraries.
bool is_programs_code(const void* address) {
    const auto place = reinterpret_cast<Word>(address);
    if (g_has_mpi.load(std::memory_order_relaxed) && (place < g_program.begin || place >= g_program.end)) return false;
    return !is_foreign(place);
}

}  // namespace taskscope::adapters::pthread

constinit const taskscope::binding::Adapter taskscope_adapter{
    taskscope::binding::kAdapterVersion, taskscope::adapters::pthread::list_names, taskscope::adapters::pthread::claim};
