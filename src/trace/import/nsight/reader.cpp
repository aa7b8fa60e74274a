#include "trace/import/nsight/reader.hpp"

#include "trace/import/common/gpu_log.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/nsight/database.hpp"

namespace taskscope::import::nsight {
namespace {

using device::Activity;
using device::ActivityKind;
using Row = Database::Row;

// A global id holds the thread's in its lowest bits, and the process's above them.
constexpr int kIdBits = 24;
constexpr std::uint64_t kIdMask = (std::uint64_t{1} << kIdBits) - 1;

// "cudaMemcpy" for "cudaMemcpy_v3020".
std::string_view without_version(std::string_view call) {
    const std::size_t mark = call.rfind("_v");
    const bool versioned =
        mark != std::string_view::npos && parse_number<int>(call.substr(mark + 2)).value_or(0) >= 1000;
    return versioned ? call.substr(0, mark) : call;
}

class ExportReader {
public:
    ExportReader(InputFile& file, Draft& draft) : draft_(draft), database_(file) {}

    void read() {
        if (!has("StringIds") && !has("CUPTI_ACTIVITY_KIND_KERNEL"))
            throw InputError("{} is not a trace: it is SQLite, but has none of Nsight Systems' tables", draft_.path);
        draft_.source.producer = "Nsight Systems";
        scan("StringIds", {"id", "value"}, [&](const Row& row) { strings_[row.as<std::uint64_t>(0)] = row.text(1); });
        for (const char* table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER"}) read_calls(table);
        read_operations();
        read_synchronisations();
        read_streams();
        for (const auto& [table, columns] : database_.tables()) read_other(table, columns);
        describe();
        if (std::ranges::none_of(draft_.processes, [](const ProcessDraft& own) { return !own.gpu_log.empty(); }))
            draft_.unobserved.edges = "it has no work on a GPU";
    }

    std::string place() const { return database_.place(); }

private:
    bool has(const std::string& table) const { return database_.tables().contains(table); }

    void note(AnomalyKind kind, std::string_view what) {
        draft_.note(kind, what, [&] { return place(); });
    }

    void scan(const std::string& table, std::initializer_list<const char*> columns,
              const std::function<void(const Row&)>& visit) {
        scanned_.insert(table);
        try {
            const std::uint64_t rows = database_.scan(table, columns, visit);
            if (rows > 0 && std::string_view(*columns.begin()) == "start") draft_.count("rows of " + table, rows);
        } catch (const InputError& damage) {
            if (draft_.unfinished.empty()) draft_.unfinished = damage.what();
        }
    }

    std::string_view string(std::optional<std::int64_t> id) const {
        const auto found = id ? strings_.find(static_cast<std::uint64_t>(*id)) : strings_.end();
        return found != strings_.end() ? std::string_view(found->second) : std::string_view();
    }

    // Of a row whose first columns are `start` and `end`.
    std::optional<Interval> interval_of(const Row& row) {
        const auto usable = [&](int column) { return row[column] >= -kMaxTimeNs && row[column] <= kMaxTimeNs; };
        if (!usable(0) || !usable(1))
            return note(AnomalyKind::Repaired, "rows without usable times; set aside"), std::nullopt;
        if (row[1] < row[0])
            return note(AnomalyKind::EndBeforeBegin, "rows that end before they start; set aside"), std::nullopt;
        return Interval{row.as<Ns>(0), row.as<Ns>(1)};
    }

    ProcessDraft& process_of(std::optional<std::int64_t> global_id) {
        if (!global_id && !processes_.empty()) return draft_.processes.front();
        ProcessDraft*& process = processes_[static_cast<std::uint64_t>(global_id.value_or(0)) >> kIdBits];
        return process != nullptr ? *process : *(process = &draft_.add_process());
    }

    Lane& lane_of(std::optional<std::int64_t> global_tid, bool asynchronous = false) {
        const auto id = static_cast<std::uint64_t>(global_tid.value_or(0));
        Lane*& lane = lanes_[{id, asynchronous}];
        if (lane != nullptr) return *lane;
        lane = &draft_.add_lane(process_of(global_tid),
                                fmt::format("{}thread {}", asynchronous ? "ranges of " : "", id & kIdMask));
        lane->system_id = static_cast<std::uint32_t>(id & kIdMask);
        lane->asynchronous = asynchronous;
        return *lane;
    }

    void add(std::optional<std::int64_t> global_id, const Activity& activity) {
        device::Log& log = process_of(global_id).gpu_log;
        if (log.size() >= kMaxTasks) throw LimitExceeded{kMaxTasks, "GPU records"};
        log.push_back(activity);
    }

    // With backtraces on, each call has a second row, for the wrapper that took them.
    void read_calls(const std::string& table) {
        scan(table, {"start", "end", "globalTid", "correlationId", "nameId"}, [&](const Row& row) {
            const std::optional<Interval> interval = interval_of(row);
            if (!interval) return;
            const NameId name = draft_.name(without_version(string(row[4])));
            Lane& lane = lane_of(row[2]);
            const auto call = std::pair(row.as<std::uint64_t>(3), name);
            if (std::exchange(last_calls_[&lane], call) == call && call.first != 0) return;
            process_of(row[2]).add_region(lane, name, *interval);
            add(row[2], {.name = LabelId(name.value),
                         .interval = *interval,
                         .correlation = call.first,
                         .thread = ThreadId(lane.index)});
        });
    }

    template <typename Describe>
    void read_operation_table(const std::string& table, ActivityKind kind, std::array<const char*, 3> own,
                              Describe name_of) {
        scan(table,
             {"start", "end", "globalPid", "correlationId", "deviceId", "contextId", "streamId", "bytes", "graphNodeId",
              own[0], own[1], own[2]},
             [&](const Row& row) {
                 const std::optional<Interval> interval = interval_of(row);
                 if (!interval) return;
                 Activity activity{.kind = kind,
                                   .interval = *interval,
                                   .correlation = row.as<std::uint64_t>(3),
                                   .device = row.as<std::uint32_t>(4),
                                   .stream = {row.as<std::uint32_t>(5), row.as<std::uint32_t>(6)},
                                   .bytes = row.as<std::uint64_t>(7),
                                   .object = row.as<std::uint64_t>(8)};
                 activity.name = LabelId(draft_.name(name_of(activity, row[9], row[10], row[11])).value);
                 add(row[2], activity);
             });
    }

    // The numbers are CUPTI's for the kind of copy, and Nsight's for the kind of memory.
    static std::string describe_copy(Activity& copy, std::optional<std::int64_t> stated_kind,
                                     std::optional<std::int64_t> from, std::optional<std::int64_t> to) {
        constexpr std::int64_t kPageable = 0;
        const std::int64_t kind = stated_kind.value_or(0);
        const bool to_device = kind == 1 || kind == 3 || kind == 11;
        const bool to_host = kind == 2 || kind == 4 || kind == 12;
        if (!to_device && !to_host) return kind == 9 ? "Memcpy HtoH" : kind == 10 ? "Memcpy PtoP" : "Memcpy DtoD";
        copy.direction = to_device ? Direction::ToDevice : Direction::ToHost;
        copy.pageable = (to_device ? from : to) == kPageable && kind < 11;
        return fmt::format("Memcpy {}{}", to_device ? "HtoD" : "DtoH", copy.pageable ? " (Pageable)" : "");
    }

    void read_operations() {
        read_operation_table("CUPTI_ACTIVITY_KIND_KERNEL", ActivityKind::Kernel, {"demangledName", "shortName", ""},
                             [&](Activity& /*kernel*/, auto whole, auto brief, auto /*none*/) {
                                 return string(string(whole).empty() ? brief : whole);
                             });
        read_operation_table("CUPTI_ACTIVITY_KIND_MEMCPY", ActivityKind::Copy, {"copyKind", "srcKind", "dstKind"},
                             describe_copy);
        read_operation_table("CUPTI_ACTIVITY_KIND_MEMSET", ActivityKind::Memset, {"", "", ""},
                             [](auto&&... /*all*/) { return "Memset"; });
        read_operation_table("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ActivityKind::Kernel, {"graphId", "", ""},
                             [](Activity& /*graph*/, auto id, auto... /*none*/) {
                                 return fmt::format("CUDA graph {}", id.value_or(0));
                             });
    }

    void read_synchronisations() {
        // Later releases number each recording of an event.
        const auto activity_of = [](ActivityKind kind, const Row& row) {
            return Activity{.kind = kind,
                            .correlation = row.as<std::uint64_t>(1),
                            .stream = {row.as<std::uint32_t>(2), row.as<std::uint32_t>(3)},
                            .object = row.as<std::uint64_t>(4) << 32 ^ row.as<std::uint64_t>(5)};
        };
        scan("CUPTI_ACTIVITY_KIND_CUDA_EVENT",
             {"globalPid", "correlationId", "contextId", "streamId", "eventId", "eventSyncId"},
             [&](const Row& row) { add(row[0], activity_of(ActivityKind::EventRecord, row)); });
        scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
             {"globalPid", "correlationId", "contextId", "streamId", "eventId", "eventSyncId", "syncType"},
             [&](const Row& row) {
                 constexpr ActivityKind kKinds[] = {ActivityKind::EventSync, ActivityKind::StreamWait,
                                                    ActivityKind::StreamSync, ActivityKind::ContextSync};
                 const auto type = row.as<std::size_t>(6) - 1;
                 if (type >= std::size(kKinds)) return note(AnomalyKind::Unread, "synchronisations of unknown kinds");
                 add(row[0], activity_of(kKinds[type], row));
             });
    }

