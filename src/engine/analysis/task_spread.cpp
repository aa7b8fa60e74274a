#include "engine/analysis/task_spread.hpp"

#include <tsl/robin_map.h>
#include <bit>
#include <cmath>
#include <map>

#include "base/hash.hpp"
#include "engine/analysis/sample_cursor.hpp"
#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

using ClassId = Id<struct ClassTag>;

constexpr std::size_t kMinClassSize = 5;
constexpr std::size_t kMinTasksPerWorker = 5;
constexpr double kSlowWorkerRatio = 1.2;
// Where the middle half of a class spreads this far, its tasks differ by their input, and none is the usual one.
constexpr double kInputDependentSpread = 1.5;
// Where a virtual machine has to fetch the page from its host.
constexpr Ns kSlowestFaultNs = 100'000;
// Quantiles of a larger set are taken from an even sample of it.
constexpr std::size_t kMaxSample = 4096;

struct Sample {
    TaskId task;
    ThreadId thread;
    ClassId alike;
    float duration_ns = 0;
};

struct Quartiles {
    double lower = 0;
    double median = 0;
    double upper = 0;
};

// `values` is room to work in: there may be a million classes.
template <typename Rows, typename Value>
Quartiles quartiles_of(const Rows& rows, std::vector<double>& values, Value value_of) {
    const std::size_t stride = (rows.size() / kMaxSample) | 1;
    values.clear();
    for (std::size_t i = 0; i < rows.size(); i += stride) values.push_back(value_of(rows[i]));
    constexpr std::size_t kFew = 32;
    if (values.size() <= kFew) std::sort(values.begin(), values.end());
    const auto at = [&](std::size_t quarter) {
        const auto position = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) * quarter / 4);
        if (values.size() > kFew) std::nth_element(values.begin(), position, values.end());
        return *position;
    };
    return {at(1), at(2), at(3)};
}

// Sizes within about 6% of each other share a class.
std::uint64_t size_class(const Process& process, TaskId task) {
    auto size = static_cast<std::uint64_t>(process.tasks.flops[task].value_or(0));
    if (size == 0) {
        for (const Access access : process.tasks.accesses[task]) size += process.data[access.data()].bytes;
    }
    const auto shift = static_cast<std::uint64_t>(std::max(0, static_cast<int>(std::bit_width(size)) - 5));
    return shift << 4 | (size >> shift & 15);
}

// Most kernels have one class, which is found without hashing.
class Classes {
public:
    explicit Classes(std::size_t kernels) : first_(kernels) {}

    ClassId of(LabelId kernel, std::uint32_t traits) {
        First& first = first_[kernel];
        if (!first.alike) first = {ClassId(size_++), traits};
        if (first.traits == traits) return first.alike;
        ClassId& alike = others_[std::uint64_t{kernel.value} << 32 | traits];
        return alike ? alike : alike = ClassId(size_++);
    }
    std::size_t size() const { return size_; }

private:
    struct First {
        ClassId alike;
        std::uint32_t traits = 0;
    };

    Column<LabelId, First> first_;
    tsl::robin_map<std::uint64_t, ClassId, MixedHash> others_;
    std::size_t size_ = 0;
};

class SpreadFinder {
public:
    explicit SpreadFinder(const Process& process)
        : process_(process), tasks_(process.tasks), slowdown_(process.threads.size(), 1.0) {}

    TaskSpread find() {
        collect_samples();
        by_class_ = {class_count_, [&](auto emit) {
                         for (std::uint32_t i = 0; i < samples_.size(); ++i) emit(samples_[i].alike, i);
                     }};
        if (samples_.empty()) return {};
        if (samples_.front().thread != samples_.back().thread) find_slow_workers();
        find_outliers();
        return std::move(result_);
    }

private:
    std::uint8_t depth_of(TaskId task) {
        if (!tasks_.has(task, task_flag::kSiblingData)) return 0;
        if (depths_.empty()) depths_.assign(tasks_.size(), 0);
        constexpr std::size_t kDeepest = 200;
        std::size_t depth = 1;
        for (TaskId above = tasks_.parent[task]; above && tasks_.kind[above] == TaskKind::Explicit && depth < kDeepest;
             above = tasks_.parent[above]) {
            if (depths_[above] != 0) {
                depth += depths_[above];
                break;
            }
            ++depth;
        }
        return depths_[task] = static_cast<std::uint8_t>(std::min(depth, kDeepest));
    }

