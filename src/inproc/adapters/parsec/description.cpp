#include "inproc/adapters/parsec/description.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstring>

#include "inproc/adapters/common/spin_lock.hpp"

namespace taskscope::adapters::parsec {
namespace {

using Name = char[48];

std::uint64_t hash_of(const char* first, const char* last, std::uint64_t hash = 0xCBF29CE484222325) {
    for (; first != last; ++first) hash = (hash ^ static_cast<unsigned char>(*first)) * 0x100000001B3;
    return hash;
}

bool read_name(const char* address, Name& name) {
    for (std::size_t i = 0; i < sizeof name && read_safely(address + i, &name[i], 1); ++i) {
        if (name[i] == '\0') return i > 0;
        if (std::isalnum(static_cast<unsigned char>(name[i])) == 0 && name[i] != '_') return false;
    }
    return false;
}

// How parsec_task_class_t and parsec_symbol_t start.
struct ClassHead {
    const char* name;
    std::uint16_t flags;
    std::uint8_t id;
    std::uint8_t flow_count;
    std::uint8_t parameter_count;
    std::uint64_t dependency_goal;
};

struct SymbolHead {
    std::uint32_t flags;
    const char* name;
};

// The task's class is the one pointer near its start that leads to the right name and number of parameters.
const SymbolHead* const* find_symbols(const Task* task, const char* class_name, std::size_t count) {
    constexpr std::size_t kWordsToSearch = 16;
    for (std::size_t i = 0; i < kWordsToSearch; ++i) {
        const auto* candidate = reinterpret_cast<const ClassHead* const*>(task)[i];
        ClassHead head{};
        Name name;
        if (read_safely(candidate, &head, sizeof head) && head.parameter_count == count && read_name(head.name, name) &&
            std::strcmp(name, class_name) == 0)
            return reinterpret_cast<const SymbolHead* const*>(candidate + 1);
    }
    return nullptr;
}

bool read_symbol_name(const SymbolHead* const* slot, Name& name) {
    const SymbolHead* symbol = nullptr;
    SymbolHead head{};
    return read_safely(slot, &symbol, sizeof(void*)) && read_safely(symbol, &head, sizeof head) &&
           read_name(head.name, name);
}

void copy_payload(void* payload, std::size_t bytes, void* values) { std::memcpy(payload, values, bytes); }

struct KnownClass {
    std::atomic<std::uint64_t> key;
    taskscope_class declared;
};

KnownClass g_classes[2 * TASKSCOPE_MAX_CLASSES];
SpinLock g_classes_lock;

// The entry with this key, or else the free one where it belongs. Null if the table is full.
KnownClass* find_class(std::uint64_t key) {
    for (std::size_t step = 0; step < std::size(g_classes); ++step) {
        KnownClass& entry = g_classes[(key + step) % std::size(g_classes)];
        const std::uint64_t found = entry.key.load(std::memory_order_acquire);
        if (found == key || found == 0) return &entry;
    }
    return nullptr;
}

}  // namespace

Description::Description(const Task* task) {
    char text[1024] = "";
    g_parsec.print_task(text, sizeof text, task);
    const char* end = text + std::strlen(text);
    const char* open = std::strrchr(text, '(');
    if (open == nullptr) open = end;
    const std::size_t length = std::min<std::size_t>(open - text, sizeof name_ - 1);
    std::memcpy(name_, text, length);
    name_[length] = '\0';
    if (open != end) parse_parameters(open + 1);
    // Locals follow from the parameters, and the priority may change.
    const char* close = std::find(open, end, ')');
    identity_ = hash_of(std::find(close, end, '{'), end, hash_of(text, close));
    std::int32_t priority = 0;
    if (const char* angle = std::find(close, end, '<');
        angle != end && std::from_chars(angle + 1, end, priority).ec == std::errc())
        priority_ = priority;
}

void Description::parse_parameters(const char* text) {
    const char* end = text + std::strcspn(text, ")");
    while (text < end && count_ < kMaxParameters) {
        values_[count_] = 0;
        if (std::from_chars(text, end, values_[count_]).ec == std::errc()) known_ |= 1U << count_;
        ++count_;
        text = std::find(text, end, ' ') + 1;
    }
}

bool Description::is_startup() const {
    constexpr char kPrefix[] = "Startup for ";
    return std::strncmp(name_, kPrefix, sizeof kPrefix - 1) == 0 || std::strcmp(name_, "Generic Startup") == 0;
}

taskscope_task Description::submit() const {
    if (is_startup()) return taskscope_task_submit(0, TASKSCOPE_TASK_HELPER);
    const taskscope_task task = taskscope_task_submit(taskscope_intern(name_), TASKSCOPE_TASK_EXPLICIT);
    if (priority_.value_or(0) != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, *priority_);
    return task;
}

taskscope_class Description::declare_class(const Task* task) const {
    const SymbolHead* const* symbols = priority_ ? find_symbols(task, name_, count_) : nullptr;
    Name names[kMaxParameters];
    taskscope_field fields[kMaxParameters];
    std::size_t field_count = 0;
    for (std::uint32_t i = 0; i < count_; ++i) {
        if ((known_ >> i & 1) == 0) continue;
        if (symbols == nullptr || !read_symbol_name(symbols + i, names[i]))
            static_cast<void>(std::snprintf(names[i], sizeof(Name), "arg%u", i));
        fields[field_count++] = {names[i], TASKSCOPE_FIELD_SIGNED, 4 * i, 4};
    }
    const taskscope_class_info info{sizeof info, static_cast<std::uint32_t>(4 * count_), name_, fields, field_count,
                                    copy_payload};
    return taskscope_class_declare(&info);
}

void Description::prepare_parameters(const Task* task) {
    if (known_ == 0 || is_startup()) return;
    const std::uint64_t key = hash_of(name_, name_ + std::strlen(name_), std::uint64_t{known_} << 8 | count_) | 1;
    KnownClass* entry = find_class(key);
    if (entry != nullptr && entry->key.load(std::memory_order_acquire) != key) {
        const SpinLock::Guard guard(g_classes_lock);
        if ((entry = find_class(key)) != nullptr && entry->key != key) {
            entry->declared = declare_class(task);
            entry->key.store(key, std::memory_order_release);
        }
    }
    if (entry != nullptr) class_ = entry->declared;
}

void Description::record_parameters() const {
    if (class_ > 0) taskscope_task_payload(class_, const_cast<std::int32_t*>(values_), 0);
}

}  // namespace taskscope::adapters::parsec
