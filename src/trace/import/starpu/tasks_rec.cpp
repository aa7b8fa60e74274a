#include <array>

#include "trace/import/common/line_reader.hpp"
#include "trace/import/starpu/job_id.hpp"
#include "trace/import/starpu/reader.hpp"

namespace taskscope::import::starpu {
namespace {

// Those from kOwnTime on are taskscope's additions.
enum Key : std::uint8_t {
    kJobId,
    kName,
    kModel,
    kFile,
    kLine,
    kDependsOn,
    kEndDependencies,
    kPriority,
    kTag,
    kWorkerId,
    kMemoryNode,
    kSubmitTime,
    kReadyTime,
    kStartTime,
    kEndTime,
    kGFlop,
    kIteration,
    kParameters,
    kHandles,
    kModes,
    kSizes,
    kMpiRank,
    kOwnTime,
    kSequence,
    kWorkerName,
    kWorkerKind,
    kCancelled,
    kKeyCount
};

constexpr std::array<std::string_view, kKeyCount> kKeyNames{
    "JobId",    "Name",    "Model",     "File",       "Line",       "DependsOn", "EndDependencies",
    "Priority", "Tag",     "WorkerId",  "MemoryNode", "SubmitTime", "ReadyTime", "StartTime",
    "EndTime",  "GFlop",   "Iteration", "Parameters", "Handles",    "Modes",     "Sizes",
    "MPIRank",  "OwnTime", "Sequence",  "WorkerName", "WorkerKind", "Cancelled"};

// Our own RW also stands for a write of which the runtime did not say whether it reads.
AccessMode mode_of(std::string_view letters, bool own) {
    if (contains(letters, "X")) return AccessMode::Reduce;
    if (contains(letters, "W") && contains(letters, "C")) return AccessMode::Commute;
    if (contains(letters, "RW")) return own ? AccessMode::Write : AccessMode::Update;
    if (contains(letters, "W")) return AccessMode::Overwrite;
    return contains(letters, "R") ? AccessMode::Read : AccessMode::Unordered;
}

bool gives_data_back(std::string_view name) {
    return name == "_starpu_data_acquire_cb_release" || name == "_starpu_data_acquire_cb_post";
}

std::uint64_t parse_hexadecimal(std::string_view text) {
    if (text.starts_with("0x")) text.remove_prefix(2);
    std::uint64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value, 16);
    return value;
}

class TaskListReader {
public:
    TaskListReader(InputFile& file, Draft& draft)
        : file_(file), lines_(file), draft_(draft), time_unit_(draft.time_unit_or(unit::kMilliseconds)) {
        for (ProcessDraft& process : draft.processes) {
            for (Lane& lane : process.lanes) {
                if (lane.worker) workers_[{process.index, lane.worker->id}] = &lane;
            }
        }
    }

    void read(bool graph_follows) {
        const bool alone = draft_.source.producer.empty();
        read_within_limits([&] { read_lines(); }, [&] { return lines_.place(); });
        draft_.count("records", records_);
        draft_.count("entries of DependsOn", dependencies_);
        std::uint64_t named = 0;
        for (const ProcessDraft& process : draft_.processes) named += process.task_by_key.size();
        draft_.note(
            AnomalyKind::Gap, "jobs that others depend on, but that have no record", [&] { return file_.path(); },
            named - std::min(named, jobs_));
        if (alone) draft_.unobserved.transfers = "tasks.rec holds no transfers";
        if (own_) {
            for (const auto& [index, rank] : own_ranks_) draft_.processes[index].description.rank = rank;
            return;
        }
        draft_.source.producer = "StarPU";
        if (!draft_.runtime) draft_.runtime = {.name = "StarPU"};
        const bool edges_hidden = tagged_ && !tasks_depend_ && !graph_follows;
        draft_.unobserved.edges =
            edges_hidden ? "the tasks have tags, and dependencies between tags are only in dag.dot; name the directory "
                           "that holds both files"
                         : "";
        if (exchanges_data_ && !graph_follows) {
            draft_.unobserved.edges =
                "dependencies between ranks are only in dag.dot; name the directory that holds both files";
        }
    }

private:
    struct Value {
        std::string text;
        std::size_t line = 0;  // 0 if the record lacks it
    };

