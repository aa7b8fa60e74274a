// NVTX's pushed ranges become regions. Each copy of NVTX in the process calls InitializeInjectionNvtx2 at its first
// use, because NVTX_INJECTION64_PATH names this library. It needs neither CUPTI nor a GPU.
#include <taskscope/taskscope.h>
#include <cstddef>
#include <cstdint>

namespace {

// What a push and a pop return without a tool.
constexpr int kUntracked = -2;

struct Attributes {
    static constexpr int kText = 1;
    static constexpr int kRegistered = 3;

    std::uint64_t unused[4];
    int message_type;
    const char* message;
};

using Function = void (*)();

struct Callbacks {
    std::size_t bytes;
    int (*table_of)(int module, Function*** table, unsigned* last);
};

int push_text(const char* text) {
    (taskscope_region_begin)(taskscope_intern(text));
    return kUntracked;
}

int push_unnamed() { return push_text("(NVTX range)"); }

// A registered text's handle is its name.
int push(const Attributes* range) {
    if (range != nullptr && range->message_type == Attributes::kText) return push_text(range->message);
    if (range == nullptr || range->message_type != Attributes::kRegistered) return push_unnamed();
    (taskscope_region_begin)(static_cast<taskscope_name>(reinterpret_cast<std::uintptr_t>(range->message)));
    return kUntracked;
}

int push_in_domain(void* /*domain*/, const Attributes* range) { return push(range); }

int pop() {
    taskscope_region_end();
    return kUntracked;
}

std::uintptr_t register_text(void* /*domain*/, const char* text) { return taskscope_intern(text); }

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX's name for it
extern "C" TASKSCOPE_API int InitializeInjectionNvtx2(const void* (*export_table)(std::uint32_t)) {
    constexpr int kCore = 1;
    constexpr int kDomains = 5;
    const auto* callbacks = static_cast<const Callbacks*>(export_table(1));
    if (callbacks == nullptr || callbacks->bytes < sizeof *callbacks) return 0;
    const auto set = [&](int module, unsigned id, auto function) {
        Function** table = nullptr;
        unsigned last = 0;
        if (callbacks->table_of(module, &table, &last) != 0 && id <= last && table[id] != nullptr)
            *table[id] = reinterpret_cast<Function>(function);
    };
    set(kCore, 8, push);
    set(kCore, 9, push_text);
    set(kCore, 10, push_unnamed);
    set(kCore, 11, pop);
    set(kDomains, 4, push_in_domain);
    set(kDomains, 5, pop);
    set(kDomains, 10, register_text);
    return 1;
}
