#include <sys/ioctl.h>
#include <unistd.h>
#include <chrono>
#include <thread>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "present/json/job_json.hpp"
#include "trace/import/native/activity_reader.hpp"
#include "trace/import/native/reader.hpp"
#include "trace/model/hang.hpp"

namespace taskscope::cli {
namespace {

using native::Activity;

constexpr std::size_t kShownKernels = 8;
constexpr std::size_t kBarWidth = 20;

struct TopArguments {
    std::optional<std::string> trace;
    std::optional<std::string> interval;
    std::optional<std::string> count;
    bool json = false;
};

void write_activity(JsonWriter& json, const Activity& activity) {
    json.field("command", activity.command);
    json.field("host", activity.host);
    json.field("pid", activity.pid);
    json.text_or_null("warning", activity.warning);
    json.field("ended", activity.ended);
    json.field("rank", activity.rank);
    write_blocked(json, activity.blocked);
    json.field("begin_ns", activity.interval.begin_ns);
    json.field("end_ns", activity.interval.end_ns);
    json.objects("workers", activity.workers, [&](const Activity::Worker& worker) {
        json.field("id", worker.id);
        json.field("name", worker.name);
        json.field("tasks", worker.tasks);
        json.field("total_ns", worker.total_ns);
        json.field("executing_ns", worker.executing_ns);
        json.field("sleeping_ns", worker.sleeping_ns);
        json.text_or_null("running", worker.running);
    });
    json.objects("kernels", activity.kernels, [&](const Activity::Kernel& kernel) {
        json.field("name", kernel.name);
        json.field("count", kernel.calls);
        json.field("total_ns", kernel.total_ns);
        json.field("flops", kernel.flops);
        json.field("count_since_start", kernel.all_calls);
    });
}

void write_activity(Page& page, const Activity& activity) {
    page.line(fmt::format("{} (pid {} on {}){}", activity.command, activity.pid, activity.host,
                          activity.ended ? ", ended" : ""),
              Style::Bold);
    page.line(fmt::format("from {} to {}", format_duration(activity.interval.begin_ns),
                          format_duration(activity.interval.end_ns)),
              Style::Faint);
    if (const std::optional<BlockedCall>& call = activity.blocked) {
        page.paragraph("", fmt::format("rank {} has been in {} since {}", activity.rank.value_or(0), describe(*call),
                                       format_duration(call->since_ns)));
    }
    if (!activity.warning.empty()) page.paragraph("warning: ", activity.warning, Style::Warning);
    Table kernels{"lrrrrr", {"kernel", "calls", "total", "mean", "GFlop/s", "since start"}};
    for (const auto& [name, calls, all_calls, total_ns, flops] :
         std::span(activity.kernels).first(std::min(activity.kernels.size(), kShownKernels))) {
        kernels.rows.push_back({name, format_count(calls), format_duration(total_ns),
                                calls > 0 ? format_duration(total_ns / static_cast<Ns>(calls)) : "-",
                                flops && total_ns > 0 ? fmt::format("{:.1f}", ratio(*flops, total_ns)) : "-",
                                format_count(all_calls)});
    }
    Table workers{"lrrrll", {"worker", "tasks", "sleeping", "executing", "", "now in"}};
    for (const Activity::Worker& worker : activity.workers) {
        if (worker.total_ns == 0) continue;
        const double busy = ratio(worker.executing_ns, worker.total_ns);
        workers.rows.push_back({worker.name, format_count(worker.tasks),
                                format_percent(ratio(worker.sleeping_ns, worker.total_ns)), format_percent(busy),
                                bar(busy, kBarWidth), worker.running});
    }
    for (Table* table : {&kernels, &workers}) {
        page.blank();
        if (!table->rows.empty()) page.table(std::move(*table));
    }
    page.blank();
}

// On a terminal, each look takes the place of the one before.
std::string as_screen(const std::string& text) {
    winsize window{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row < 2) return text;
    std::size_t end = 0;
    for (int row = 1; row < window.ws_row && end < text.size(); ++row) end = text.find('\n', end) + 1;
    return "\x1b[H\x1b[2J" + text.substr(0, end);
}

// The ranks' files are not written at one moment, so only calls that have lasted count.
std::vector<std::int32_t> deadlocked_ranks(const std::vector<Activity>& activities) {
    BlockedRanks blocked;
    for (const Activity& activity : activities) {
        if (activity.rank && activity.blocked &&
            activity.interval.end_ns - activity.blocked->since_ns >= kShortestHangNs)
            blocked[*activity.rank] = *activity.blocked;
    }
    return cycle_among(blocked);
}

int run(const TopArguments& arguments) {
    const Ns interval_ns = parse_duration(arguments.interval.value_or("1s"));
    if (interval_ns < 100'000'000) throw UsageError("--interval takes at least 100ms");
    std::size_t looks_left = arguments.count ? parse_count("--count", *arguments.count, 1, UINT32_MAX) : SIZE_MAX;
    const std::string path = arguments.trace ? *arguments.trace : native::newest_trace(".");
    native::ActivityReader reader(path);
    for (;; std::this_thread::sleep_for(std::chrono::nanoseconds(interval_ns))) {
        const std::vector<Activity> activities = reader.read();
        const std::vector<std::int32_t> cycle = deadlocked_ranks(activities);
        if (arguments.json) {
            print(json_object([&](JsonWriter& json) {
                json.field("schema", kJsonSchema);
                json.field("deadlock", cycle);
                json.objects("processes", activities,
                             [&](const Activity& activity) { write_activity(json, activity); });
            }));
        } else {
            Page page(Terminal::of(STDOUT_FILENO));
            if (!cycle.empty())
                page.paragraph("", "Deadlock: these ranks wait for each other: " + describe_cycle(cycle), Style::Bad);
            for (const Activity& activity : activities) write_activity(page, activity);
            if (activities.empty()) page.line(fmt::format("Nothing has been recorded in {} yet.", path));
            print(as_screen(page.text()));
        }
        const bool all_ended = !activities.empty() && std::all_of(activities.begin(), activities.end(),
                                                                  [](const Activity& a) { return a.ended; });
        if (all_ended || --looks_left == 0) return 0;
    }
}

}  // namespace

Command top_command() {
    return {"top", "The workers and kernels of a program that is being recorded", [](Options& options) {
                auto arguments = std::make_shared<TopArguments>();
                declare_trace(options, arguments->trace);
                options.optional("--interval", "TIME", arguments->interval, "Between two looks (1s)");
                options.optional("-n,--count", "N", arguments->count,
                                 "Stop after this many looks; by default, when the program ends");
                options.flag("--json", arguments->json, "Print a JSON object for each look");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
