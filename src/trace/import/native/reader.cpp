#include "trace/import/native/reader.hpp"

#include <cstring>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/number.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "trace/cluster/clock_survey.hpp"
#include "trace/import/native/device_reader.hpp"
#include "trace/import/native/follower.hpp"
#include "trace/import/native/plain_threads.hpp"
#include "trace/import/native/sample_reader.hpp"
#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {
namespace {

namespace fs = std::filesystem;

bool has_running_task(const Process& process) {
    const TaskTable& tasks = process.tasks;
    for (const TaskId task : tasks.ids()) {
        if (tasks.kind[task] == TaskKind::Explicit && !tasks.has(task, task_flag::kFinished)) return true;
    }
    return false;
}

std::string why_unfinished(const Metadata& metadata, const Process& process) {
    if (metadata.ending && process.samples.lacking == kDamagedSamples) return kDamagedSamples;
    if (!metadata.ending)
        return "the recording stops before the program's end: taskscope was killed or still runs, or the file is cut "
               "short";
    switch (metadata.ending->how) {
        case wire::Ending::Signalled:
            return fmt::format("the program was killed by signal {} ({})", metadata.ending->status,
                               strsignal(metadata.ending->status));
        case wire::Ending::StillRunning: return "the process was still running when the command ended";
        case wire::Ending::Vanished:
            // A forked child is expected to leave through _exit.
            return metadata.forked && !has_running_task(process) ? "" : "the process was killed, or left through _exit";
        default: return "";
    }
}

// Without an end record, or with losses that no thread could report, any thread may lack its last records.
void doubt_open_threads(std::span<ThreadBuilder* const> threads, std::span<const DecodedThread> decoded, Ns end_ns,
                        const std::string& why) {
    for (const ThreadBuilder* thread : threads) end_ns = std::max(end_ns, thread->now_ns());
    for (std::size_t i = 0; i < threads.size(); ++i) {
        if (!decoded[i].ended) threads[i]->lose_until(end_ns, why);
    }
}

// As in a foreign trace that does not show them, all tasks count as submitted when the first began. The workers were
// there by then, though each is first seen with a task.
void forget_submissions(TaskTable& tasks, std::size_t count, std::span<ThreadBuilder* const> threads) {
    const IdRange<TaskId> all{TaskId(0), TaskId(count)};
    Ns first_ns = kNever;
    for (const TaskId task : all) first_ns = std::min(first_ns, tasks.submit_ns[task]);
    for (const TaskId task : all) {
        tasks.submit_ns.plain()[task] = first_ns;
        tasks.creator.plain()[task] = {};
        tasks.parent.plain()[task] = {};
    }
    for (ThreadBuilder* builder : threads) {
        Thread& thread = builder->facts().thread;
        if (!thread.worker) continue;
        thread.lifetime.begin_ns = std::min(thread.lifetime.begin_ns, first_ns);
        thread.worker->lifetime.begin_ns = std::min(thread.worker->lifetime.begin_ns, first_ns);
    }
}

std::string why_tails_are_missing(const FrameFile& file, const Metadata& metadata,
                                  std::span<const DecodedThread> decoded) {
    if (!metadata.damage.empty()) return metadata.damage;
    if (!file.damage().empty()) return file.damage();
    if (!metadata.ending) return "the last records of each thread may be missing";
    std::uint64_t reported = 0;
    for (const DecodedThread& thread : decoded) reported += thread.reported_losses;
    return reported < metadata.ending->dropped_records ? "the recorder's pool stayed full, so records were dropped"
                                                       : "";
}

// A piece of the run is given its share.
Process with_cost_of_sampling(Process process, const Metadata& metadata) {
    if (process.health.recording_ns == kUnobserved || !metadata.ending) return process;
    const double share = ratio(process.whole_duration_ns.value_or(process.duration_ns), metadata.ending->time_ns);
    process.health.recording_ns +=
        scaled(metadata.sampling_cost_ns,
               std::min(share, 1.0) / static_cast<double>(std::max<std::size_t>(process.threads.size(), 1)));
    return process;
}

std::vector<std::string> trace_files_in(const fs::path& directory, std::error_code& error) {
    std::vector<std::string> files;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        // Archives made on macOS add a "._" twin of each file.
        const fs::path& path = entry->path();
        if (path.extension() == wire::kTraceFileExtension && !path.filename().string().starts_with("._"))
            files.push_back(path);
    }
    std::sort(files.begin(), files.end());
    return files;
}

