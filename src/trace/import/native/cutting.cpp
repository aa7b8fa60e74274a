#include "trace/import/native/cutting.hpp"

#include <taskscope/runtime.h>
#include <memory>
#include <mutex>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "trace/import/native/skimmer.hpp"

namespace taskscope::native {
namespace {

// A phase's end will do unless another thread is busy just then, so several are tried.
constexpr std::size_t kTriesPerCut = 8;

class CutFile {
public:
    CutFile(std::string path, std::size_t piece_bytes, Ns until_ns)
        : path_(std::move(path)), file_(path_), streams_(whole_streams(file_)) {
        ProcessBuilder builder;
        builder.process().file = path_;
        const Metadata metadata = read_metadata(file_, builder);
        const Measurements& measurements = builder.process().measurements;
        const bool whole = metadata.ending && metadata.ending->dropped_records == 0 && metadata.damage.empty() &&
                           file_.damage().empty();
        std::vector<wire::Tick> wanted = ticks_apart(piece_bytes);
        const auto beyond = std::find_if(wanted.begin(), wanted.end(),
                                         [&](wire::Tick tick) { return metadata.clock.time_ns(tick) > until_ns; });
        const wire::Tick limit = wanted.end() - beyond > 1 ? beyond[1] : UINT64_MAX;
        if (!metadata.selective && !measurements.capped_ns && !measurements.totals && metadata.damage.empty())
            choose_cuts(survey(wanted, limit));
        edges_ns_.push_back(0);
        for (const Cut& cut : cuts_) edges_ns_.push_back(metadata.clock.time_ns(cut.tick));
        wire::Tick last_tick = 0;
        for (const StreamPart& part : streams_) last_tick = std::max(last_tick, part.frames.back().header.last_tick);
        edges_ns_.push_back(
            std::max(edges_ns_.back(), whole ? metadata.ending.value().time_ns : metadata.clock.time_ns(last_tick)));
    }

    const std::vector<Ns>& edges_ns() const { return edges_ns_; }
    bool has_edges_across() const { return has_edges_across_; }

    Process read(std::size_t first, std::size_t last) const {
        const Cut* from = first > 0 ? &cuts_[first - 1] : nullptr;
        const Cut* to = last > 0 && last <= cuts_.size() ? &cuts_[last - 1] : nullptr;
        Stretch stretch{.begin_ns = edges_ns_[first]};
        if (from != nullptr) stretch.after = from->tick;
        if (to != nullptr || first == last) stretch.until = to != nullptr ? to->tick : 0;
        for (std::size_t i = 0; i < streams_.size() && first < last; ++i) {
            const StreamPlace start = from != nullptr ? from->places[i] : StreamPlace();
            const bool has_begun = to == nullptr || to->places[i].frame > 0 || !to->places[i].open.empty();
            const std::size_t end = to != nullptr ? to->places[i].frame + 1 : streams_[i].frames.size();
            if (!start.ended && has_begun)
                stretch.parts.push_back(
                    {streams_[i].stream, streams_[i].frames.subspan(start.frame, end - start.frame), start.open});
        }
        Process process = read_stretch(file_, path_, stretch);
        if (cuts_.empty() && first < last) return process;
        for (Datum& datum : process.data) {
            if (const auto known = data_bytes_.find(datum.key); known != data_bytes_.end()) datum.bytes = known->second;
        }
        share_out_usage(process, first < last ? ratio(process.duration_ns, edges_ns_.back()) : 1);
        return process;
    }

    void count_earlier(std::size_t first, Process& process) const {
        if (first == 0) return;
        ProcessBuilder builder;
        const Metadata metadata = read_metadata(file_, builder);
        std::mutex mutex;
        parallel_for(streams_.size(), [&](std::size_t i) {
            tsl::robin_map<wire::Word, std::uint64_t> calls;
            Skimmer(file_, streams_[i]).advance(cuts_[first - 1].tick, [&](const wire::Record& record) {
                if (record.type == wire::RecordType::TaskSubmit && record.payload[0] % 8 == TASKSCOPE_TASK_EXPLICIT)
                    ++calls[record.payload[0] >> wire::kSubmitFlagBits];
                if (record.type != wire::RecordType::PartBegin) return;
                if (const auto batch = batches_.find(record.wide(0)); batch != batches_.end()) ++calls[batch->second];
            });
            const std::lock_guard lock(mutex);
            for (const auto& [name, count] : calls) {
                process.earlier.calls[metadata.label(name)] += count;
                process.earlier.tasks += count;
            }
        });
    }

private:
    struct Cut {
        wire::Tick tick = 0;
        std::size_t wish = 0;             // the index of the wanted tick that it follows
        std::vector<StreamPlace> places;  // by stream
    };

    std::vector<wire::Tick> ticks_apart(std::size_t bytes) const {
        std::vector<std::pair<wire::Tick, std::size_t>> frames;
        for (const StreamPart& part : streams_) {
            for (const Frame& frame : part.frames) frames.emplace_back(frame.header.last_tick, frame.header.raw_bytes);
        }
        std::sort(frames.begin(), frames.end());
        std::vector<wire::Tick> ticks;
        std::size_t sum = 0;
        for (const auto& [tick, size] : frames) {
            if ((sum += size) < bytes) continue;
            ticks.push_back(tick);
            sum = 0;
        }
        return ticks;
    }

