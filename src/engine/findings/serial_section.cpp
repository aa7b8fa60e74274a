#include "base/text.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

// Every program starts up and exits.
constexpr double kMinSerialShare = 0.05;

// What a member does alone holds the team up only once the others are done. Returns those members' strands, in order.
template <typename Visit>
std::vector<StrandId> for_each_lone_share(const Observations& seen, Visit visit) {
    const StrandTable& strands = seen.process.strands;
    std::vector<StrandId> covered;
    for (const TeamSegment& segment : seen.graph.segments) {
        for (const TeamShare& share : segment.shares) {
            if (!strands.has(share.strands.last - 1, strand_flag::kAlone)) continue;
            Ns others_ns = 0;
            for (const TeamShare& other : segment.shares)
                others_ns = std::max(others_ns, &other != &share ? other.work_ns : 0);
            const Ns serial_ns = std::min(share.alone_ns, share.work_ns - others_ns);
            for (const StrandId strand : share.strands) {
                covered.push_back(strand);
                if (serial_ns > 0) visit(strand, scaled(strands.weight_ns(strand), ratio(serial_ns, share.work_ns)));
            }
        }
    }
    std::sort(covered.begin(), covered.end());
    return covered;
}

// The main thread outside phases, and a `single` that does its work itself.
template <typename Visit>
void for_each_serial_strand(const Observations& seen, Visit visit) {
    const Process& process = seen.process;
    const StrandTable& strands = process.strands;
    const std::vector<StrandId> in_shares = for_each_lone_share(seen, visit);
    for (const Thread& thread : process.threads) {
        for (const StrandId strand : thread.strands) {
            const TaskId task = strands.task[strand];
            if (task == thread.own_task && thread.main) {
                const Ns outside_ns = strands.weight_ns(strand) - seen.phases.inside_ns(strands.interval(strand));
                if (outside_ns > 0) visit(strand, outside_ns);
            } else if (strands.has(strand, strand_flag::kAlone) && !seen.graph.spawned[strand] &&
                       !std::binary_search(in_shares.begin(), in_shares.end(), strand)) {
                visit(strand, strands.weight_ns(strand));
            }
        }
    }
}

bool is_of_blas(const SampledFunction& function) {
    return std::ranges::any_of(std::array{"blas", "blis", "mkl"},
                               [&](const char* part) { return function.module.find(part) != std::string::npos; });
}

// While the main thread seems alone, a BLAS may have threads of its own at work. This is the busiest one's time.
Ns threaded_blas_ns(const Observations& seen) {
    const Process& process = seen.process;
    const auto main = std::ranges::find_if(process.threads, &Thread::main);
    if (!has_usable_events(process) || main == process.threads.end()) return 0;
    Ns most_ns = 0;
    for (const SampledThread& helper : process.samples.threads) {
        const auto is_it = [&](const Thread& t) { return t.system_id == helper.system_id && (t.worker || t.main); };
        if (std::ranges::any_of(process.threads, is_it)) continue;
        Ns own_ns = 0;
        for (const Sample& sample : helper.samples) {
            const Ns at_ns = sample.interval.begin_ns;
            if (sample.kind == SampleKind::User && sample.site &&
                is_of_blas(process.samples.function_at(sample.site)) &&
                (main->is_folded_at(at_ns) || seen.phases.inside_ns({at_ns, at_ns + 1}) == 0))
                own_ns += sample.amount;
        }
        most_ns = std::max(most_ns, own_ns);
    }
    return most_ns;
}

struct Place {
    std::string description;
    std::string source;
};

Place place_of(const Observations& seen, StrandId strand) {
    const Process& process = seen.process;
    const TaskId task = process.strands.task[strand];
    if (process.tasks.kind[task] == TaskKind::Member) {
        return {"by one thread of " + process.kernel_of(task).name, process.kernel_of(task).site};
    }
    const Interval interval = process.strands.interval(strand);
    const Phase* next = seen.phases.next_from(interval.begin_ns + interval.duration_ns() / 2);
    if (next == nullptr) return {"after the last phase", ""};
    const Label& opener = process.labels[next->opener];
    return {fmt::format("before phase {}, which starts with {}",
                        static_cast<std::size_t>(next - seen.phases.all().data()) + 1 +
                            (process.whole_duration_ns ? 0 : process.earlier.phases),
                        with_place(opener, opener.site)),
            opener.site};
}

}  // namespace

std::optional<Flaw> find_serial_section(const Observations& seen) {
    if (seen.workers < 2 || seen.phases.all().empty()) return std::nullopt;
    Ns total_ns = 0;
    Heaviest<StrandId> longest;
    for_each_serial_strand(seen, [&](StrandId strand, Ns time_ns) {
        total_ns += time_ns;
        longest.add(time_ns, strand);
    });
    const Ns threaded_ns = std::min(total_ns, threaded_blas_ns(seen));
    const double saved = (1 - ratio(1, seen.workers)) * (1 - ratio(threaded_ns, total_ns));
    const Ns saved_ns = scaled(total_ns, saved);
    total_ns -= threaded_ns;
    if (seen.share_of_run(total_ns) < kMinSerialShare) return std::nullopt;
    std::vector<Interval> intervals;
    const std::vector<StrandId> strands = longest.take();
    intervals.reserve(strands.size());
    for (const StrandId strand : strands) intervals.push_back(seen.process.strands.interval(strand));
    const Place place = place_of(seen, strands.front());
    const Interval& stretch = intervals.front();
    const bool is_a_sum = seen.process.threads[seen.process.thread_of(strands.front())].is_folded_at(stretch.end_ns);
    const std::string where =
        is_a_sum
            ? fmt::format("it comes in many short stretches, for example {}", place.description)
            : fmt::format("the longest stretch, {}, is {}", format_duration(stretch.duration_ns()), place.description);
    const auto& kinds = seen.process.tasks.kind;
    const bool has_tasks = std::find(kinds.begin(), kinds.end(), TaskKind::Explicit) != kinds.end();
    const std::string aside = seen.share_of_run(threaded_ns) < kMinSerialShare
                                  ? ""
                                  : fmt::format(" For another {}, it is in a BLAS that has threads of its own.",
                                                format_duration(threaded_ns));
    return Flaw{
        .title = "Serial code holds the workers up",
        .evidence = fmt::format("One thread works alone for {} ({} of the run); {}.{}", format_duration(total_ns),
                                format_percent(seen.share_of_run(total_ns)), where, aside),
        .action = fmt::format(
            "Turn that code into {}a parallel loop. If it is only set-up or checking, leave it out with --phase.",
            has_tasks ? "tasks or " : ""),
        .source = place.source,
        .observed_ns = saved_ns,
        .change =
            [&seen, saved](Costs& costs) {
                for_each_serial_strand(
                    seen, [&](StrandId strand, Ns time_ns) { costs.work_ns.shorten(strand, scaled(time_ns, saved)); });
            },
        .intervals = intervals,
    };
}

}  // namespace taskscope
