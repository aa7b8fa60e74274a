// One thread's records of calls, payloads, events, monitors, marks, switches and folds.
#pragma once

#include "inproc/wire/record_cursor.hpp"
#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

class TaskNumbering;

class MeasurementDecoder {
public:
    MeasurementDecoder(const Metadata& metadata, const TaskNumbering& numbering, ThreadBuilder& builder)
        : metadata_(metadata), row_(numbering), builder_(builder), facts_(builder.facts().measurements) {}

    // False for a record of another kind. The builder's clock has been moved to it.
    bool apply(const wire::Record& record);
    // Right after a submission.
    void mark_submitted() {
        if (!marks_.empty()) apply_marks();
    }
    // What recording has cost the thread so far, by estimate.
    Ns recording_ns(std::uint64_t logged_events) const;

private:
    bool extend(const wire::Record& record);
    void withdraw_flops(LabelId name);
    void apply_marks();
    void mark(const wire::Record& record);
    void add_payload(const wire::Record& record);
    void add_monitor_run(wire::FieldReader fields);
    void add_task_events(wire::FieldReader fields);

    const Metadata& metadata_;
    const TaskNumbering& row_;
    ThreadBuilder& builder_;
    MeasurementFacts& facts_;
    std::uint64_t folded_calls_ = 0;
    std::uint64_t folded_events_ = 0;
    // By who marked: a task that runs on top of that one has nothing to do with the mark.
    std::map<std::pair<TaskId, Attribute>, std::int64_t> marks_;
};

}  // namespace taskscope::native
