#include "present/export/common/contents.hpp"

#include <fmt/format.h>
#include <queue>

#include "present/timeline/palette.hpp"

namespace taskscope::exporting {
namespace {

BigVector<Delivery> deliveries_of(const Trace& trace, const std::vector<Ns>& offsets_ns) {
    BigVector<Delivery> deliveries;
    deliveries.reserve(trace.messages.size());
    for (const auto& [from, to, bytes, tag] : trace.messages) {
        // Only an end with a row of its own tells an empty message from one of unknown size.
        deliveries.push_back({from.process, to.process, from.time_ns + offsets_ns[from.process],
                              to.time_ns + offsets_ns[to.process],
                              bytes != 0 || from.row ? std::optional(bytes) : std::nullopt, tag});
        if (!from.row || !to.row) continue;
        deliveries.back().send = &trace.processes[from.process].communication.sends[from.row.value];
        deliveries.back().receive = &trace.processes[to.process].communication.receives[to.row.value];
    }
    std::stable_sort(deliveries.begin(), deliveries.end(),
                     [](const Delivery& a, const Delivery& b) { return a.send_ns < b.send_ns; });
    return deliveries;
}

std::string thread_name(const Thread& thread) {
    if (thread.worker) return thread.worker->name;
    if (!thread.name.empty()) return thread.name;
    return thread.main ? "main thread" : fmt::format("thread {}", thread.system_id);
}

bool runs_plasma(const Process& process) {
    return std::any_of(process.runtimes.begin(), process.runtimes.end(),
                       [](const Runtime& runtime) { return runtime.name == "QUARK" || runtime.name == "PLASMA"; });
}

// A window, a fold or a GPU's streams make waits that slices cannot express.
bool has_plain_waits(const Process& process) {
    return process.unobserved.submitters.empty() && process.unobserved.dependencies.empty() &&
           !process.whole_duration_ns && !process.measurements.folded && !devices_are_workers(process) &&
           std::ranges::none_of(process.waits, [](const Wait& wait) { return wait.kind == WaitKind::Device; });
}

}  // namespace

std::string_view name_of(SliceKind kind) {
    constexpr std::array<std::string_view, 4> kNames{"task", "activity", "region", "transfer"};
    return kNames[static_cast<std::size_t>(kind)];
}

std::string ProcessContents::memory_name(std::uint32_t node) const {
    const bool named = node < process.memory_nodes.size() && !process.memory_nodes[node].empty();
    return named ? process.memory_nodes[node] : fmt::format("node {}", node);
}

Generator<TaskId> ProcessContents::tasks() const {
    for (const TaskId task : numbers.in_order()) {
        if (process.tasks.counted(task)) co_yield task;
    }
}

Contents::Contents(const Trace& trace, std::span<const MessageEdge> message_edges, const OpenTrace* open,
                   ContentsOptions options)
    : crossings(crossings_of(trace, message_edges)) {
    constexpr std::pair<Cause, const char*> kActivities[] = {{Cause::Serial, "program"},
                                                             {Cause::Runtime, "runtime"},
                                                             {Cause::Transfer, "fetching"},
                                                             {Cause::Executing, "assisting"},
                                                             {Cause::Communication, "communicating"},
                                                             {Cause::Lock, "locking"},
                                                             {Cause::Unknown, "unknown"}};
    for (const auto& [cause, text] : kActivities)
        activities_[cause] = intern({text, SliceKind::Activity, std::string(colour_of(cause))});
    transfer_ = intern({"transfer", SliceKind::Transfer, std::string(colour_of(Cause::Transfer))});
    const std::vector<Ns> offsets_ns = trace.offsets_ns();
    messages = deliveries_of(trace, offsets_ns);
    const bool communicates =
        !messages.empty() || (options.keeps_waits && std::ranges::any_of(trace.processes, [](const Process& own) {
                                  return !own.communication.collectives.empty();
                              }));
    for (const Process& process : trace.processes) {
        const std::size_t index = processes.size();
        const std::string name =
            process.rank ? fmt::format("rank {}", *process.rank) : fmt::format("process {}", index);
        const bool has_graph = open != nullptr && open->processes[index].graph();
        processes.push_back({process, index, name, offsets_ns[index], last_task_id,
                             has_graph ? &*open->processes[index].graph() : nullptr});
        processes.back().keeps_waits = options.keeps_waits && has_graph && has_plain_waits(process);
        last_task_id += processes.back().numbers.last_number();
        end_ns = std::max(end_ns, offsets_ns[index] + process.duration_ns);
        add_names(process);
        add_thread_tracks(processes.back());
        add_transfer_tracks(processes.back());
        if (communicates) processes.back().message_track = add_track(Track::Kind::Messages, index, "messages").index;
    }
    add_message_ends();
    for (Track& track : tracks) {
        track.shows_waits =
            options.plasma_waits && track.worker != nullptr && runs_plasma(processes[track.process].process);
        if (track.shows_waits) wait_ = intern({"wait", SliceKind::Activity, "#000000"});
    }
    if (last_task_id >= TaskId::kNone) throw InputError("an export holds at most {} tasks", TaskId::kNone - 1);
}

NameId Contents::intern(SliceName name) {
    const auto [entry, added] = name_ids_.try_emplace({name.kind, name.text}, NameId(names.size()));
    if (added) names.push_back(std::move(name));
    return entry->second;
}

void Contents::add_names(const Process& process) {
    Column<LabelId, LabelNames>& by_label = label_names_.emplace_back(process.labels.size());
    const auto need = [&](LabelId id, NameId LabelNames::*use, SliceKind kind, const char* suffix = "") {
        if (by_label[id].*use) return;
        const Label& label = process.labels[id];
        const std::string colour = *suffix != '\0' ? std::string(kNeutralColour) : label.colour.str();
        by_label[id].*use =
            intern({label.name + suffix, kind, colour, label.source.empty() ? label.site : label.source});
    };
    const TaskTable& tasks = process.tasks;
    bool ran_tasks = !process.waits.empty();
    for (const TaskId task : tasks.ids()) {
        const LabelId label = tasks.kernel[task];
        if (!tasks.first_strand[task] && !tasks.counted(task)) continue;
        if (tasks.counted(task)) {
            need(label, &LabelNames::kernel, SliceKind::Task);
        } else if (tasks.kind[task] == TaskKind::Member) {
            need(label, &LabelNames::parallel_region, SliceKind::Activity);
        } else if (tasks.kind[task] == TaskKind::Callback) {
            need(label, &LabelNames::callback, SliceKind::Activity, kCallbackSuffix);
        } else if (tasks.kind[task] != TaskKind::Explicit) {
            continue;
        } else if (tasks.has(task, task_flag::kFinished)) {
            need(label, &LabelNames::cut, SliceKind::Activity, " (cut)");
        } else {
            need(label, &LabelNames::unfinished, SliceKind::Activity, " (unfinished)");
        }
        ran_tasks = true;
    }
    ran_tasks_.push_back(ran_tasks);
    for (const Thread& thread : process.threads) {
        for (const Region& region : thread.regions) need(region.name, &LabelNames::region, SliceKind::Region);
    }
}

Track& Contents::add_track(Track::Kind kind, std::size_t process, std::string name) {
    return tracks.emplace_back(Track{kind, tracks.size(), process, std::move(name)});
}

void Contents::add_thread_tracks(ProcessContents& process) {
    for (const ThreadId id : process.process.threads.ids()) {
        const Thread& thread = process.process.threads[id];
        Track& track = add_track(Track::Kind::Thread, process.index, thread_name(thread));
        track.thread = id;
        track.worker = thread.worker ? &*thread.worker : nullptr;
        process.track_of_thread.push_back(track.index);
        if (!thread.regions.empty())
            add_track(Track::Kind::Regions, process.index, track.name + " regions").thread = id;
    }
}

void Contents::add_message_ends() {
    std::uint32_t index = 0;
    for (const Delivery& message : messages) {
        tracks[processes[message.sender].message_track.value()].message_ends.push_back({index, false});
        tracks[processes[message.receiver].message_track.value()].message_ends.push_back({index++, true});
        end_ns = std::max({end_ns, message.send_ns, message.receive_ns});
    }
    const auto time_of = [&](const DeliveryEnd& end) {
        return end.receives ? messages[end.message].receive_ns : messages[end.message].send_ns;
    };
    for (Track& track : tracks) {
        std::stable_sort(track.message_ends.begin(), track.message_ends.end(),
                         [&](const DeliveryEnd& a, const DeliveryEnd& b) { return time_of(a) < time_of(b); });
    }
}

// Transfers over one link may overlap, so a link has as many tracks as it needs.
void Contents::add_transfer_tracks(const ProcessContents& process) {
    using FreeFrom = std::pair<Ns, std::size_t>;
    using Rows = std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>>;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Rows> links;
    std::uint32_t row = 0;
    for (const Transfer& transfer : process.process.transfers) {
        Rows& rows = links[{transfer.from_node, transfer.to_node}];
        std::size_t track = tracks.size();
        if (!rows.empty() && rows.top().first <= transfer.interval.begin_ns) {
            track = rows.top().second;
            rows.pop();
        } else {
            add_track(Track::Kind::Transfers, process.index,
                      fmt::format("{} to {}", process.memory_name(transfer.from_node),
                                  process.memory_name(transfer.to_node)));
        }
        tracks[track].transfers.push_back(row++);
        rows.emplace(transfer.interval.end_ns, track);
    }
}

}  // namespace taskscope::exporting