struct ListedProcess {
    Process process;
    std::size_t summary_bytes = 0;
    std::string failure;
};

constexpr std::string_view kWaysToLess =
    "`taskscope summary --statistics-only` reads any size, and `run` records less with --max-size, --skip or --paused";

// What a summary takes at its peak, by measurement: of a trace that is mostly regions or one that is tasks, and for the
// names.
std::size_t estimate_summary_bytes(std::span<const StreamPart> parts, std::size_t definition_bytes, std::size_t tasks) {
    constexpr std::size_t kPerRecordByte = 4;
    constexpr std::size_t kPerTask = 85;
    constexpr std::size_t kPerDefinitionByte = 6;
    std::size_t record_bytes = 0;
    for (const StreamPart& part : parts) {
        for (const Frame& frame : part.frames) record_bytes += frame.header.raw_bytes;
    }
    return kPerRecordByte * record_bytes + kPerTask * tasks + kPerDefinitionByte * definition_bytes;
}

bool fits(std::size_t bytes) {
    constexpr std::size_t kAlwaysFits = std::size_t{32} << 20;
    return bytes <= kAlwaysFits || bytes <= usable_memory_bytes();
}

ListedProcess list_process(const std::string& path) {
    try {
        const FrameFile file(path);
        ListedProcess listed{describe_process(file, path)};
        std::size_t definition_bytes = 0;
        for (const auto& [stream, frames] : file.streams()) {
            for (const Frame& frame : frames) {
                if (stream == wire::kDefinitionStream) definition_bytes += frame.header.raw_bytes;
            }
        }
        const std::vector<StreamPart> parts = whole_streams(file);
        listed.summary_bytes = estimate_summary_bytes(parts, definition_bytes, TaskNumbering(parts).task_count());
        return listed;
    } catch (const InputError& failure) {
        return {.failure = failure.what()};
    }
}

bool is_chosen(const std::vector<std::size_t>& chosen, std::size_t index) {
    return chosen.empty() || std::binary_search(chosen.begin(), chosen.end(), index);
}

void name_missing_ranks(Trace& trace) {
    std::int32_t size = 0;
    std::set<std::int32_t> present;
    for (const Process& process : trace.processes) {
        const auto stated = process.properties.find("ranks");
        if (!process.rank || stated == process.properties.end()) continue;
        size = std::clamp(parse_number<std::int32_t>(stated->second).value_or(0), size, kMaxRanks);
        present.insert(*process.rank);
    }
    std::vector<std::int32_t> missing;
    for (std::int32_t rank = 0; rank < size; ++rank) {
        if (!present.contains(rank)) missing.push_back(rank);
    }
    if (missing.empty()) return;
    trace.unreadable_files.push_back(
        fmt::format("{} has no readable file of {} of {}: not traced, killed early, or left in its spool", trace.path,
                    describe_ranks(missing), size));
}

void check_room(const Listing& listing, const std::vector<std::size_t>& chosen) {
    const std::size_t needed = listing.summary_bytes_of(chosen);
    if (fits(needed)) return;
    const bool several = (chosen.empty() ? listing.summary_bytes.size() : chosen.size()) > 1;
    throw InputError("{} needs about {} of memory, and {} can be had here; {}; {}", listing.trace.path,
                     format_bytes(needed), format_bytes(usable_memory_bytes()),
                     several ? "choose some ranks, as in --process 0-7, or `summary --rank-by-rank`"
                             : "choose a --phase, or a time with --from and --to",
                     kWaysToLess);
}