    // Each task of a recursion has a problem of its own size.
    Column<LabelId, std::uint8_t> recursive_kernels() const {
        Column<LabelId, std::uint8_t> recursive(process_.labels.size(), 0);
        for (const TaskId task : tasks_.ids()) {
            const TaskId parent = tasks_.has(task, task_flag::kSiblingData) ? tasks_.parent[task] : TaskId();
            if (parent && tasks_.kind[parent] == TaskKind::Explicit && tasks_.kernel[parent] == tasks_.kernel[task])
                recursive[tasks_.kernel[task]] = 1;
        }
        return recursive;
    }

    void collect_samples() {
        std::map<std::string, std::uint64_t> kinds;
        Classes classes(process_.labels.size());
        samples_.reserve(tasks_.size());
        const Column<LabelId, std::uint8_t> recursive = recursive_kernels();
        for (const ThreadId id : process_.threads.ids()) {
            const Thread& thread = process_.threads[id];
            first_sample_.push_back(samples_.size());
            if (!thread.worker) continue;
            const std::uint64_t kind = kinds.try_emplace(thread.worker->kind, kinds.size()).first->second;
            for (const StrandId strand : thread.strands) {
                const TaskId task = process_.strands.task[strand];
                if (!process_.strands.has(strand, strand_flag::kStartsRun) || tasks_.first_strand[task] != strand ||
                    !tasks_.counted(task) || recursive[tasks_.kernel[task]] != 0)
                    continue;
                const std::uint64_t is_leaf = tasks_.last_strand[task] == strand ? 1 : 0;
                const std::uint64_t traits = size_class(process_, task) << 20 | std::uint64_t{depth_of(task)} << 12 |
                                             (kind % 2048) << 1 | is_leaf;
                const ClassId alike = classes.of(tasks_.kernel[task], static_cast<std::uint32_t>(traits));
                samples_.push_back({task, id, alike, static_cast<float>(process_.own_ns(task))});
            }
        }
        first_sample_.push_back(samples_.size());
        class_count_ = classes.size();
    }

    double adjusted_ns(const Sample& sample) const { return sample.duration_ns / slowdown_[sample.thread]; }

    Quartiles quartiles_of_class(ClassId alike) {
        return quartiles_of(by_class_[alike], values_, [&](std::uint32_t i) { return adjusted_ns(samples_[i]); });
    }

    void find_slow_workers() {
        Column<ClassId, double> medians(class_count_);
        for (const ClassId alike : medians.ids()) medians[alike] = quartiles_of_class(alike).median;
        std::map<std::string, std::vector<std::pair<ThreadId, Quartiles>>> paces;
        for (const ThreadId id : process_.threads.ids()) {
            const std::span<const Sample> own(samples_.data() + first_sample_[id.value],
                                              samples_.data() + first_sample_[id.value + 1]);
            if (own.size() < kMinTasksPerWorker) continue;
            paces[process_.threads[id].worker.value().kind].emplace_back(
                id,
                quartiles_of(own, values_, [&](const Sample& s) { return ratio(s.duration_ns, medians[s.alike]); }));
        }
        for (auto& [kind, workers] : paces) {
            // The lower quartile: a slow worker is slow at nearly everything, an unlucky one at a few tasks.
            std::ranges::sort(workers, {}, [](const auto& worker) { return worker.second.lower; });
            const Quartiles usual = workers[(workers.size() - 1) / 2].second;
            if (usual.lower <= 0 || usual.upper > kInputDependentSpread * usual.lower) continue;
            for (const auto& [thread, pace] : workers) {
                if (pace.lower < std::max(kSlowWorkerRatio * usual.lower, usual.upper)) continue;
                slowdown_[thread] = pace.lower / usual.lower;
                result_.slow_workers.push_back({thread, slowdown_[thread]});
            }
        }
    }

