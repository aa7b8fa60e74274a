// The submissions and waits that taskscope's own exports carry beside their slices (docs/export.md).
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

class Facts {
public:
    void add(std::string_view name, const FieldValue& value) { all_.emplace_back(name, value); }
    std::optional<std::int64_t> number(std::string_view name) const;
    Ns time_ns(std::string_view name) const;  // or kNoTime
    std::string text(std::string_view name) const;

private:
    const FieldValue* find(std::string_view name) const;

    std::vector<std::pair<std::string_view, FieldValue>> all_;
};

// Of one process. It changes nothing in an export that keeps no waits.
class OwnWaits {
public:
    OwnWaits(Draft& draft, ProcessDraft& process) : draft_(draft), process_(process) {}

    void describe_process(const Facts& facts);
    void describe_thread(Lane& lane, const Facts& facts);
    // In order of time, for each lane. `task` is none for an activity.
    void begin_slice(Lane& lane, Ns time_ns, TaskId task, NameId name, const Facts& facts);
    void end_slice(Lane& lane, Ns time_ns);
    // False if the export does not tell who waited for it.
    bool add_message_end(bool sends, const Facts& facts);
    void add_collective(const Facts& facts);
    // Puts acts in the place of the lanes' runs.
    void finish();

private:
    struct Piece {
        enum class Sequel : std::uint8_t { End, Resumption, Yield };

        Interval interval;
        TaskId task;  // none for the thread's own code
        TaskId team;
        Sequel sequel = Sequel::End;
        std::optional<WaitKind> wait;
        std::uint32_t awaited_count = 0;
    };

    struct Row {
        Lane* lane = nullptr;
        Pile<Piece> pieces;
        Pile<Act> awaited;  // piece after piece
        Pile<Act> moments;  // submissions, and the begins of groups
        bool in_piece = false;
    };

    class Player;

    Row* row_numbered(std::optional<std::int64_t> thread);
    Row* row_of(const Lane& lane);
    TaskId task_named(std::string_view reference);
    void add_submissions(Row& row, std::string_view list);
    void add_awaited(Row& row, Piece& piece, std::string_view list);
    static Request request_of(const Facts& facts);

    Draft& draft_;
    ProcessDraft& process_;
    bool rank_is_worker_ = false;
    std::map<std::int64_t, Row> rows_;
    std::map<const Lane*, std::int64_t> numbers_;
};

}  // namespace taskscope::import
