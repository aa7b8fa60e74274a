#include "cli/outline_reader.hpp"

#include <fmt/format.h>
#include <taskscope/runtime.h>

#include "base/parallel.hpp"
#include "trace/import/native/reader.hpp"
#include "trace/import/native/skimmer.hpp"

namespace taskscope::cli {
namespace {

constexpr std::size_t kMostLoadedAtOnce = std::size_t{256} << 20;
constexpr std::size_t kOutlineSteps = 1024;
constexpr std::size_t kMostStages = 64;

class ThreadSketch {
public:
    ThreadSketch(const native::Metadata& metadata, wire::Tick last_tick)
        : metadata_(metadata),
          step_ticks_((std::max(last_tick, metadata.clock.origin) - metadata.clock.origin) / kOutlineSteps + 1),
          step_end_(metadata.clock.origin + step_ticks_),
          since_(metadata.clock.origin) {}

    void skim(const native::FrameFile& file, const native::StreamPart& part) {
        native::Skimmer skimmer(file, part);
        skimmer.advance(UINT64_MAX, [&](const wire::Record& record) {
            follow(record, skimmer.tick());
            if (skimmer.ended_a_phase()) phase_ends_ns.push_back(metadata_.clock.time_ns(skimmer.tick()));
        });
        pass_until(skimmer.tick());
    }

    Outline::Row row() const {
        Outline::Row result{name_};
        for (const wire::Tick ticks : at_work_) result.at_work.push_back(static_cast<float>(ratio(ticks, step_ticks_)));
        return result;
    }

    std::optional<wire::Word> worker;
    std::uint64_t tasks = 0;
    std::vector<Ns> phase_ends_ns;

private:
    void follow(const wire::Record& record, wire::Tick tick) {
        using enum wire::RecordType;
        switch (record.type) {
            case TaskSubmit:
                tasks += record.payload[0] % 8 == TASKSCOPE_TASK_EXPLICIT ? 1 : 0;
                if ((record.payload[0] & TASKSCOPE_SUBMIT_ENTERS_RUNTIME) != 0) enter(tick, false);
                return;
            case PartBegin:
            case TaskBegin: return enter(tick, true);
            case RuntimeEnter:
            case WaitBegin:
            case StateBegin: return enter(tick, false);
            case TaskEnd:
            case TaskSuspend:
                while (!open_.empty() && open_.back() == 0) leave(tick);
                return leave(tick);
            case RuntimeLeave:
            case WaitEnd:
            case StateEnd:
                if (!open_.empty() && open_.back() == 0) leave(tick);
                return;
            case ThreadBegin:
                name_ = record.payload[1] != 0 ? "main thread" : fmt::format("thread {}", record.payload[0]);
                return;
            case WorkerBegin:
                worker = record.payload[0];
                if (std::string name = metadata_.text(record.payload[1]); !name.empty()) name_ = std::move(name);
                return;
            default: return;
        }
    }

    void enter(wire::Tick tick, bool is_task) {
        pass_until(tick);
        open_.push_back(is_task ? 1 : 0);
    }

    void leave(wire::Tick tick) {
        pass_until(tick);
        if (!open_.empty()) open_.pop_back();
    }

    void pass_until(wire::Tick tick) {
        if (tick <= since_) return;
        const bool in_task = !open_.empty() && open_.back() != 0;
        for (; tick > step_end_ && step_ + 1 < kOutlineSteps; ++step_, step_end_ += step_ticks_) {
            if (in_task) at_work_[step_] += step_end_ - since_;
            since_ = step_end_;
        }
        if (in_task) at_work_[step_] += tick - since_;
        since_ = tick;
    }

    const native::Metadata& metadata_;
    std::string name_;
    wire::Tick step_ticks_;
    wire::Tick step_end_;
    wire::Tick since_;
    std::size_t step_ = 0;
    std::vector<wire::Word> open_;  // 1 for a task, 0 for a wait or the runtime
    std::vector<wire::Tick> at_work_ = std::vector<wire::Tick>(kOutlineSteps);
};

// They tile the run.
std::vector<Outline::Stage> stages_of(std::vector<Ns> phase_ends_ns, Ns duration_ns) {
    std::sort(phase_ends_ns.begin(), phase_ends_ns.end());
    const Ns shortest_ns = duration_ns / static_cast<Ns>(kMostStages);
    std::vector<Outline::Stage> stages(1);
    for (const Ns end_ns : phase_ends_ns) {
        if (stages.back().interval.duration_ns() >= shortest_ns)
            stages.push_back({{stages.back().interval.end_ns, stages.back().interval.end_ns}});
        stages.back().interval.end_ns = end_ns;
        ++stages.back().phases;
    }
    stages.back().interval.end_ns = duration_ns;
    return stages;
}

Outline outline_of_file(const std::string& path) {
    const native::FrameFile file(path);
    ProcessBuilder builder;
    builder.process().file = path;
    const native::Metadata metadata = native::read_metadata(file, builder);
    const std::vector<native::StreamPart> parts = native::whole_streams(file);
    wire::Tick last_tick = 0;
    for (const native::StreamPart& part : parts) last_tick = std::max(last_tick, part.frames.back().header.last_tick);
    std::vector<ThreadSketch> threads(parts.size(), ThreadSketch(metadata, last_tick));
    parallel_for(parts.size(), [&](std::size_t i) { threads[i].skim(file, parts[i]); });

    Outline outline{.command = builder.process().command, .duration_ns = metadata.clock.time_ns(last_tick)};
    outline.incomplete = !file.damage().empty() ? file.damage() : metadata.damage;
    if (!metadata.ending || metadata.ending->how != wire::Ending::Exited)
        outline.incomplete = "the program did not reach its own end";
    if (metadata.ending && metadata.ending->dropped_records > 0) outline.incomplete = "records were dropped";
    std::multimap<std::optional<wire::Word>, const ThreadSketch*> in_order;
    std::vector<Ns> phase_ends_ns;
    for (const ThreadSketch& thread : threads) {
        in_order.emplace(thread.worker, &thread);
        outline.tasks += thread.tasks;
        phase_ends_ns.insert(phase_ends_ns.end(), thread.phase_ends_ns.begin(), thread.phase_ends_ns.end());
    }
    for (const auto& [worker, thread] : in_order) outline.rows.push_back(thread->row());
    outline.stages = stages_of(std::move(phase_ends_ns), outline.duration_ns);
    return outline;
}

}  // namespace

std::optional<Outline> outline_of_long_run(const std::string& path, const std::vector<std::size_t>& chosen) {
    if (native::count_trace_files(path) == 0 && !path.ends_with(wire::kTraceFileExtension)) return std::nullopt;
    const native::Listing listing = native::list_trace(path);
    const std::size_t count = listing.trace.processes.size();
    const std::size_t index = chosen.empty() ? 0 : chosen.front();
    if ((chosen.empty() ? count : chosen.size()) != 1 || index >= count ||
        listing.summary_bytes[index] <= kMostLoadedAtOnce)
        return std::nullopt;
    Outline outline = outline_of_file(listing.trace.processes[index].file);
    outline.memory_bytes = listing.summary_bytes[index];
    return outline;
}

}  // namespace taskscope::cli
