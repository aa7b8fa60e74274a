#include "trace/import/common/own_waits.hpp"

#include "trace/import/common/own_export.hpp"
#include "trace/import/common/words.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope::import {
namespace {

// Sets what the runtime schedules apart from the program's tasks, among a process's keys.
constexpr std::uint64_t kRuntimeKey = std::uint64_t{1} << 63;

Ns time_in(std::string_view text) { return parse_scaled(text, unit::kNanoseconds).value_or(0); }

std::optional<WaitKind> wait_named(std::string_view name) {
    for (auto kind = WaitKind::All; kind <= WaitKind::Throttle;
         kind = static_cast<WaitKind>(static_cast<int>(kind) + 1)) {
        if (name_of(kind) == name) return kind;
    }
    return std::nullopt;
}

}  // namespace

const FieldValue* Facts::find(std::string_view name) const {
    const auto found = std::find_if(all_.begin(), all_.end(), [&](const auto& fact) { return fact.first == name; });
    return found != all_.end() ? &found->second : nullptr;
}

std::optional<std::int64_t> Facts::number(std::string_view name) const {
    const FieldValue* value = find(name);
    if (value == nullptr) return std::nullopt;
    const auto* digits = std::get_if<std::string_view>(value);
    return digits != nullptr ? parse_number<std::int64_t>(*digits) : whole_number(*value);
}

Ns Facts::time_ns(std::string_view name) const {
    const std::optional<std::int64_t> value = number(name);
    return value && *value >= -kMaxTimeNs && *value <= kMaxTimeNs ? *value : kNoTime;
}

std::string Facts::text(std::string_view name) const {
    const FieldValue* value = find(name);
    return value != nullptr ? to_text(*value) : "";
}

// Rebuilds a thread's stack of tasks from its pieces.
class OwnWaits::Player {
public:
    explicit Player(Row& row) : row_(row), moment_(row.moments.begin()), awaited_(row.awaited.begin()) {}

    void play() {
        for (const Piece& piece : row_.pieces) {
            add_moments_until(piece.interval.begin_ns - 1);
            enter(piece);
            add_moments_until(piece.interval.end_ns);
            leave(piece);
        }
        add_moments_until(kNever);
        while (open_.size() > 1 && open_.back().is_over) pop();
    }

private:
    struct Open {
        TaskId task;
        std::optional<Act::Kind> resumption;
        bool is_over = false;  // it ends inside its wait
    };

    void add(Act::Kind kind, TaskId task = {}, std::uint64_t value = 0) {
        row_.lane->acts.push_back({.time_ns = now_ns_, .kind = kind, .task = task, .value = value});
    }

    void add_moments_until(Ns time_ns) {
        for (; moment_ != row_.moments.end() && moment_->time_ns <= time_ns; ++moment_)
            row_.lane->acts.push_back(*moment_);
    }

    void pop() {
        add(open_.back().is_over ? Act::Kind::EndTask : Act::Kind::SuspendTask);
        open_.pop_back();
    }

