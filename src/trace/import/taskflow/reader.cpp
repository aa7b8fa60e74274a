// [{"executor": ID, "data": [{"worker": N, "level": N, "data": [{"span": [BEGIN, END], "name": ..., "type": ...}]}]}]
#include "trace/import/taskflow/reader.hpp"

#include "trace/import/common/json_parser.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::taskflow {
namespace {

// RapidJSON's stream concept.
class Stream {
public:
    using Ch = char;

    explicit Stream(InputFile& file) : file_(file) { refill(); }

    char Peek() const { return ended() ? '\0' : buffer_[at_]; }
    char Take() {
        const char c = Peek();
        line_ += c == '\n' ? 1 : 0;
        if (!ended() && ++at_ == size_) refill();
        return c;
    }
    std::size_t Tell() const { return before_ + at_; }
    // Only parsing in place would call these.
    static char* PutBegin() { return nullptr; }
    static void Put(char /*c*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

    bool ended() const { return size_ == 0; }
    std::size_t line() const { return line_; }
    std::string place() const { return fmt::format("{}:{} (byte {})", file_.path(), line_, Tell()); }

    StepLimit limit;

private:
    void refill() {
        before_ += std::exchange(at_, 0);
        limit.add(size_ = file_.read(buffer_));
    }

    InputFile& file_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
    std::size_t before_ = 0;
    std::size_t at_ = 0;
    std::size_t size_ = 0;
    std::size_t line_ = 1;
};

// Members may come in any order, so a row's tasks are kept until its executor ends.
class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
public:
    Handler(Stream& stream, Draft& draft)
        : stream_(stream), draft_(draft), time_unit_(draft.time_unit_or(unit::kMicroseconds)) {}

    bool StartArray() { return ++depth_ <= kMaxSyntaxDepth; }
    bool EndArray(rapidjson::SizeType /*items*/) { return --depth_, true; }
    bool StartObject() { return ++depth_ <= kMaxSyntaxDepth; }

    bool EndObject(rapidjson::SizeType /*members*/) {
        if (depth_ == kTask) end_task();
        if (depth_ == kRow) end_row();
        if (depth_ == kExecutor) end_executor();
        return --depth_, true;
    }

    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        key_.assign(text, length);
        return true;
    }

    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        const std::string_view value(text, length);
        stream_.limit.step();
        if (depth_ == kExecutor && key_ == "executor") executor_ = value;
        if (depth_ == kRow && key_ == "worker") worker_ = value;
        if (depth_ == kTask && key_ == "name") name_ = value;
        if (depth_ != kTask + 1 || key_ != "span" || span_.size() > 2) return true;
        const auto time_ns = parse_scaled(value, time_unit_);
        if (!time_ns) throw InputError("{}: {}", stream_.place(), why_no_time(value, time_unit_));
        span_.push_back(*time_ns);
        return true;
    }
    bool RawNumber(const char* text, rapidjson::SizeType length, bool copy) { return String(text, length, copy); }

    void finish() {
        end_row();
        end_executor();
        draft_.count("executors", executors_);
    }

private:
    static constexpr std::size_t kExecutor = 2;
    static constexpr std::size_t kRow = 4;
    static constexpr std::size_t kTask = 6;

    // Taskflow calls a task without a name after its worker and its place there, as in "3_17".
    static bool is_made_up(std::string_view name) {
        return name.empty() || (name.find('_') != std::string_view::npos &&
                                name.find_first_not_of("0123456789_") == std::string_view::npos);
    }

    void end_task() {
        const auto place = [&] { return stream_.place(); };
        if (span_.size() != 2) {
            draft_.note(AnomalyKind::Unread, "tasks without a span of two times", place);
        } else if (span_[1] < span_[0]) {
            draft_.note(AnomalyKind::EndBeforeBegin, "tasks that end before they begin; ignored", place);
        } else {
            row_.push_back({{span_[0], span_[1]}, draft_.name(is_made_up(name_) ? "(unnamed)" : name_)});
        }
        span_.clear();
        name_.clear();
    }

    void end_row() {
        if (!row_.empty()) {
            Pile<Slice>& tasks = workers_[{worker_.size(), worker_}];
            row_.consume([&](const Slice& slice) { tasks.push_back(slice); });
        }
        worker_.clear();
    }

    // Each executor counts time from its own start, so they cannot share a process.
    void end_executor() {
        const std::string executor = std::exchange(executor_, {});
        if (workers_.empty()) return;
        ProcessDraft& process = draft_.add_process();
        process.description.command = fmt::format("{} (executor {})", draft_.path, executor);
        if (++executors_ == 2)
            draft_.source.warnings.emplace_back("each executor has its own time 0, and is shown as a process");
        for (auto& [worker, tasks] : std::exchange(workers_, {})) {
            Lane& lane = draft_.add_lane(process, "worker " + worker.second);
            tasks.consume([&](const Slice& slice) {
                const TaskId task = process.add_task({});
                process.give_body(task, slice.name);
                process.add_run(lane, task, slice.interval);
                process.task(task).finished = true;
            });
        }
    }

    Stream& stream_;
    Draft& draft_;
    int time_unit_;
    std::size_t depth_ = 0;
    std::uint64_t executors_ = 0;
    std::string key_;
    std::string executor_;
    std::string worker_;
    std::string name_;
    std::vector<Ns> span_;
    Pile<Slice> row_;
    std::map<std::pair<std::size_t, std::string>, Pile<Slice>> workers_;  // in the order of their numbers
};

}  // namespace

bool recognises(std::string_view head) {
    return trimmed(head).starts_with('[') && contains(head, "\"worker\"") && contains(head, "\"span\"") &&
           contains(head, "\"level\"") && !contains(head, "\"ph\"");
}

void read(InputFile& file, Draft& draft) {
    draft.source.producer = "Taskflow";
    draft.runtime = {.name = "Taskflow", .policy = Policy::StealLifo};
    draft.unobserved.edges = "Taskflow's profile holds none; <taskscope/taskflow.hpp> records them";
    draft.unobserved.transfers = "Taskflow's profile holds no transfers";
    Stream stream(file);
    Handler handler(stream, draft);
    rapidjson::ParseResult result;
    read_within_limits(
        [&] {
            result = JsonParser().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, handler);
            handler.finish();
        },
        [&] { return stream.place(); });
    if (result.Code() == rapidjson::kParseErrorTermination || (result.IsError() && !stream.ended()))
        throw InputError("{}: {}", stream.place(), cause_of(result.Code(), stream.Peek()));
    if (result.IsError() || file.cut_short()) draft.note_cut(file.path(), stream.line());
}

}  // namespace taskscope::import::taskflow
