// The events of taskscope's own exports that say more than a slice or a flow can.
#pragma once

#include "trace/import/chrome/timeline.hpp"
#include "trace/import/common/own_waits.hpp"

namespace taskscope::import::chrome {

class OwnEvents {
public:
    explicit OwnEvents(Draft& draft) : draft_(draft) {}

    void describe_process(const Event& event, Group& group);
    void describe_thread(const Event& event, Track& track);
    // False for a task or a region, which the caller keeps as a slice.
    bool take_slice(const Event& event, Track& track, const Interval& interval);
    void add_message_flow(const Event& event, Group& group, Ns time_ns);
    // Once the tasks have their runs.
    void finish();

private:
    struct NamedEdge {
        std::uint64_t predecessor;
        TaskRef successor;
        bool at_end;
    };

    ProcessDraft& process_of(Group& group);
    OwnWaits& waits_of(Group& group);
    TaskId describe_task(const Event& event, ProcessDraft& process);
    void add_link_end(const Event& event, std::string_view id, bool sends, const LinkEnd& end);

    Draft& draft_;
    std::map<std::uint32_t, OwnWaits> waits_;
    TextMap<Link> started_messages_;
    bool messages_are_numbered_ = false;  // then their flows add nothing
    Pile<NamedEdge> edges_;
    std::map<std::uint32_t, std::uint64_t> first_keys_;  // by process
};

}  // namespace taskscope::import::chrome
