#include "trace/import/dispatch/clocks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "trace/cluster/clock_survey.hpp"
#include "trace/device/device_work.hpp"
#include "trace/model/matching.hpp"

namespace taskscope::import {
namespace {

// As the file has them; alignment is about to hide it.
void note_early_receives(Trace& trace) {
    match_messages(trace);
    for (const Message& message : trace.messages) {
        if (message.to.time_ns >= message.from.time_ns) continue;
        trace.source.anomalies.note(
            AnomalyKind::BackwardEdge, "messages that are received before they are sent; the ranks' clocks are aligned",
            [&] {
                return fmt::format("process {}, {} before process {} sends", message.to.process,
                                   format_duration(message.from.time_ns - message.to.time_ns), message.from.process);
            });
    }
    trace.messages.clear();
}

void retime_remote_edges(Trace& trace) {
    for (Process& process : trace.processes) {
        for (RemoteEdge& edge : process.remote_edges) {
            const Process& other = trace.processes[edge.process];
            edge.released_ns = std::max<Ns>(0, other.origin_ns + other.end_ns(edge.predecessor) - process.origin_ns);
        }
    }
}

}  // namespace

void align_and_match(Trace& trace, bool may_be_skewed) {
    const auto sends = [](const Process& process) { return !process.communication.sends.empty(); };
    if (cluster::has_several_clocks(trace.processes)) {
        note_early_receives(trace);
        cluster::align_clocks(trace);
        retime_remote_edges(trace);
    } else if (const Ns moved_ns = may_be_skewed ? cluster::correct_skew(trace) : 0; moved_ns > 0) {
        trace.source.anomalies.note(AnomalyKind::BackwardEdge,
                                    "clocks by which messages or collectives end before they begin; the ranks are "
                                    "moved as little as mends that",
                                    [&] { return "by up to " + format_duration(moved_ns); });
    }
    if (std::any_of(trace.processes.begin(), trace.processes.end(), sends)) match_messages(trace);
    device::join_collectives(trace);
}

}  // namespace taskscope::import
