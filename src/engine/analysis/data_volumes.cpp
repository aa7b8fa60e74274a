#include "engine/analysis/data_volumes.hpp"

#include <boost/container/small_vector.hpp>
#include <deque>
#include <map>
#include <set>
#include <tuple>

namespace taskscope {
namespace {

// A transfer was made for the first task after it that reads its datum on the node that it went to. One that names no
// datum is matched by its size, and only to a datum that had no valid copy there.
class TransferClaims {
public:
    explicit TransferClaims(const Process& process) : process_(process), valid_on_(process.data.size()) {
        for (const Transfer& transfer : process.transfers) {
            const bool named = transfer.data && process.data[transfer.data].key != 0;
            unclaimed_[{transfer.to_node, named ? transfer.data : DataId(), named ? 0 : transfer.bytes}].push_back(
                &transfer);
        }
    }

    // For tasks in the order of their starts.
    std::uint64_t claim_for(TaskId task, std::uint32_t node) {
        std::uint64_t bytes = 0;
        for (const Access access : process_.tasks.accesses[task]) {
            std::set<std::uint32_t>& valid_on = valid_on_[access.data()];
            if (valid_on.empty()) valid_on.insert(kMainMemory);
            const bool lacked = valid_on.insert(node).second;
            if (access.reads().value_or(true)) {
                bytes += take({node, access.data(), 0}, task);
                if (lacked) bytes += take({node, DataId(), process_.data[access.data()].bytes}, task);
            }
            if (access.writes().value_or(false)) valid_on = {node};
        }
        return bytes;
    }

    static constexpr std::uint32_t kMainMemory = 0;

private:
    using Key = std::tuple<std::uint32_t, DataId, std::uint64_t>;

    std::uint64_t take(const Key& key, TaskId task) {
        const auto found = unclaimed_.find(key);
        if (found == unclaimed_.end()) return 0;
        std::deque<const Transfer*>& transfers = found->second;
        // What moved before the task existed was the program's own doing.
        const bool named = static_cast<bool>(std::get<DataId>(key));
        while (named && !transfers.empty() && transfers.front()->interval.begin_ns < process_.tasks.submit_ns[task])
            transfers.pop_front();
        if (transfers.empty() || transfers.front()->interval.begin_ns > process_.begin_ns(task)) return 0;
        const std::uint64_t bytes = transfers.front()->bytes;
        transfers.pop_front();
        return bytes;
    }

    const Process& process_;
    std::map<Key, std::deque<const Transfer*>> unclaimed_;
    Column<DataId, std::set<std::uint32_t>> valid_on_;
};

Column<TaskId, std::uint64_t> moved_for_tasks(const Process& process) {
    const TaskTable& tasks = process.tasks;
    BigVector<std::pair<Ns, TaskId>> starts;
    for (const TaskId task : tasks.ids()) {
        if (tasks.first_strand[task] && !tasks.accesses[task].empty())
            starts.emplace_back(process.begin_ns(task), task);
    }
    std::sort(starts.begin(), starts.end());
    TransferClaims claims(process);
    Column<TaskId, std::uint64_t> moved(tasks.size(), 0);
    for (const auto& [begin_ns, task] : starts) {
        const std::optional<Worker>& worker = process.threads[process.thread_of(tasks.first_strand[task])].worker;
        moved[task] = claims.claim_for(task, worker ? worker->memory_node : TransferClaims::kMainMemory);
    }
    return moved;
}

}  // namespace

void DataVolume::add(const DataVolume& more) {
    for (const auto figure : {&DataVolume::read_bytes, &DataVolume::written_bytes, &DataVolume::moved_bytes}) {
        std::optional<std::uint64_t>& sum = this->*figure;
        const std::optional<std::uint64_t>& other = more.*figure;
        sum = sum && other ? std::optional(*sum + *other) : std::nullopt;
    }
}

DataVolumes::DataVolumes(const Process& process)
    : process_(process),
      observed_(std::any_of(process.data.begin(), process.data.end(), [](const Datum& d) { return d.bytes > 0; })) {
    if (observed_ && !process.transfers.empty()) moved_bytes_ = moved_for_tasks(process);
}

DataVolume DataVolumes::of(TaskId task) const {
    if (!observed_) return {};
    constexpr std::size_t kUsualAccesses = 8;
    DataVolume volume{0, 0};
    const std::span<const Access> accesses = process_.tasks.accesses[task];
    for (const auto& [sum, uses] :
         {std::pair(&volume.read_bytes, &Access::reads), std::pair(&volume.written_bytes, &Access::writes)}) {
        boost::container::small_vector<DataId, kUsualAccesses> used;
        for (const Access access : accesses) {
            const std::optional<bool> is_used = (access.*uses)();
            if (!is_used || (*is_used && process_.data[access.data()].bytes == 0)) sum->reset();
            if (is_used.value_or(false)) used.push_back(access.data());
        }
        std::sort(used.begin(), used.end());
        used.erase(std::unique(used.begin(), used.end()), used.end());
        for (const DataId data : used) {
            if (*sum) **sum += process_.data[data].bytes;
        }
    }
    if (process_.unobserved.transfers.empty()) volume.moved_bytes = moved_bytes_.empty() ? 0 : moved_bytes_[task];
    return volume;
}

}  // namespace taskscope
