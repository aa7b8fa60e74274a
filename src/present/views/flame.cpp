#include "present/views/flame.hpp"

#include "engine/analysis/sample_cursor.hpp"

namespace taskscope::views {
namespace {

constexpr const char* kInSystem = "(in the operating system)";

// By site; time in the operating system has none.
using SiteTimes = std::map<SiteId, double>;

class ScopeSampler {
public:
    explicit ScopeSampler(const TraceView& view) : by_process(view.processes.size()), view_(view) {}

    void operator()(WholeRun /*scope*/) { (*this)(Interval{0, kNever / 2}); }

    void operator()(const Interval& range) {
        for (std::size_t i = 0; i < by_process.size(); ++i) {
            for (const SampledThread& thread : view_.trace.processes[i].samples.threads)
                add(i, SampleCursor(thread), view_.processes[i]->from_axis(range));
        }
    }

    void operator()(CriticalPath /*scope*/) {
        for (const auto& [process, strand] : view_.paths.front().chain) add_strand(process, strand);
    }

    void operator()(PathObserved /*scope*/) {
        if (!view_.summary.path) return;
        for (const auto& [process, strand] : view_.summary.path->stops) add_strand(process, strand);
    }

    void operator()(const OneTask& scope) {
        const Process& process = view_.trace.processes[scope.process];
        for (StrandId strand = process.tasks.first_strand[scope.task]; strand; strand = process.strands.next[strand])
            add_strand(scope.process, strand);
    }

    std::vector<SiteTimes> by_process;
    bool met_folds = false;

private:
    template <typename Cursor>
    void add(std::size_t process, Cursor&& cursor, const Interval& interval) {
        cursor.over(interval, [&](const Sample& sample, double amount) {
            if (sample.kind == SampleKind::System) by_process[process][SiteId()] += amount;
            if (sample.kind == SampleKind::User && sample.site) by_process[process][sample.site] += amount;
        });
    }

    void add_strand(std::size_t index, StrandId strand) {
        const Process& process = view_.trace.processes[index];
        const Thread& thread = process.threads[process.thread_of(strand)];
        const Interval interval = process.strands.interval(strand);
        const bool folded = lies_in_fold(thread, interval);
        met_folds |= folded;
        if (const SampledThread* sampled = samples_of(process, thread); sampled != nullptr && !folded)
            add(index, cursors_.try_emplace(&thread, *sampled).first->second, interval);
    }

    const TraceView& view_;
    std::map<const Thread*, SampleCursor> cursors_;
};

class CallTree {
public:
    // Returns whether some of the scope was folded.
    bool add(const TraceView& view, const FlameScope& scope, std::size_t run) {
        ScopeSampler sampler(view);
        std::visit(sampler, scope);
        for (std::size_t i = 0; i < sampler.by_process.size(); ++i) {
            for (const auto& [site, time_ns] : sampler.by_process[i])
                add_stack(view.trace.processes[i].samples, site, time_ns, run);
        }
        return sampler.met_folds;
    }

    // Parents before their children, and the longest first.
    void write(JsonWriter& json, bool compares) const {
        constexpr double kLeastShare = 0.0005;
        std::vector<std::pair<std::size_t, std::size_t>> listed;
        for (std::vector<std::pair<std::size_t, std::size_t>> pending{{0, 0}}; !pending.empty();) {
            const auto [index, depth] = listed.emplace_back(pending.back());
            pending.pop_back();
            const auto first = static_cast<std::ptrdiff_t>(pending.size());
            for (const auto& child : frames_[index].children) {
                if (frames_[child.second].width() > kLeastShare * frames_[0].width())
                    pending.emplace_back(child.second, depth + 1);
            }
            std::stable_sort(pending.begin() + first, pending.end(), [&](const auto& a, const auto& b) {
                return frames_[a.first].width() < frames_[b.first].width();
            });
        }
        json.objects("frames", listed, [&](const auto& entry) {
            const Frame& frame = frames_[entry.first];
            json.field("depth", entry.second);
            json.field("name", frame.name);
            json.text_or_null("module", frame.module);
            json.text_or_null("source", frame.source);
            json.field("width_ns", std::llrint(frame.width()));
            json.field("total_ns", std::llrint(frame.total_ns[0]));
            json.field("self_ns", std::llrint(frame.self_ns));
            json.field_if(compares, "before_ns", std::llrint(frame.total_ns[1]));
        });
    }

private:
    struct Frame {
        std::string name;
        std::string module;
        std::string source;
        std::array<double, 2> total_ns{};  // in this run, and in the one before
        double self_ns = 0;
        std::map<std::string, std::size_t> children;

        // In a comparison it has room for both runs, so that what has vanished can be seen.
        double width() const { return total_ns[0] + total_ns[1]; }
    };

    void add_stack(const Samples& samples, SiteId innermost, double time_ns, std::size_t run) {
        constexpr std::size_t kMostLevels = 200;
        static const SampledFunction system{kInSystem};
        std::vector<const SampledFunction*> stack;
        if (!innermost) stack.push_back(&system);
        for (SiteId site = innermost; site; site = samples.sites[site].caller) {
            for (const CodeLine& line : samples.sites[site].lines) {
                // Our hooks count where they take time themselves, but are no part of the program's calls.
                const SampledFunction& function = samples.functions[line.function];
                if (stack.empty() || !function.module.starts_with("libtaskscope")) stack.push_back(&function);
            }
        }
        std::size_t index = 0;
        frames_[0].total_ns[run] += time_ns;
        for (std::size_t level = 0; level < std::min(stack.size(), kMostLevels); ++level) {
            const SampledFunction& function = *stack[stack.size() - 1 - level];
            index = frames_[index].children.try_emplace(function.name, frames_.size()).first->second;
            if (index == frames_.size()) frames_.push_back({function.name, function.module, function.source()});
            frames_[index].total_ns[run] += time_ns;
        }
        if (run == 0) frames_[index].self_ns += time_ns;
    }

    std::deque<Frame> frames_{Frame{"all"}};
};

void write_state(JsonWriter& json, const SampledProfile& sampled) {
    json.field_if(!sampled.has_events(), "unavailable", sampled.lacking);
    json.field("has_callers", sampled.has_callers);
}

}  // namespace

void write_flame(JsonWriter& json, const TraceView& view, const FlameScope& scope) {
    CallTree tree;
    json.field("folded", tree.add(view, scope, 0));
    write_state(json, view.summary.sampled);
    tree.write(json, false);
}

void write_flame_difference(JsonWriter& json, const TraceView& before, const TraceView& after) {
    CallTree tree;
    tree.add(after, WholeRun(), 0);
    tree.add(before, WholeRun(), 1);
    json.field("folded", false);
    write_state(json, (before.summary.sampled.has_events() ? after : before).summary.sampled);
    tree.write(json, true);
}

}  // namespace taskscope::views