    void read_lines() {
        std::string last_key;
        std::string usual_last_key;
        bool cut = false;
        const auto ends_early = [&] { return usual_last_key == "MPIRank" && last_key != "MPIRank" && !has(kMpiRank); };
        while (const auto line = lines_.next()) {
            if (line->empty()) {
                if (!last_key.empty()) usual_last_key = std::exchange(last_key, {});
                end_record();
            } else if (line->starts_with('#')) {
                own_ = own_ || (records_ == 0 && draft_.recognise_own_export(*line));
            } else if (!line->starts_with('%') && !line->starts_with('+')) {
                // StarPU puts this field last, and forgets the blank line after it.
                if (last_key == "EndDependencies" && has(kJobId) && !own_ && opens_record(*line)) end_record();
                const std::size_t colon = line->find(':');
                last_key = trimmed(line->substr(0, colon));
                // Records end alike, which tells a cut from a missing line end.
                cut =
                    lines_.unterminated() && (colon == std::string_view::npos || line->ends_with(':') || ends_early());
                if (cut) break;
                if (colon == std::string_view::npos) lines_.fail(quoted(*line) + " is not of the form 'Name: value'");
                add_field(last_key, trimmed(line->substr(colon + 1)));
            }
        }
        cut = cut || (!own_ && !last_key.empty() && ends_early());
        if (cut || file_.cut_short()) draft_.note_cut(file_.path(), lines_.number());
        end_record();
    }

    // After an EndDependencies. Where other fields may follow it, they are never those that open a record.
    static bool opens_record(std::string_view line) {
        const std::string_view key = trimmed(take_until(line, ':'));
        return key == "Name" || key == "Model" || key == "File" || key == "JobId" || key == "Control";
    }

    void add_field(std::string_view name, std::string_view value) {
        if (first_line_ == 0) first_line_ = lines_.number();
        const auto* key = std::find(kKeyNames.begin(), kKeyNames.end(), name);
        if (key == kKeyNames.end() || value.empty() || (own_ && value == "-" && *key == "SubmitTime")) return;
        Value& field = record_[static_cast<std::size_t>(key - kKeyNames.begin())];
        if (field.line != 0 && *key == "JobId") lines_.fail("a second JobId in one record; a blank line is missing");
        field.text.append(field.line != 0 ? " " : "").append(value);
        field.line = lines_.number();
    }

    bool has(Key key) const { return record_[key].line != 0; }
    std::string_view text(Key key) const { return record_[key].text; }

    [[noreturn]] void fail(Key key, std::string_view cause) const {
        throw InputError("{}: in {}, {}", lines_.place_of(record_[key].line), kKeyNames[key], cause);
    }

    Ns time(Key key) const {
        if (!has(key)) return kNoTime;
        const auto time_ns = parse_scaled(text(key), time_unit_);
        if (!time_ns) fail(key, why_no_time(text(key), time_unit_));
        return *time_ns;
    }

    template <typename Number>
    std::optional<Number> number(Key key) const {
        std::string_view list = text(key);
        return parse_number<Number>(take_word(list));
    }

    TaskRef job(Key key, std::string_view word, std::optional<int> rank) {
        std::optional<JobId> id = JobId::parse(word);
        if (!id) fail(key, quoted(word) + " is not a job id");
        if (!id->rank) id->rank = rank;
        return id->task_in(draft_);
    }

    void note(AnomalyKind kind, std::string_view what) {
        draft_.note(kind, what, [&] { return lines_.place_of(first_line_); });
    }

    void end_record() {
        if (first_line_ == 0) return;
        ++records_;
        if (has(kJobId)) {
            add_job();
        } else {
            note(has(kStartTime) ? AnomalyKind::Repaired : AnomalyKind::Ignored, "records without a JobId; ignored");
        }
        for (Value& field : record_) {
            field.text.clear();
            field.line = 0;
        }
        first_line_ = 0;
    }

    void add_job() {
        std::optional<int> rank = number<int>(kMpiRank);
        if (rank < 0) rank.reset();
        TaskRef self = job(kJobId, text(kJobId), rank);
        ProcessDraft& process = draft_.processes[self.process];
        if (own_ && has(kMpiRank)) own_ranks_[self.process] = rank;
        // A task that regenerates itself keeps its id.
        if (process.task(self.task).kind == TaskKind::Explicit) {
            self.task = process.add_task({});
        } else {
            ++jobs_;
        }
        for (const Key key : {kDependsOn, kEndDependencies}) {
            std::replace(record_[key].text.begin(), record_[key].text.end(), ',', ' ');
            std::string_view list = text(key);
            for (std::string_view word; !(word = take_word(list)).empty();) {
                draft_.add_edge(job(key, word, process.description.rank), self, key == kEndDependencies);
                dependencies_ += key == kDependsOn ? 1 : 0;
            }
        }
        for (const auto& [key, member] :
             {std::pair(kSubmitTime, &DraftTask::submit_ns), std::pair(kReadyTime, &DraftTask::ready_ns)}) {
            if (has(key)) process.see(process.task(self.task).*member = time(key));
        }
        if (has(kStartTime)) add_body(process, self.task);
        if (rank && !has(kStartTime) && text(kName) == kJoinName) process.task(self.task).kind = TaskKind::Join;
        if (!has(kStartTime) && has(kCancelled)) process.cancel(self.task, draft_.name(text(kCancelled)));
        if (rank && !own_ && !has(kStartTime) && gives_data_back(text(kName))) {
            // Its submission is the arrival of a message, and no act of the program.
            DraftTask& release = process.task(self.task);
            release.ready_ns = std::exchange(release.submit_ns, kNoTime);
            exchanges_data_ = true;
        }
    }

