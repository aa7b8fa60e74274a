// The contents of a trace as moments, in order of time.
#pragma once

#include "present/export/common/contents.hpp"

namespace taskscope::exporting {

struct Event {
    enum class Kind : std::uint8_t { Submit, Begin, End, Send, Receive, Sample, EnterCollective, LeaveCollective };

    Kind kind = Kind::Begin;
    Ns time_ns = 0;
    std::size_t process = 0;
    const Track* track = nullptr;  // null for a Sample, and for a Submit by an unknown thread
    Slice slice;                   // of a Begin or End; a Submit has only its task and name
    std::size_t index = 0;         // of the message, the counter, or the process's collective
    double value = 0;
};

using Events = Generator<Event>;

// Begins and ends, properly nested; on a Messages track, sends and receives.
Events events_of(const Contents& contents, const Track& track);
// On the process's Messages track.
Events collectives_of(const Contents& contents, const ProcessContents& process);
// Empty if the trace does not tell when tasks were submitted.
Events submissions_of(const Contents& contents, const ProcessContents& process);

// At equal times, an earlier source goes first.
Events in_order(std::vector<Events> sources);
// The events of every track, merged with those of `others`.
Events all_events(const Contents& contents, std::vector<Events> others);

}  // namespace taskscope::exporting
