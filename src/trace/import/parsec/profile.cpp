#include "trace/import/common/words.hpp"
#include "trace/import/parsec/payload.hpp"
#include "trace/import/parsec/reader.hpp"
#include "trace/import/parsec/task_key.hpp"

namespace taskscope::import::parsec {
namespace {

enum class Role : std::uint8_t { Region, Task, Send, Receive };

Role role_of(const Keyword& keyword) {
    const std::string& name = keyword.name;
    if (name == "MPI_DATA_PLD_SND") return Role::Send;
    if (name == "MPI_DATA_PLD_RCV") return Role::Receive;
    if (name.starts_with("PARSEC RUNTIME::") || name.starts_with("MPI_")) return Role::Region;
    const bool has_task_payload =
        keyword.convertor.starts_with("dc_key{") || contains(keyword.convertor, "_unique_key{");
    return has_task_payload || contains(name, "::") ? Role::Task : Role::Region;
}

// "fill:#RRGGBB", with or without the '#'.
std::string colour_of(std::string_view attributes) {
    const std::string_view digits = attributes.substr(attributes.find_last_of(":#") + 1);
    const bool valid =
        digits.size() == 6 && digits.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    return valid ? "#" + std::string(digits) : "";
}

class ProfileReader {
public:
    ProfileReader(InputFile& input, Draft& draft)
        : file_(input),
          draft_(draft),
          process_(add_process(input.path())),
          tick_ns_(static_cast<Ns>(std::llround(std::pow(10, draft.time_unit_or(unit::kNanoseconds))))) {}

    void read() {
        describe();
        for (const Keyword& keyword : file_.keywords) {
            const NameId name = draft_.name(keyword.name);
            draft_.names[name].colour = colour_of(keyword.attributes);
            kinds_.push_back({name, role_of(keyword), PayloadLayout(keyword)});
        }
        std::uint64_t events = 0;
        sort_by(file_.streams, [](const Stream& stream) { return thread_number(stream).value_or(UINT64_MAX); });
        for (const Stream& stream : file_.streams) {
            Lane& lane = add_lane(stream);
            std::string damage = file_.read_events(stream, [&](const ProfileEvent& event) {
                ++events;
                add(event, lane);
            });
            if (!damage.empty()) process_.description.health.unfinished = std::move(damage);
            strays_.merge(open_);
        }
        pair_across_threads();
        draft_.count("keys", file_.keywords.size());
        draft_.count("infos", file_.infos.size());
        draft_.count("streams", file_.streams.size());
        draft_.count("events", events);
    }

private:
    struct Kind {
        NameId name;
        Role role;
        PayloadLayout layout;
    };

    using Identity = std::tuple<std::size_t, std::uint32_t, std::uint64_t>;  // keyword, taskpool, id

    struct Half {
        Ns time_ns;
        Lane* lane;
        std::string payload;
        std::size_t offset;
    };

    ProcessDraft& add_process(const std::string& path) {
        if (const ProcessDraft* known = draft_.find_rank(file_.rank))
            throw InputError("{} and {} are both of rank {}, so not of one run", known->description.file, path,
                             file_.rank);
        ProcessDraft& process = draft_.process_with_rank(file_.rank);
        process.description.file = path;
        return process;
    }

    void describe() {
        Process& description = process_.description;
        description.command = file_.program;
        Runtime& runtime = description.runtimes.emplace_back(Runtime{.name = "PaRSEC"});
        for (const auto& [key, value] : file_.infos) {
            if (key == "hostname") description.host = value;
            if (key == "CMDLINE") description.command = value;
            if (key == "sched") runtime.scheduler = value;
            if (key != "HWLOC-XML") description.properties[key] = value;
        }
        draft_.unobserved.transfers = "they are not read from PaRSEC's profiles";
        draft_.messages_observed = true;
    }

    // Orders "PaRSEC Thread 1 of VP 0 Bound on 0x3" by VP, then by thread.
    static std::optional<std::uint64_t> thread_number(const Stream& stream) {
        std::string_view words = stream.name;
        if (take_word(words) != "PaRSEC" || take_word(words) != "Thread") return std::nullopt;
        const auto thread = parse_number<std::uint32_t>(take_word(words));
        take_word(words);
        take_word(words);
        const std::uint64_t vp = parse_number<std::uint16_t>(take_word(words)).value_or(0);
        return thread ? std::optional(vp << 32 | *thread) : std::nullopt;
    }

    Lane& add_lane(const Stream& stream) {
        Lane& lane = draft_.add_lane(process_, stream.name.substr(0, stream.name.find(" Bound on")));
        if (thread_number(stream)) lane.worker = {.id = lane.index};
        // The threads that drive the network or a device have many things under way at once.
        lane.asynchronous = !lane.worker;
        return lane;
    }

    void add(const ProfileEvent& event, Lane& lane) {
        if (event.timestamp >= static_cast<std::uint64_t>(kMaxTimeNs / tick_ns_))
            throw InputError("{}: the time {} is beyond the limit of 126 years", file_.place_of(event.offset),
                             event.timestamp);
        Half half{static_cast<Ns>(event.timestamp) * tick_ns_, &lane, std::string(event.payload), event.offset};
        process_.see(half.time_ns);
        if (event.is_counter) return report(AnomalyKind::Ignored, "events that only count", half);
        const Identity identity{event.keyword, event.taskpool, event.id};
        if (!event.ends) return void(open_.emplace(identity, std::move(half)));
        auto begin = open_.upper_bound(identity);
        if (begin == open_.begin() || (--begin)->first != identity)
            return void(stray_ends_.emplace_back(identity, std::move(half)));
        add_interval(identity, begin->second, half);
        open_.erase(begin);
    }

