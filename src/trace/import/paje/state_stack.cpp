#include "trace/import/paje/state_stack.hpp"

namespace taskscope::import::paje {
namespace {

enum Action : std::uint8_t { kSet, kPush, kPop, kReset };  // in the order of Verb
// From kFirstActivity on, a StateKind is added.
enum Role : std::uint8_t { kNothing, kRegion, kTask, kFirstActivity };

constexpr std::uint64_t kNoSubject = (1U << 29) - 1;
constexpr std::size_t kLastLine = (1U << 30) - 1;
static_assert(kFirstActivity + static_cast<int>(StateKind::Communicating) < 8);
static_assert(kMaxTasks < kNoSubject && kMaxNames < kNoSubject);

}  // namespace

void StateStack::add(Verb verb, Ns time_ns, const Meaning& meaning, std::size_t line) {
    if (lane == nullptr) return;
    Step step{time_ns, kNoSubject, kNothing, static_cast<unsigned>(verb) - static_cast<unsigned>(Verb::SetState),
              std::min(line, kLastLine)};
    if (meaning.region) {
        step.role = kRegion;
        step.subject = meaning.region.value;
    }
    if (meaning.activity) step.role = kFirstActivity + static_cast<unsigned>(*meaning.activity);
    if (meaning.task) {
        step.role = kTask;
        step.subject = meaning.task.value;
    }
    steps_.push_back(step);
}

void StateStack::play(Draft& draft, const LineReader& lines, Ns trace_end_ns) {
    if (steps_.empty()) return;
    sort_by(steps_, [](const Step& step) { return step.time_ns; });
    ProcessDraft& process = *container.process;
    const bool destroyed = container.lifetime.end_ns != kNoTime;
    const Ns last_ns = std::max(steps_.back().time_ns, destroyed ? container.lifetime.end_ns : trace_end_ns);

    // A region is listed when it opens, so that the list needs no sorting.
    std::vector<std::pair<Step, std::size_t>> open;
    const auto close = [&](Ns end_ns, bool seen_to_end) {
        const auto [step, row] = open.back();
        open.pop_back();
        const Interval interval{step.time_ns, end_ns};
        process.see(end_ns);
        if (step.role == kTask) {
            const TaskId task(step.subject);
            process.add_run(*lane, task, interval);
            process.task(task).finished = seen_to_end;
            return;
        }
        if (step.subject != kNoSubject) lane->regions[row].interval = interval;
        if (step.role >= kFirstActivity && container.worker_lane != nullptr)
            container.worker_lane->states.push_back({interval, static_cast<StateKind>(step.role - kFirstActivity)});
    };
    steps_.consume([&](const Step& step) {
        const auto place = [&] { return lines.place_of(step.line); };
        if (step.action == kPop) {
            if (!open.empty()) return close(step.time_ns, true);
            return draft.note(AnomalyKind::NeverBegun, "pops of an empty stack of states; ignored", place);
        }
        while (step.action != kPush && !open.empty()) close(step.time_ns, true);
        if (step.action == kReset) return;
        if (open.size() == kMaxNesting) throw InputError("{}: {}", place(), describe({kMaxNesting, kOpenIntervals}));
        open.emplace_back(step, lane->regions.size());
        if (step.role != kTask && step.subject != kNoSubject) lane->regions.push_back({{}, NameId(step.subject)});
    });
    while (!open.empty()) {
        const Step& step = open.back().first;
        if (step.action == kPush && step.role != kTask && !destroyed) {
            draft.note(AnomalyKind::NeverEnded, "states that are never popped; they last until the end of the trace",
                       [&] { return lines.place_of(step.line); });
        }
        close(last_ns, destroyed);
    }
}

}  // namespace taskscope::import::paje
