// Splits libFuzzer's input into the files of one trace, and reads them. The importer may refuse them with an
// InputError; if it does not, the trace must keep the promises that the analyses rely on.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "trace/import/dispatch/formats.hpp"

#ifndef TASKSCOPE_FUZZ_FILES
#define TASKSCOPE_FUZZ_FILES "trace"
#endif

namespace taskscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSeparator = "\n==next file==\n";

class Scratch {
public:
    Scratch() {
        std::string name = fs::temp_directory_path() / "taskscope-fuzz-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) std::abort();
        directory = name;
        fs::create_directory(directory / "t");
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code error;
        fs::remove_all(directory, error);
    }

    fs::path directory;
};

void require(bool promise, const char* what) {
    if (promise) return;
    fmt::print(stderr, "broken promise: {}\n", what);
    std::abort();
}

void check_thread(const Process& process, const Thread& thread) {
    const auto inside = [&](const Interval& interval) {
        return 0 <= interval.begin_ns && interval.begin_ns <= interval.end_ns && interval.end_ns <= process.duration_ns;
    };
    Ns now_ns = 0;
    for (const StrandId strand : thread.strands) {
        require(inside(process.strands.interval(strand)), "strands lie inside the process");
        require(std::exchange(now_ns, process.strands.end_ns[strand]) <= process.strands.begin_ns[strand],
                "strands follow each other");
    }
    std::vector<Interval> open;
    for (const Region& region : thread.regions) {
        require(inside(region.interval) && region.name.value < process.labels.size(), "regions are sound");
        require(region.depth <= open.size(), "depths have no holes");
        if (region.depth < open.size())
            require(open[region.depth].end_ns <= region.interval.begin_ns, "regions of one depth follow each other");
        open.resize(region.depth);
        require(open.empty() || region.interval.end_ns <= open.back().end_ns, "regions nest");
        open.push_back(region.interval);
    }
    for (const State& state : thread.states) require(inside(state.interval), "states lie inside the process");
}

void check_promises(const Trace& trace) {
    require(!trace.processes.empty(), "there is a process");
    for (const Process& process : trace.processes) {
        for (const Thread& thread : process.threads) check_thread(process, thread);
        for (const TaskId task : process.tasks.ids()) {
            require(process.tasks.submit_ns[task] >= 0, "submissions lie after the start");
            require(
                !process.tasks.counted(task) || process.tasks.first_strand[task] || !process.unobserved.times.empty(),
                "a counted task ran");
        }
    }
    for (const Message& message : trace.messages) {
        for (const Message::End& end : {message.from, message.to}) {
            require(end.process < trace.processes.size(), "messages join processes");
            require(!end.thread || end.thread.value < trace.processes[end.process].threads.size(), "threads exist");
        }
    }
}

void read_input(std::string_view input) {
    static const Scratch scratch;
    const std::initializer_list<const char*> names{TASKSCOPE_FUZZ_FILES};
    for (const char* name : names) {
        const std::string_view part = input.substr(0, input.find(kSeparator));
        input.remove_prefix(std::min(input.size(), part.size() + kSeparator.size()));
        fs::remove(scratch.directory / name);
        if (!part.empty()) std::ofstream(scratch.directory / name, std::ios::binary) << part;
    }
    try {
        check_promises(import::read_trace(names.size() == 1 ? scratch.directory / *names.begin() : scratch.directory));
    } catch (const InputError& refusal) {
        require(std::string_view(refusal.what()).find(scratch.directory.native()) != std::string_view::npos,
                "a refusal names the file");
    }
}

}  // namespace
}  // namespace taskscope

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    taskscope::read_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
