#include "import/native/reader.hpp"

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "import/native/thread_decoder.hpp"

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

}  // namespace

Process read_process(const std::string& path) {
    const FrameFile file(path);
    ProcessBuilder builder;
    builder.process().file = path;
    const Metadata metadata = read_metadata(file, builder);
    const TaskNumbering numbering(file);
    builder.add_tasks(numbering.task_count());
    std::vector<std::uint32_t> streams;
    std::vector<ThreadBuilder*> threads;
    for (const auto& [stream, frames] : file.streams()) {
        if (!is_thread_stream(stream)) continue;
        streams.push_back(stream);
        threads.push_back(&builder.add_thread());
    }
    std::vector<DecodedThread> decoded(threads.size());
    const ThreadSource source{file, path, metadata, numbering};
    parallel_for(threads.size(), [&](std::size_t i) { decoded[i] = decode_thread(source, streams[i], *threads[i]); });

    const Ns end_ns = metadata.ending ? metadata.ending->time_ns : 0;
    const std::string missing = why_tails_are_missing(file, metadata, decoded);
    if (!missing.empty()) doubt_open_threads(threads, decoded, end_ns, missing);
    Process process = builder.finish(end_ns);
    // Whole threads may be missing too.
    if (!missing.empty() && process.health.gap.empty()) process.health.note_gap(0, missing);
    process.health.unfinished = why_unfinished(metadata, process);
    if (metadata.ending && metadata.ending->dropped_records > 0) {
        process.health.warnings.push_back(count_of(metadata.ending->dropped_records, "record") +
                                          " did not fit in the recorder's pool");
    }
    return process;
}

Trace read_trace(const std::string& path) {
    std::error_code error;
    const bool directory = fs::is_directory(path, error);
    const std::vector<std::string> files = directory ? trace_files_in(path, error) : std::vector{path};
    if (error) throw InputError("cannot read {}: {}", path, error.message());
    if (files.empty()) throw InputError("{} is not a trace: it holds no {} file", path, wire::kTraceFileExtension);

    std::vector<std::optional<Process>> processes(files.size());
    std::vector<std::string> failures(files.size());
    parallel_for(files.size(), [&](std::size_t i) {
        try {
            processes[i] = read_process(files[i]);
        } catch (const InputError& failure) {
            failures[i] = failure.what();
        }
    });
    Trace trace{path};
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (std::optional<Process>& process = processes[i]) {
            trace.processes.push_back(std::move(*process));
        } else {
            trace.unreadable_files.push_back(failures[i]);
        }
    }
    if (trace.processes.empty()) throw InputError("{}", trace.unreadable_files.front());
    std::stable_sort(trace.processes.begin(), trace.processes.end(), [](const Process& a, const Process& b) {
        return std::tie(a.rank, a.origin_ns) < std::tie(b.rank, b.origin_ns);
    });
    return trace;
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