    // Lists the first ends of phases after each wanted tick, and notes what every piece needs to know.
    std::vector<Cut> survey(const std::vector<wire::Tick>& wanted, wire::Tick limit) {
        std::vector<Cut> tries;
        std::mutex mutex;
        bool met_obstacle = false;
        parallel_for(streams_.size(), [&](std::size_t i) {
            Skimmer skimmer(file_, streams_[i]);
            std::uint64_t next_task = wire::task_id(streams_[i].stream, 0);
            std::size_t wish = 0;
            std::size_t tried = 0;
            bool has_edges = false;
            bool shares_data = false;  // the task that was submitted last, with more than its siblings
            skimmer.advance(limit, [&](const wire::Record& record) {
                using enum wire::RecordType;
                if (record.type == TaskSubmit) shares_data = (record.payload[0] & TASKSCOPE_SUBMIT_SIBLING_DATA) == 0;
                has_edges |=
                    record.type == TaskDepends || (shares_data && (record.type == Access32 || record.type == Access64));
                next_task += wire::creates_task(record.type) ? 1 : 0;
                const bool is_batch = record.type == TaskSubmit && record.payload[0] % 8 == TASKSCOPE_TASK_BATCH;
                for (; skimmer.ended_a_phase() && wish < wanted.size() && wanted[wish] <= skimmer.tick(); ++wish)
                    tried = 0;
                const bool is_try = skimmer.ended_a_phase() && wish > 0 && tried++ < kTriesPerCut;
                if (!is_try && !is_batch && record.type != DataSize) return;
                const std::lock_guard lock(mutex);
                if (is_try) tries.push_back({skimmer.tick(), wish});
                if (is_batch) batches_[next_task - 1] = record.payload[0] >> wire::kSubmitFlagBits;
                if (record.type == DataSize) data_bytes_[record.wide(0)] = record.wide(2);
            });
            const std::lock_guard lock(mutex);
            met_obstacle |= skimmer.met_obstacle();
            has_edges_across_ |= has_edges;
            note_usage(streams_[i]);
        });
        return met_obstacle ? std::vector<Cut>() : tries;
    }

    // It is recorded when a thread or the process ends.
    void note_usage(const StreamPart& whole) {
        constexpr std::size_t kLastFrames = 3;
        const StreamPart end{whole.stream, whole.frames.last(std::min(whole.frames.size(), kLastFrames))};
        Skimmer(file_, end).advance(UINT64_MAX, [&](const wire::Record& record) {
            if (record.type != wire::RecordType::ThreadUsage) return;
            ThreadUsage usage = read_usage(wire::FieldReader(record.payload));
            if (ThreadUsage& known = usage_[usage.system_id]; usage.cpu_ns >= known.cpu_ns) known = std::move(usage);
        });
    }

    void choose_cuts(std::vector<Cut> tries) {
        std::sort(tries.begin(), tries.end(), [](const Cut& a, const Cut& b) { return a.tick < b.tick; });
        for (Cut& cut : tries) cut.places.resize(streams_.size());
        parallel_for(streams_.size(), [&](std::size_t i) {
            Skimmer skimmer(file_, streams_[i]);
            for (Cut& cut : tries) {
                skimmer.advance(cut.tick, [](const wire::Record& /*record*/) {});
                cut.places[i] = skimmer.place();
            }
        });
        for (Cut& cut : tries) {
            std::int64_t in_flight = 0;
            for (const StreamPlace& place : cut.places) in_flight += place.tasks_in_flight;
            const bool busy =
                std::any_of(cut.places.begin(), cut.places.end(), [](const StreamPlace& place) { return place.busy; });
            if (in_flight == 0 && !busy && (cuts_.empty() || cuts_.back().wish != cut.wish))
                cuts_.push_back(std::move(cut));
        }
    }

    // The kernel counts over a thread's whole life.
    void share_out_usage(Process& process, double share) const {
        process.health.drainer_cpu_ns = scaled(process.health.drainer_cpu_ns, share);
        process.usage.clear();
        for (const auto& [id, whole] : usage_) {
            ThreadUsage& usage = process.usage.emplace_back(whole);
            for (Ns* time_ns : {&usage.cpu_ns, &usage.queued_ns})
                *time_ns = *time_ns != kUnobserved ? scaled(*time_ns, share) : kUnobserved;
        }
    }

    std::string path_;
    FrameFile file_;
    std::vector<StreamPart> streams_;
    std::vector<Cut> cuts_;
    std::vector<Ns> edges_ns_;
    bool has_edges_across_ = false;
    std::map<std::uint32_t, ThreadUsage> usage_;
    tsl::robin_map<std::uint64_t, std::uint64_t, MixedHash> data_bytes_;
    tsl::robin_map<std::uint64_t, wire::Word, MixedHash> batches_;  // their names
};

}  // namespace

Pieces cut_into_pieces(const std::string& path, std::size_t piece_bytes, Ns until_ns) {
    const Progress progress("finding the phases of " + path);
    const auto file = std::make_shared<const CutFile>(path, piece_bytes, until_ns);
    return {file->edges_ns(), file->has_edges_across(),
            [file](std::size_t first, std::size_t last) { return file->read(first, last); },
            [file](std::size_t first, Process& process) { file->count_earlier(first, process); }};
}

}  // namespace taskscope::native