    void enter(const Piece& piece) {
        now_ns_ = piece.interval.begin_ns;
        const auto own =
            std::find_if(open_.rbegin(), open_.rend(), [&](const Open& o) { return o.task == piece.task; });
        if (own != open_.rend()) {
            for (auto above = own - open_.rbegin(); above > 0; --above) pop();
            if (const auto resumption = std::exchange(open_.back().resumption, std::nullopt)) add(*resumption);
            return;
        }
        while (piece.team && open_.back().is_over) pop();
        if (open_.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        add(piece.team ? Act::Kind::BeginPart : Act::Kind::BeginTask, piece.task, piece.team.value);
        open_.push_back({piece.task});
    }

    void leave(const Piece& piece) {
        now_ns_ = piece.interval.end_ns;
        Open& top = open_.back();
        top.is_over = piece.sequel == Piece::Sequel::End && piece.task;
        if (piece.wait) {
            add(Act::Kind::BeginWait);
            row_.lane->acts.back().detail = static_cast<std::uint8_t>(*piece.wait);
            for (const Act* last = awaited_ + piece.awaited_count; awaited_ != last; ++awaited_)
                add(awaited_->kind, awaited_->task, awaited_->value);
            top.resumption = Act::Kind::EndWait;
            if (piece.sequel == Piece::Sequel::Yield && piece.task) pop();
        } else if (piece.task && piece.sequel != Piece::Sequel::Resumption) {
            pop();
        } else {
            add(Act::Kind::EnterRuntime);
            top.resumption = Act::Kind::LeaveRuntime;
        }
    }

    Row& row_;
    const Act* moment_;
    const Act* awaited_;
    std::vector<Open> open_{1};
    Ns now_ns_ = 0;
};

void OwnWaits::describe_process(const Facts& facts) {
    const Interval life{facts.time_ns("begin_ns"), facts.time_ns("end_ns")};
    if (life.begin_ns == kNoTime || life.end_ns == kNoTime) return;
    process_.tells_submitters = true;
    process_.see(life.begin_ns);
    process_.see(life.end_ns);
    Communication& communication = process_.description.communication;
    if (const auto ranks = facts.number("ranks"); ranks && *ranks >= 0 && *ranks <= kMaxRanks) {
        communication.observed = true;
        communication.ranks = static_cast<std::uint32_t>(*ranks);
    }
    rank_is_worker_ = facts.number("rank_is_worker").has_value();
    const std::string name = facts.text("runtime");
    process_.threads_are_workers = name == kPlainThreads;
    if (name.empty() || process_.threads_are_workers) return;
    const auto policy =
        std::clamp<std::int64_t>(facts.number("policy").value_or(0), 0, static_cast<int>(Policy::StealLifo));
    process_.description.runtimes = {
        {.name = name,
         .scheduler = facts.text("scheduler"),
         .policy = static_cast<Policy>(policy),
         .priorities = facts.number("priorities") == 1,
         .children_only = facts.number("children_only") == 1,
         .limit_per_worker = facts.number("limit_per_worker") == 1,
         .inline_limit = static_cast<std::uint32_t>(facts.number("inline_limit").value_or(0))}};
}

void OwnWaits::describe_thread(Lane& lane, const Facts& facts) {
    const std::optional<std::int64_t> number = facts.number("thread");
    if (!process_.tells_submitters || !number || rows_[*number].lane != nullptr) return;
    rows_[*number].lane = &lane;
    numbers_[&lane] = *number;
    lane.main = facts.number("main") == 1;
    lane.runs_program = facts.number("runs_program") == 1;
    lane.lifetime = {facts.time_ns("begin_ns"), facts.time_ns("end_ns")};
    for (const Ns time_ns : {lane.lifetime.begin_ns, lane.lifetime.end_ns}) {
        if (time_ns != kNoTime) process_.see(time_ns);
    }
    if (rank_is_worker_) lane.worker.reset();
    const Interval as_worker{facts.time_ns("worker_begin_ns"), facts.time_ns("worker_end_ns")};
    if (lane.worker && as_worker.begin_ns != kNoTime && as_worker.begin_ns < as_worker.end_ns) {
        lane.worker->lifetime = as_worker;
        process_.see(as_worker.begin_ns);
        process_.see(as_worker.end_ns);
    }
    const Ns created_ns = facts.time_ns("created_ns");
    if (created_ns == kNoTime) return;
    lane.creation = process_.add_task({});
    row_numbered(facts.number("creator").value_or(0))
        ->moments.push_back({created_ns, Act::Kind::Submit, 0, lane.creation});
}

OwnWaits::Row* OwnWaits::row_numbered(std::optional<std::int64_t> thread) { return thread ? &rows_[*thread] : nullptr; }

OwnWaits::Row* OwnWaits::row_of(const Lane& lane) {
    const auto known = numbers_.find(&lane);
    return known != numbers_.end() ? &rows_[known->second] : nullptr;
}

TaskId OwnWaits::task_named(std::string_view reference) {
    const bool of_runtime = reference.starts_with('r');
    const auto number = parse_number<std::uint64_t>(reference.substr(of_runtime ? 1 : 0));
    return number ? process_.task_with(*number | (of_runtime ? kRuntimeKey : 0)) : TaskId();
}

void OwnWaits::add_submissions(Row& row, std::string_view list) {
    for (std::string_view word; !(word = take_word(list)).empty();) {
        const TaskId task = word.starts_with('r') ? task_named(take_until(word, ',')) : TaskId();
        if (!task || process_.task(task).submit_ns != kNoTime) continue;
        const auto kind = static_cast<TaskKind>(parse_number<std::uint8_t>(take_until(word, ',')).value_or(0));
        const Ns time_ns = process_.task(task).submit_ns = time_in(take_until(word, ','));
        process_.see(time_ns);
        const bool keeps_kind = kind == TaskKind::Team || kind == TaskKind::Callback || kind == TaskKind::Helper;
        if (keeps_kind) process_.task(task).kind = kind;
        row.moments.push_back({time_ns, Act::Kind::Submit, 0, task});
        while (!word.empty()) {
            if (const TaskId predecessor = task_named(take_until(word, ',')))
                process_.edges.push_back({predecessor, task});
        }
    }
}

void OwnWaits::add_awaited(Row& row, Piece& piece, std::string_view list) {
    for (std::string_view word; !(word = take_word(list)).empty(); ++piece.awaited_count) {
        const auto thread = word.starts_with('t') ? parse_number<std::uint32_t>(word.substr(1)) : std::nullopt;
        row.awaited.push_back(thread ? Act{.kind = Act::Kind::WaitForThread, .value = *thread}
                                     : Act{.kind = Act::Kind::WaitFor, .task = task_named(word)});
    }
}

void OwnWaits::begin_slice(Lane& lane, Ns time_ns, TaskId task, NameId name, const Facts& facts) {
    Row* row = row_of(lane);
    const std::string owner = facts.text("of");
    if (row == nullptr || (!task && owner.empty())) {
        const std::string& activity = draft_.names[name].name;
        const auto state = row != nullptr && activity == "program" ? StateKind::Joining : state_of_activity(activity);
        if (!task && state && (row != nullptr || lane.worker)) lane.states.push_back({{time_ns, kNoTime}, *state});
        return;
    }
    const std::string then = facts.text("then");
    Piece piece{.interval = {time_ns, time_ns},
                .task = task ? task : task_named(owner),
                .team = task_named(facts.text("team")),
                .sequel = then.empty()       ? Piece::Sequel::End
                          : then == "yields" ? Piece::Sequel::Yield
                                             : Piece::Sequel::Resumption,
                .wait = wait_named(facts.text("waits"))};
    if (!task && piece.task) {
        DraftTask& whole = process_.task(piece.team ? piece.team : piece.task);
        std::string_view label = draft_.names[name].name;
        if (label.ends_with(" (callback)")) label.remove_suffix(std::string_view(" (callback)").size());
        whole.kernel = draft_.name(std::string(label));
        if (whole.kind == TaskKind::Control) whole.kind = piece.team ? TaskKind::Team : TaskKind::Helper;
    }
    if (Row* submitter = task ? row_numbered(facts.number("submitter")) : nullptr;
        submitter != nullptr && process_.task(task).submit_ns != kNoTime) {
        const std::uint8_t flags = facts.number("undeferred") ? task_flag::kUndeferred : 0;
        submitter->moments.push_back({process_.task(task).submit_ns, Act::Kind::Submit, flags, task});
    }
    add_submissions(*row, facts.text("submits"));
    const std::string groups = facts.text("groups");
    for (std::string_view rest = groups, word; !(word = take_word(rest)).empty();)
        row->moments.push_back({time_in(word), Act::Kind::BeginGroup});
    if (piece.wait) add_awaited(*row, piece, facts.text("for"));
    row->pieces.push_back(piece);
    row->in_piece = true;
}

void OwnWaits::end_slice(Lane& lane, Ns time_ns) {
    if (Row* row = row_of(lane); row != nullptr && std::exchange(row->in_piece, false)) {
        row->pieces.back().interval.end_ns = time_ns;
    } else if (!lane.states.empty() && lane.states.back().interval.end_ns == kNoTime) {
        lane.states.back().interval.end_ns = time_ns;
    }
}

Request OwnWaits::request_of(const Facts& facts) {
    const Interval wait{facts.time_ns("wait_begin_ns"), facts.time_ns("wait_end_ns")};
    return {facts.time_ns("posted_ns"), facts.time_ns("completed_ns"),
            wait.begin_ns != kNoTime && wait.end_ns != kNoTime ? wait : Interval()};
}

bool OwnWaits::add_message_end(bool sends, const Facts& facts) {
    const Row* row = row_numbered(facts.number("thread"));
    const Request request = request_of(facts);
    if (row == nullptr || row->lane == nullptr || request.posted_ns == kNoTime) return false;
    // A communicator for each message pairs its ends, whatever their order.
    (sends ? row->lane->sends : row->lane->receives)
        .push_back({request, static_cast<std::uint64_t>(facts.number("message").value_or(0)),
                    facts.number("tag").value_or(0), static_cast<std::uint64_t>(facts.number("bytes").value_or(0)),
                    static_cast<std::int32_t>(std::clamp<std::int64_t>(facts.number("peer_rank").value_or(kNoRank),
                                                                       kNoRank, kMaxRanks - 1))});
    return true;
}

void OwnWaits::add_collective(const Facts& facts) {
    const Row* row = row_numbered(facts.number("thread"));
    const Request request = request_of(facts);
    if (row == nullptr || row->lane == nullptr || request.posted_ns == kNoTime) return;
    const auto number = [&](std::string_view name) { return facts.number(name).value_or(0); };
    Collective collective{
        request,
        static_cast<std::uint64_t>(number("communicator")),
        static_cast<std::uint64_t>(number("sequence")),
        static_cast<std::uint32_t>(number("members")),
        static_cast<std::int32_t>(number("root")),
        {},
        static_cast<Pattern>(std::clamp<std::int64_t>(number("pattern"), 0, static_cast<int>(Pattern::Listed)))};
    const std::string sources = facts.text("sources");
    for (std::string_view rest = sources, word; !(word = take_word(rest)).empty();)
        collective.sources.push_back(parse_number<std::int32_t>(word).value_or(kNoRank));
    row->lane->collectives.push_back({std::move(collective), draft_.name(facts.text("call"))});
}

void OwnWaits::finish() {
    for (auto& [number, row] : rows_) {
        if (row.lane == nullptr) continue;
        for (Act& act : row.awaited) {
            if (act.kind != Act::Kind::WaitForThread) continue;
            const auto other = rows_.find(static_cast<std::int64_t>(act.value));
            const bool known = other != rows_.end() && other->second.lane != nullptr;
            act = known ? Act{.kind = act.kind, .value = other->second.lane->index} : Act{.kind = Act::Kind::WaitFor};
        }
        row.lane->runs = {};
        sort_by(row.moments, [](const Act& act) { return act.time_ns; });
        Player(row).play();
    }
    rows_.clear();
}

}  // namespace taskscope::import
