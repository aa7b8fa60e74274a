#include "trace/import/native/activity_reader.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/masking.hpp"
#include "base/number.hpp"
#include "inproc/wire/frame.hpp"

namespace taskscope::native {

namespace fs = std::filesystem;

ActivityReader::ActivityReader(std::string path) : path_(std::move(path)) {
    std::error_code error;
    if (!fs::exists(path_, error))
        throw InputError("cannot read {}: {}", path_, error ? error.message() : errno_text(ENOENT));
    if (!fs::is_directory(path_, error)) processes_.emplace(path_, Followed{Follower(path_)});
}

std::vector<Activity> ActivityReader::read() {
    std::error_code error;
    for (fs::directory_iterator entry(path_, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code gone;
        const bool begun = entry->path().extension() == wire::kTraceFileExtension &&
                           entry->file_size(gone) > sizeof(wire::FileHeader) && !gone;
        if (begun) processes_.try_emplace(entry->path(), Followed{Follower(entry->path())});
    }
    std::vector<Activity> activities;
    activities.reserve(processes_.size());
    for (auto& [file, process] : processes_) activities.push_back(process.read());
    return activities;
}

Activity ActivityReader::Followed::read() {
    const live::Statistics& statistics = follower.update();
    const Ns now_ns = std::max(follower.elapsed_ns(), seen_until_ns);
    Activity activity{masked_command(follower.property("command")),
                      follower.property("host"),
                      follower.pid(),
                      follower.ended(),
                      {std::exchange(seen_until_ns, now_ns), now_ns}};
    for (const auto& [stream, now] : statistics.workers) {
        const live::WorkerTotals before = std::exchange(workers[stream], now);
        const Ns total_ns = follower.span_ns(std::max(before.end_tick, now.begin_tick), now.end_tick);
        const Ns executing_ns = std::clamp<Ns>(now.executing_ns - before.executing_ns, 0, total_ns);
        activity.workers.push_back({now.id, now.name != 0 ? follower.name(now.name) : fmt::format("thread {}", now.id),
                                    now.running != 0 && !follower.ended() ? follower.name(now.running) : "",
                                    now.tasks - before.tasks, total_ns, executing_ns,
                                    std::clamp<Ns>(now.sleeping_ns - before.sleeping_ns, 0, total_ns - executing_ns)});
    }
    std::stable_sort(activity.workers.begin(), activity.workers.end(),
                     [](const auto& a, const auto& b) { return a.id < b.id; });

    std::map<std::string, Activity::Kernel> sums;
    for (const auto& [key, totals] : statistics.names) {
        if (key.first != live::Subject::Kernel) continue;
        Activity::Kernel& sum = sums[follower.name(key.second)];
        sum.all_calls += totals.durations.count();
        sum.total_ns += totals.durations.total_ns();
        if (totals.known_flops()) sum.flops = sum.flops.value_or(0) + *totals.flops;
    }
    for (const auto& [name, now] : sums) {
        const Activity::Kernel before = std::exchange(kernels[name], now);
        activity.kernels.push_back({name, now.all_calls - before.all_calls, now.all_calls,
                                    now.total_ns - before.total_ns,
                                    now.flops ? std::optional(*now.flops - before.flops.value_or(0)) : std::nullopt});
    }
    std::stable_sort(activity.kernels.begin(), activity.kernels.end(),
                     [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
    activity.warning = follower.warning();
    activity.rank = parse_number<int>(follower.property("rank"));
    if (const std::optional<live::OpenCall> call = follower.open_call(); call && !follower.ended()) {
        activity.blocked = {follower.name(call->name), call->site != 0 ? follower.name(call->site) : "", call->peer,
                            call->tag, follower.time_ns(call->since)};
    }
    return activity;
}

}  // namespace taskscope::native
