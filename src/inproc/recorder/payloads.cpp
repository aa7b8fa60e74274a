// <taskscope/payload.h>: task classes, and the records that their writers fill in.
#include <taskscope/payload.h>
#include <algorithm>

#include "inproc/recorder/definitions.hpp"
#include "inproc/wire/record_writer.hpp"

namespace taskscope::recorder {
namespace {

using wire::RecordType;
using wire::Word;

struct PayloadClass {
    std::atomic<taskscope_payload_writer> write;
    std::uint32_t bytes;
};

PayloadClass g_classes[TASKSCOPE_MAX_CLASSES + 1];
taskscope_class g_class_count;

bool is_sound(const taskscope_field& field, std::uint32_t payload_bytes) {
    if (field.name == nullptr || *field.name == '\0') return false;
    if (field.offset > payload_bytes || field.bytes > payload_bytes - field.offset) return false;
    if (field.type == TASKSCOPE_FIELD_TEXT) return true;
    const bool whole = field.type == TASKSCOPE_FIELD_SIGNED || field.type == TASKSCOPE_FIELD_UNSIGNED;
    return (whole && (field.bytes == 1 || field.bytes == 2)) ||
           ((whole || field.type == TASKSCOPE_FIELD_REAL) && (field.bytes == 4 || field.bytes == 8));
}

taskscope_class declare(const taskscope_class_info& info) {
    if (info.field_count > TASKSCOPE_MAX_FIELDS || info.payload_bytes > TASKSCOPE_MAX_PAYLOAD_BYTES) return -E2BIG;
    Word buffer[4 + 4 * TASKSCOPE_MAX_FIELDS];
    wire::RecordWriter record(buffer, RecordType::TaskClass, 0);
    record.word(taskscope_intern(info.name));
    for (const taskscope_field& field : std::span(info.fields, info.field_count)) {
        if (!is_sound(field, info.payload_bytes)) return -EINVAL;
        record.word(taskscope_intern(field.name)).word(field.type).word(field.offset).word(field.bytes);
    }
    const Entry entry;
    if (entry.reentered()) return -EINTR;
    const bool recording = is_recording();
    const HostStateGuard host;
    const LockGuard guard(g_definitions_lock);
    if (g_class_count == TASKSCOPE_MAX_CLASSES) return -E2BIG;
    const taskscope_class id = ++g_class_count;
    buffer[0] = wire::header_word(RecordType::TaskClass, static_cast<Word>(id));
    if (recording) add_definition(record.words());
    g_classes[id].bytes = info.payload_bytes;
    g_classes[id].write.store(info.write, std::memory_order_release);
    return id;
}

// Reserve, fill in place, commit: a writer that crashes leaves no torn record.
__attribute__((always_inline)) inline int write_payload(taskscope_class id, void* data, std::size_t extra_bytes,
                                                        Word flags) {
    const auto write =
        id > 0 && id <= TASKSCOPE_MAX_CLASSES ? g_classes[id].write.load(std::memory_order_acquire) : nullptr;
    if (write == nullptr) return -EINVAL;
    if (extra_bytes > TASKSCOPE_MAX_PAYLOAD_BYTES - g_classes[id].bytes) [[unlikely]] {
        append<RecordType::PayloadRefused>(static_cast<Word>(id));
        return -E2BIG;
    }
    const std::size_t bytes = g_classes[id].bytes + extra_bytes;
    const std::size_t words = (bytes + 7) / 8 * 2;
    ThreadLog& log = t_log;
    const Entry entry;
    if (entry.reentered() || in_mode(mode::kOff)) [[unlikely]] {
        return 0;
    }
    if (log.limit - log.cursor < static_cast<std::ptrdiff_t>(3 + words) && !make_room(3 + words)) return 0;
    Word* out = log.cursor;
    prefetch_ahead(out);
    *out = wire::header_word(RecordType::Padding, 0);
    out += reinterpret_cast<std::uintptr_t>(out) / sizeof(Word) % 2;
    *out++ = wire::header_word(RecordType::Payload, static_cast<Word>(id) | flags);
    *out++ = static_cast<Word>(words);
    // A call to memset would cost more than the rest; the empty statement keeps the compiler from making one.
    for (std::size_t i = 0; i < words; i += 2) {
        std::memset(out + i, 0, 8);
        asm("");
    }
    write(out, bytes, data);
    commit(log, out + words);
    return 1;
}

}  // namespace
}  // namespace taskscope::recorder

namespace recorder = taskscope::recorder;

taskscope_class taskscope_class_declare(const taskscope_class_info* info) {
    const bool whole = info != nullptr && info->size >= sizeof *info && info->write != nullptr &&
                       (info->fields != nullptr || info->field_count == 0);
    return whole ? recorder::declare(*info) : -EINVAL;
}

int taskscope_task_payload(taskscope_class task_class, void* data, size_t extra_bytes) {
    return recorder::write_payload(task_class, data, extra_bytes, 0);
}

int taskscope_task_annotate(taskscope_class task_class, void* data, size_t extra_bytes) {
    return recorder::write_payload(task_class, data, extra_bytes, taskscope::wire::kPayloadOfRunningTask);
}