    void read_streams() {
        const auto add_stream = [&](ActivityKind kind, const Row& row) {
            for (const auto& [id, process] : processes_) {
                if ((id & kIdMask) == row.as<std::uint64_t>(0))
                    process->gpu_log.push_back(
                        {.kind = kind, .stream = {row.as<std::uint32_t>(1), row.as<std::uint32_t>(2)}});
            }
        };
        constexpr std::int64_t kBlocking = 1;
        scan("TARGET_INFO_CUDA_STREAM", {"processId", "contextId", "streamId", "flag"}, [&](const Row& row) {
            if (row[3] == kBlocking) add_stream(ActivityKind::BlockingStream, row);
        });
        const auto add_legacy = [&](const Row& row) { add_stream(ActivityKind::LegacyStream, row); };
        scan("TARGET_INFO_CUDA_NULL_STREAM", {"processId", "contextId", "streamId"}, add_legacy);
        scan("TARGET_INFO_CUDA_CONTEXT_INFO", {"processId", "contextId", "nullStreamId"}, add_legacy);
    }

    // NVTX's ranges, and the calls of the system, MPI and NVIDIA's libraries, all look alike.
    void read_other(const std::string& table, const std::set<std::string>& columns) {
        constexpr std::size_t kLongestName = 60;
        const bool is_timed = columns.contains("start") || columns.contains("timestamp");
        if (scanned_.contains(table) || !is_timed || table == "DIAGNOSTIC_EVENT") return;
        const bool is_named = columns.contains("nameId") || columns.contains("textId") || columns.contains("text");
        if (contains(table, "OVERHEAD") || !is_named || !columns.contains("end") || !columns.contains("globalTid")) {
            const AnomalyKind kind = contains(table, "OVERHEAD") ? AnomalyKind::Ignored : AnomalyKind::Unread;
            const std::string what = "rows of " + printable(table.substr(0, kLongestName));
            return scan(table, {""}, [&](const Row& /*row*/) { note(kind, what); });
        }
        scan(table, {"start", "end", "globalTid", "nameId", "textId", "text", "eventType"}, [&](const Row& row) {
            constexpr std::int64_t kPushedRange = 59;
            constexpr std::int64_t kFreeRange = 60;
            if (!row[1] && (row[6] == kPushedRange || row[6] == kFreeRange))
                return note(AnomalyKind::NeverEnded, "NVTX ranges that never end; left out");
            if (!row[1]) return note(AnomalyKind::Ignored, "marks and names of NVTX");
            const std::optional<Interval> interval = interval_of(row);
            const std::string_view name = row.text(5).empty() ? string(row[3] ? row[3] : row[4]) : row.text(5);
            if (interval)
                process_of(row[2]).add_region(lane_of(row[2], row[6] == kFreeRange), draft_.name(name), *interval);
        });
    }