Process read_totals_of(const std::string& path) {
    Follower follower(path);
    const live::Statistics& totals = follower.update();
    const FrameFile file(path);
    ProcessBuilder builder;
    builder.process().file = path;
    const Metadata metadata = read_metadata(file, builder, &totals);
    Process process = builder.finish(metadata.ending ? metadata.ending->time_ns : 0);
    for (const std::string& missing : {follower.warning(), why_tails_are_missing(file, metadata, {})}) {
        if (!missing.empty()) process.health.note_gap(0, missing);
    }
    if (process.health.unfinished.empty()) process.health.unfinished = why_unfinished(metadata, process);
    return process;
}

}  // namespace

Process read_process(const std::string& path) {
    const FrameFile file(path);
    return read_stretch(file, path, {whole_streams(file)});
}

Process read_stretch(const FrameFile& file, const std::string& path, Stretch stretch) {
    const TaskNumbering numbering(stretch.parts);
    if (const std::size_t needed = estimate_summary_bytes(stretch.parts, 0, numbering.task_count()); !fits(needed)) {
        throw InputError(
            "{} has a stretch that must be read at once and needs about {} of memory, and {} can be had here; {}", path,
            format_bytes(needed), format_bytes(usable_memory_bytes()), kWaysToLess);
    }
    ProcessBuilder builder;
    builder.process().file = path;
    Metadata metadata = read_metadata(file, builder);
    builder.process().origin_ns += builder.process().earlier.time_ns = metadata.clock.skipped_ns = stretch.begin_ns;
    DeviceReader devices(file, metadata, builder.process(), stretch);
    PlainThreads plain_threads;
    if (!devices.used()) plain_threads.read(file, metadata, builder.process(), stretch);
    builder.add_tasks(numbering.task_count());
    std::vector<ThreadBuilder*> threads(stretch.parts.size());
    std::generate(threads.begin(), threads.end(), [&] { return &builder.add_thread(); });
    plain_threads.write_scripts(builder, threads);
    devices.write_scripts(builder, threads);
    std::vector<DecodedThread> decoded(threads.size());
    const ThreadSource source{file, path, metadata, numbering, stretch.after, stretch.until};
    parallel_for(threads.size(), [&](std::size_t i) {
        decoded[i] = decode_thread(source, stretch.parts[i], *threads[i],
                                   devices.used() ? devices.script_of(i) : plain_threads.script_of(i));
    });
    plain_threads.finish(builder, threads);
    devices.finish(builder);
    if (Process& so_far = builder.process(); !so_far.unobserved.submissions.empty()) {
        if (so_far.runtimes.size() == 1) forget_submissions(so_far.tasks, numbering.task_count(), threads);
        if (so_far.runtimes.size() > 1) so_far.unobserved.edges = so_far.unobserved.submitters;
    }
    const Ns end_ns = stretch.until     ? metadata.clock.time_ns(*stretch.until)
                      : metadata.ending ? metadata.ending->time_ns - stretch.begin_ns
                                        : 0;
    const Ns origin_ns = builder.process().origin_ns;
    builder.process().samples = read_samples(file, {origin_ns, origin_ns + std::max<Ns>(0, end_ns)});
    if (stretch.until) {
        for (ThreadBuilder* thread : threads) thread->interrupt_regions(end_ns);
        return with_cost_of_sampling(builder.finish(end_ns), metadata);
    }

    const std::string missing = why_tails_are_missing(file, metadata, decoded);
    if (!missing.empty()) doubt_open_threads(threads, decoded, end_ns, missing);
    Process process = with_cost_of_sampling(builder.finish(end_ns), metadata);
    // Whole threads may be missing too.
    if (!missing.empty() && process.health.gap.empty()) process.health.note_gap(0, missing);
    if (process.health.unfinished.empty()) process.health.unfinished = why_unfinished(metadata, process);
    if (metadata.ending && metadata.ending->dropped_records > 0) {
        process.health.warnings.push_back(count_of(metadata.ending->dropped_records, "record") +
                                          " did not fit in the recorder's pool");
    }
    return process;
}