    std::int64_t page_faults_in(const Sample& sample) const {
        const SampledThread* seen = samples_of(process_, process_.threads[sample.thread]);
        if (seen == nullptr) return 0;
        const auto begin_ns = [](const auto& event) { return event.interval.begin_ns; };
        const Interval own = process_.strands.interval(tasks_.first_strand[sample.task]);
        std::int64_t faults = 0;
        for (auto event = std::ranges::lower_bound(seen->samples, own.begin_ns, {}, begin_ns);
             event != seen->samples.end() && begin_ns(*event) < own.end_ns; ++event)
            faults += event->kind == SampleKind::Faults ? event->amount : 0;
        return faults;
    }

    void add_outlier(const Sample& sample, double typical_ns) {
        Outlier outlier{sample.task, process_.own_ns(sample.task),
                        static_cast<Ns>(typical_ns * slowdown_[sample.thread])};
        outlier.faulted = outlier.stands_out() &&
                          page_faults_in(sample) * kSlowestFaultNs >= outlier.duration_ns - outlier.typical_ns;
        result_.outliers.push_back(outlier);
    }

    void find_outliers() {
        std::map<std::pair<LabelId, std::string>, std::vector<std::uint32_t>> freely_sized;
        for (const ClassId alike : IdRange<ClassId>{ClassId(0), ClassId(class_count_)}) {
            const std::span<const std::uint32_t> members = by_class_[alike];
            if (members.size() >= kMinClassSize) {
                const Quartiles quartiles = quartiles_of_class(alike);
                if (quartiles.upper > kInputDependentSpread * quartiles.lower) continue;
                const double limit_ns = quartiles.upper + 1.5 * (quartiles.upper - quartiles.lower);
                for (const std::uint32_t i : members) {
                    if (adjusted_ns(samples_[i]) > limit_ns) add_outlier(samples_[i], quartiles.median);
                }
                continue;
            }
            for (const std::uint32_t i : members) {
                const Sample& sample = samples_[i];
                if (tasks_.flops[sample.task].value_or(0) <= 0 || sample.duration_ns <= 0) continue;
                freely_sized[{tasks_.kernel[sample.task], process_.threads[sample.thread].worker.value().kind}]
                    .push_back(i);
            }
        }
        for (const auto& [kernel, members] : freely_sized) find_outliers_by_fit(members);
    }

    void find_outliers_by_fit(const std::vector<std::uint32_t>& members) {
        if (members.size() < 2 * kMinClassSize) return;
        std::vector<double> log_flops;
        std::vector<double> log_durations;
        for (const std::uint32_t i : members) {
            log_flops.push_back(std::log(static_cast<double>(tasks_.flops[samples_[i].task].value_or(1))));
            log_durations.push_back(std::log(adjusted_ns(samples_[i])));
        }
        const LineFit fit(log_flops, log_durations);
        for (std::size_t i = 0; i < members.size(); ++i) {
            if (log_durations[i] > fit.upper_prediction_limit(log_flops[i]))
                add_outlier(samples_[members[i]], std::exp(fit.at(log_flops[i])));
        }
    }

    const Process& process_;
    const TaskTable& tasks_;
    BigVector<Sample> samples_;  // thread by thread
    std::vector<std::size_t> first_sample_;
    std::size_t class_count_ = 0;
    Grouped<ClassId, std::uint32_t> by_class_;
    Column<TaskId, std::uint8_t> depths_;
    Column<ThreadId, double> slowdown_;
    std::vector<double> values_;
    TaskSpread result_;
};

}  // namespace

TaskSpread find_task_spread(const Process& process) { return SpreadFinder(process).find(); }

}  // namespace taskscope