    void describe() {
        std::string host;
        scan("TARGET_INFO_SYSTEM_ENV", {"name", "value"},
             [&](const Row& row) { host = row.text(0) == "Hostname" ? row.text(1) : host; });
        scan("PROCESSES", {"globalPid", "name"}, [&](const Row& row) {
            if (const auto known = processes_.find(row.as<std::uint64_t>(0) >> kIdBits); known != processes_.end())
                known->second->description.command = row.text(1);
        });
        scan("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
            const auto known = lanes_.find({row.as<std::uint64_t>(0), false});
            if (known != lanes_.end() && !string(row[1]).empty()) known->second->name = string(row[1]);
        });
        for (const auto& [id, process] : processes_) {
            process->description.host = host;
            process->description.system_id = static_cast<int>(id & kIdMask);
            adopt_gpu_log(draft_, *process, draft_.path);
        }
    }

    Draft& draft_;
    Database database_;
    std::set<std::string> scanned_;
    tsl::robin_map<std::uint64_t, std::string, MixedHash> strings_;
    std::map<std::uint64_t, ProcessDraft*> processes_;
    std::map<std::pair<std::uint64_t, bool>, Lane*> lanes_;
    std::map<const Lane*, std::pair<std::uint64_t, NameId>> last_calls_;
};

}  // namespace

bool recognises(std::string_view head) { return contains(head, "StringIds") || contains(head, "CUPTI_ACTIVITY_KIND_"); }

void read(InputFile& file, Draft& draft) {
    ExportReader reader(file, draft);
    read_within_limits([&] { reader.read(); }, [&] { return reader.place(); });
}

}  // namespace taskscope::import::nsight