std::size_t Listing::summary_bytes_of(const std::vector<std::size_t>& chosen) const {
    std::size_t total = 0;
    for (std::size_t i = 0; i < summary_bytes.size(); ++i) total += is_chosen(chosen, i) ? summary_bytes[i] : 0;
    return total;
}

Listing list_trace(const std::string& path) {
    std::error_code error;
    const bool directory = fs::is_directory(path, error);
    const std::vector<std::string> files = directory ? trace_files_in(path, error) : std::vector{path};
    if (error) throw InputError("cannot read {}: {}", path, error.message());
    if (files.empty()) throw InputError("{} is not a trace: it holds no {} file", path, wire::kTraceFileExtension);

    std::vector<ListedProcess> listed(files.size());
    parallel_for(files.size(), [&](std::size_t i) { listed[i] = list_process(files[i]); });
    std::stable_sort(listed.begin(), listed.end(), [](const ListedProcess& a, const ListedProcess& b) {
        return std::tie(a.process.rank, a.process.origin_ns) < std::tie(b.process.rank, b.process.origin_ns);
    });
    Listing listing{{path}};
    for (auto& [process, summary_bytes, failure] : listed) {
        if (failure.empty()) {
            listing.trace.processes.push_back(std::move(process));

            listing.summary_bytes.push_back(summary_bytes);
        } else {
            listing.trace.unreadable_files.push_back(failure);
        }
    }
    if (listing.trace.processes.empty()) throw InputError("{}", listing.trace.unreadable_files.front());
    if (directory) name_missing_ranks(listing.trace);
    return listing;
}

Trace read_trace(const std::string& path, const std::vector<std::size_t>& chosen) {
    Listing listing = list_trace(path);
    check_room(listing, chosen);
    const Progress progress("reading " + path);
    Trace trace = std::move(listing.trace);
    parallel_for(trace.processes.size(), [&](std::size_t i) {
        Process& process = trace.processes[i];
        try {
            if (is_chosen(chosen, i)) process = read_process(process.file);
        } catch (const InputError& failure) {
            if (trace.processes.size() == 1) throw;
            process.health.note_gap(0, failure.what());
        }
    });
    demote_threads_beside_runtimes(trace);
    cluster::align_clocks(trace);
    match_messages(trace);
    device::join_collectives(trace);
    return trace;
}

Trace read_totals(const std::string& path, const std::vector<std::size_t>& chosen) {
    Trace trace = list_trace(path).trace;
    const Progress progress("reading " + path);
    parallel_for(trace.processes.size(), [&](std::size_t i) {
        if (is_chosen(chosen, i)) trace.processes[i] = read_totals_of(trace.processes[i].file);
    });
    return trace;
}

std::size_t count_trace_files(const std::string& path) {
    std::error_code no_directory;
    return trace_files_in(path, no_directory).size();
}

std::string newest_trace(const std::string& directory) {
    std::string newest;
    auto newest_time = fs::file_time_type::min();
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code not_a_trace;
        for (const std::string& file : trace_files_in(entry->path(), not_a_trace)) {
            const fs::file_time_type time = fs::last_write_time(file, not_a_trace);
            if (time > newest_time) newest = entry->path().lexically_normal();
            newest_time = std::max(newest_time, time);
        }
    }
    if (newest.empty())
        throw InputError(
            "there is no trace in the current directory; name one, or record one with `taskscope run -- ./app`");
    return newest;
}

}  // namespace taskscope::native