    // Work on a device may begin on one thread and end on another.
    void pair_across_threads() {
        for (const auto& [identity, end] : stray_ends_) {
            const auto begin = strays_.lower_bound(identity);
            if (begin == strays_.end() || begin->first != identity) {
                report(AnomalyKind::NeverBegun, "ends without a begin; ignored", end);
                continue;
            }
            add_interval(identity, begin->second, end);
            strays_.erase(begin);
        }
        for (const auto& [identity, begin] : strays_) {
            const Kind& kind = kinds_[std::get<0>(identity)];
            if (kind.role != Role::Task) {
                report(AnomalyKind::NeverEnded, "begins without an end; ignored", begin);
                continue;
            }
            const TaskId task = task_for(identity);
            process_.add_run(*begin.lane, task, {begin.time_ns, begin.time_ns});
        }
    }

    TaskId task_for(const Identity& identity) {
        const auto& [keyword, taskpool, id] = identity;
        TaskId& task = process_.task_by_key[task_key(taskpool, file_.keywords[keyword].name, id)];
        if (!task || process_.task(task).finished) task = process_.add_task(kinds_[keyword].name);
        return task;
    }

    void add_interval(const Identity& identity, const Half& begin, const Half& end) {
        if (end.time_ns < begin.time_ns)
            return report(AnomalyKind::EndBeforeBegin, "ends before their begin; ignored", end);
        const Kind& kind = kinds_[std::get<0>(identity)];
        const Interval interval{begin.time_ns, end.time_ns};
        const std::string& payload = end.payload.empty() ? begin.payload : end.payload;
        if (kind.role == Role::Task) return add_task_run(kind, task_for(identity), *begin.lane, interval, payload);
        process_.add_region(*begin.lane, kind.name, interval);
        if (kind.role != Role::Region) add_message_end(kind, *begin.lane, interval, payload);
    }

    void add_task_run(const Kind& kind, TaskId task, Lane& lane, const Interval& interval, std::string_view payload) {
        // The hook's return code that asks for the task to be scheduled again.
        constexpr std::int64_t kAgain = -1;
        process_.add_run(lane, task, interval);
        process_.task(task).finished = kind.layout.integer(payload, "trc") != kAgain;
        if (payload.empty()) return;
        if (const auto priority = kind.layout.integer(payload, "priority"))
            process_.set(task, Attribute::Priority, *priority);
        kind.layout.decode(payload, values_);
        process_.set_fields(task, kind.layout.names(), values_);
    }

    void add_message_end(const Kind& kind, Lane& lane, const Interval& interval, std::string_view payload) {
        const auto field = [&](std::string_view name) { return kind.layout.integer(payload, name).value_or(-1); };
        const std::int64_t peer = field(kind.role == Role::Send ? "dst" : "src");
        MessageEnd end{{interval.begin_ns, interval.end_ns}};
        end.peer = peer >= 0 && peer < std::int64_t{kMaxProcesses} ? static_cast<std::int32_t>(peer) : kNoRank;
        end.bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(0, field("msg_size")));
        // Payloads overtake each other, so each gets a channel of its own: that of the task that produced it.
        for (const std::string_view name : {"tid", "tpid", "tcid"})
            end.communicator = MixedHash()(end.communicator + static_cast<std::uint64_t>(field(name)));
        (kind.role == Role::Send ? lane.sends : lane.receives).push_back(end);
    }

    void report(AnomalyKind kind, std::string_view what, const Half& half) {
        draft_.note(kind, what, [&] { return file_.place_of(half.offset); });
    }

    ProfileFile file_;
    Draft& draft_;
    ProcessDraft& process_;
    Ns tick_ns_;
    std::vector<Kind> kinds_;
    std::multimap<Identity, Half> open_;
    std::multimap<Identity, Half> strays_;
    std::vector<std::pair<Identity, Half>> stray_ends_;
    std::vector<FieldValue> values_;
};

}  // namespace

bool recognises_profile(std::string_view head) { return is_profile(head); }

void read_profile(InputFile& file, Draft& draft) {
    read_within_limits([&] { ProfileReader(file, draft).read(); }, [&] { return file.path(); });
}

void describe_job(Draft& draft) {
    std::int32_t last_rank = kNoRank;
    for (const ProcessDraft& process : draft.processes) {
        for (const Lane& lane : process.lanes) {
            for (const Pile<MessageEnd>* ends : {&lane.sends, &lane.receives}) {
                for (const MessageEnd& end : *ends) last_rank = std::max(last_rank, end.peer);
            }
        }
    }
    if (last_rank == kNoRank) return;
    for (const ProcessDraft& process : draft.processes)
        last_rank = std::max(last_rank, process.description.rank.value_or(0));
    for (ProcessDraft& process : draft.processes) {
        Process& description = process.description;
        description.communication.observed = true;
        description.communication.ranks = static_cast<std::uint32_t>(last_rank) + 1;
        // Each counts time from its own start.
        description.clock_domain = fmt::format("rank {}", description.rank.value_or(0));
    }
}

}  // namespace taskscope::import::parsec
