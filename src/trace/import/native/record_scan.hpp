// A look through a thread's records before they are decoded.
#pragma once

#include "inproc/wire/record_cursor.hpp"
#include "inproc/wire/thread_records.hpp"
#include "trace/import/native/frame_file.hpp"

namespace taskscope::native {

// Calls `visit(record, tick)` until it returns false.
template <typename Visit>
void scan_records(const FrameFile& file, std::span<const Frame> frames, Visit visit) {
    FrameDecoder decoder(file);
    for (const Frame& frame : frames) {
        wire::RecordCursor cursor(decoder.read(frame), frame.header.first_tick);
        for (wire::Record record; cursor.next(record);) {
            if (!visit(record, cursor.tick())) return;
        }
    }
}

// Whether the definitions hold a record of that kind.
inline bool announces(const FrameFile& file, wire::ExtensionKind kind) {
    const auto definitions = file.streams().find(wire::kDefinitionStream);
    bool found = false;
    if (definitions == file.streams().end()) return false;
    scan_records(file, definitions->second,
                 [&](const wire::Record& record, wire::Tick /*tick*/) { return !(found = record.is(kind)); });
    return found;
}

inline bool comes_with_any_thread(const wire::Record& record) {
    using enum wire::RecordType;
    using enum wire::ExtensionKind;
    return record.type == ThreadBegin || record.type == ThreadEnd || record.type == Clock ||
           record.type == ThreadUsage || record.is(wire::ThreadEvent::kKind) || record.is(LockWait) ||
           record.is(LockHandOver);
}

}  // namespace taskscope::native