    void add_body(ProcessDraft& process, TaskId task) {
        const NameId kernel = draft_.name(text(has(kName) ? kName : kModel));
        process.give_body(task, kernel);
        if (Label& label = draft_.names[kernel]; label.site.empty() && has(kFile) && has(kLine))
            label.site = fmt::format("{}:{}", text(kFile).substr(text(kFile).rfind('/') + 1), text(kLine));
        tagged_ = tagged_ || text(kTag).find_first_not_of('0') != std::string_view::npos;
        tasks_depend_ = tasks_depend_ || has(kDependsOn);

        const Interval interval{time(kStartTime), time(kEndTime)};
        const bool ends = interval.end_ns >= interval.begin_ns;
        if (!ends && has(kEndTime)) note(AnomalyKind::EndBeforeBegin, "tasks that end before they start; not counted");
        process.add_run(worker_lane(process), task, {interval.begin_ns, std::max(interval.begin_ns, interval.end_ns)});
        process.task(task).finished = ends;
        if (has(kOwnTime)) process.task(task).own_ns = std::max<Ns>(0, time(kOwnTime));
        add_details(process, task);
    }

    void add_details(ProcessDraft& process, TaskId task) {
        for (const auto& [key, attribute] :
             {std::pair(kPriority, Attribute::Priority), std::pair(kIteration, Attribute::Iteration),
              std::pair(kSequence, Attribute::Sequence)}) {
            if (const auto value = number<std::int64_t>(key)) process.set(task, attribute, *value);
        }
        if (const auto flops = parse_scaled(text(kGFlop), 9)) process.set(task, Attribute::Flops, *flops);
        if (own_) process.set_fields(task, text(kParameters));
        std::string_view handles = text(kHandles);
        std::string_view modes = text(kModes);
        std::string_view sizes = text(kSizes);
        for (std::string_view handle; !(handle = take_word(handles)).empty();) {
            const std::uint64_t key = parse_hexadecimal(handle);
            process.accesses.push_back({key, task, mode_of(take_word(modes), own_)});
            process.data_bytes[key] = parse_number<std::uint64_t>(take_word(sizes)).value_or(0);
        }
    }

    Lane& worker_lane(ProcessDraft& process) {
        const std::uint32_t id = number<std::uint32_t>(kWorkerId).value_or(0);
        if (!has(kWorkerId)) note(AnomalyKind::Repaired, "tasks without a WorkerId; given to worker 0");
        Lane*& lane = workers_[{process.index, id}];
        if (lane != nullptr && own_) lane->runs_nest = true;
        if (lane != nullptr) return *lane;
        lane =
            &draft_.add_lane(process, has(kWorkerName) ? std::string(text(kWorkerName)) : fmt::format("worker {}", id));
        const std::uint32_t node = number<std::uint32_t>(kMemoryNode).value_or(0);
        const std::string_view kind = has(kWorkerKind) ? text(kWorkerKind) : node == 0 ? "cpu" : "unknown";
        lane->worker = {.id = id, .kind = std::string(kind), .memory_node = node};
        lane->runs_nest = own_;
        lane->asynchronous = kind != "cpu";
        return *lane;
    }

    InputFile& file_;
    LineReader lines_;
    Draft& draft_;
    int time_unit_;
    std::array<Value, kKeyCount> record_;
    std::size_t first_line_ = 0;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Lane*> workers_;
    std::map<std::uint32_t, std::optional<int>> own_ranks_;  // our ids start with the process's number instead
    std::uint64_t records_ = 0;
    std::uint64_t jobs_ = 0;
    std::uint64_t dependencies_ = 0;
    bool own_ = false;
    bool tagged_ = false;
    bool tasks_depend_ = false;
    bool exchanges_data_ = false;
};

}  // namespace

bool recognises_tasks(std::string_view head) {
    const bool own = head.starts_with("# Written by taskscope");
    for (std::string_view line; !(line = take_first_statement(head)).empty();) {
        if (line.starts_with("JobId:")) return true;
        if (!contains(line, ":") && !line.starts_with('+')) return false;
    }
    return own;
}

void read_tasks(InputFile& file, Draft& draft, bool graph_follows) { TaskListReader(file, draft).read(graph_follows); }

}  // namespace taskscope::import::starpu
