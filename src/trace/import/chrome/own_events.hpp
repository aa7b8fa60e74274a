// The events of `taskscope export --format chrome` that say more than a slice or a flow can.
#pragma once

#include "trace/import/chrome/timeline.hpp"

namespace taskscope::import::chrome {

class OwnEvents {
public:
    explicit OwnEvents(Draft& draft) : draft_(draft) {}

    void describe_process(const Event& event, Group& group);
    void describe_thread(const Event& event, Track& track);
    // False for a task or a region, which the caller keeps as a slice.
    bool take_slice(const Event& event, Track& track, const Interval& interval);
    void add_message_end(const Event& event, Group& group, Ns time_ns);

private:
    ProcessDraft& process_of(Group& group);
    void describe_task(const Event& event, ProcessDraft& process);

    Draft& draft_;
    TextMap<Link> started_messages_;
};

}  // namespace taskscope::import::chrome
