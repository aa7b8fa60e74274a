#include "inproc/adapters/parsec/fields.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/parsec/keywords.hpp"

namespace taskscope::adapters::parsec {
namespace {

// The payload is the writer's bytes, and then the parameters.
struct Source {
    const Task* task;
    const Description& description;
    InfoWriter writer;
    const Keyword* keyword;  // null if the writer is not to be called
};

void write_payload(void* payload, std::size_t bytes, void* data) {
    const auto& source = *static_cast<const Source*>(data);
    const std::span<const std::int32_t> parameters = source.description.parameters();
    if (source.keyword != nullptr) source.writer(payload, source.task, source.keyword->bytes);
    std::memcpy(static_cast<char*>(payload) + bytes - parameters.size_bytes(), parameters.data(),
                parameters.size_bytes());
}

struct KnownClass {
    std::atomic<std::uint64_t> key;
    taskscope_class declared;
    bool calls_writer;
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

void warn_of_writer(const Description& task, const char* obstacle) {
    char text[400];
    static_cast<void>(std::snprintf(
        text, sizeof text, "the writer of PaRSEC's task class %s was not called, because %s", task.name(), obstacle));
    taskscope_warn(text);
}

// Its parameters come after the writer's fields, less those that the writer has too.
taskscope_class declare(const Description& task, std::span<const taskscope_field> written, std::size_t written_bytes) {
    const TaskClass* task_class = task.belonging().task_class;
    const std::size_t parameter_count = task.parameters().size();
    const bool has_symbols = task.is_ptg() && task_class != nullptr && task_class->parameter_count == parameter_count;
    Name names[Description::kMaxParameters];
    taskscope_field fields[TASKSCOPE_MAX_FIELDS];
    taskscope_field* end = std::copy(written.begin(), written.end(), fields);
    for (std::uint32_t i = 0; i < parameter_count && end != std::end(fields); ++i) {
        if ((task.known_parameters() >> i & 1) == 0) continue;
        if (!has_symbols || !read_parameter_name(task_class, i, names[i]))
            static_cast<void>(std::snprintf(names[i], sizeof(Name), "arg%u", i));
        if (std::none_of(fields, end, [&](const taskscope_field& f) { return std::strcmp(f.name, names[i]) == 0; }))
            *end++ = {names[i], TASKSCOPE_FIELD_SIGNED, static_cast<std::uint32_t>(written_bytes) + 4 * i, 4};
    }
    if (end == fields) return 0;
    const taskscope_class_info info{sizeof info,
                                    static_cast<std::uint32_t>(written_bytes + 4 * parameter_count),
                                    task.name(),
                                    fields,
                                    static_cast<std::size_t>(end - fields),
                                    write_payload};
    return taskscope_class_declare(&info);
}

void learn(const Source& source, KnownClass& entry) {
    const Description& task = source.description;
    if (source.keyword == nullptr) {
        if (source.writer != nullptr && source.writer != g_parsec.plain_writer)
            warn_of_writer(task, "no keyword in PaRSEC's dictionary says what it writes");
    } else if (source.keyword->bytes > TASKSCOPE_MAX_PAYLOAD_BYTES - task.parameters().size_bytes()) {
        warn_of_writer(task, "it writes more than the 16 KiB that a task's fields may take");
    } else if (const KeywordFields written(*source.keyword, task.is_ptg()); !written.fields().empty()) {
        entry.declared = declare(task, written.fields(), source.keyword->bytes);
        entry.calls_writer = true;
        return;
    }
    entry.declared = declare(task, {}, 0);
}

}  // namespace

void record_fields(const Task* task) {
    const Description description(task);
    const TaskClass* task_class = description.belonging().task_class;
    const InfoWriter writer = task_class != nullptr ? writer_of(task_class) : nullptr;
    Source source{task, description, writer, writer != nullptr ? keyword_of(description) : nullptr};
    const std::uint64_t shape = std::uint64_t{description.known_parameters()} << 8 | description.parameters().size();
    const auto keyword = reinterpret_cast<std::uintptr_t>(source.keyword);
    const std::uint64_t key = (hash_of(description.name(), shape) + keyword * 0x9E3779B97F4A7C15) | 1;
    KnownClass* entry = find_class(key);
    if (entry != nullptr && entry->key.load(std::memory_order_acquire) != key) {
        const SpinLock::Guard guard(g_classes_lock);
        if ((entry = find_class(key)) != nullptr && entry->key != key) {
            learn(source, *entry);
            entry->key.store(key, std::memory_order_release);
        }
    }
    if (entry == nullptr || entry->declared <= 0) return;
    if (!entry->calls_writer) source.keyword = nullptr;
    taskscope_task_payload(entry->declared, &source, 0);
}

}  // namespace taskscope::adapters::parsec
