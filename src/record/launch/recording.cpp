#include "record/launch/recording.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "inproc/wire/system_calls.hpp"
#include "record/launch/process_facts.hpp"
#include "record/launch/program_survey.hpp"

namespace taskscope::launch {
namespace {

using Depth = drain::PoolDrainer::Depth;

constexpr std::uint64_t kCalibrationPeriodNs = 5'000'000'000;
constexpr std::uint64_t kStatisticsPeriodNs = 400'000'000;
constexpr std::size_t kRoomForTheEndBytes = 8192;

bool switches_on(std::span<const wire::Word> words) {
    wire::RecordCursor cursor(words, 0);
    for (wire::Record record; cursor.next(record);) {
        if (record.type == wire::RecordType::Switch && record.payload[0] == static_cast<wire::Word>(wire::Switch::On))
            return true;
    }
    return false;
}

}  // namespace

AdoptedPool::AdoptedPool(int fd, std::size_t chunk_count) {
    if (!map(fd, chunk_count)) throw std::bad_alloc();
}

AdoptedPool::~AdoptedPool() {
    header().abandoned.store(1);
    unmap();
}

std::unique_ptr<Recording> Recording::start(const OfferedPool& offer, const RunContext& run) {
    if (!offer.memory) return without_pool(offer.pid, offer.error, run);
    // Without the seal, the host could shrink the pool under us and turn our reads into SIGBUS.
    const int seals = fcntl(offer.memory.get(), F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || offer.memory.size_bytes() < wire::pool_bytes(1)) return nullptr;
    auto pool = std::make_unique<AdoptedPool>(offer.memory.get(), offer.memory.size_bytes() / wire::kChunkBytes - 1);
    if (pool->header().magic != wire::kPoolMagic) return nullptr;
    return std::make_unique<Recording>(std::move(pool), offer.pid, run);
}

// The process gets a file all the same, which says why it is empty.
std::unique_ptr<Recording> Recording::without_pool(int pid, int error, const RunContext& run) {
    auto empty = std::make_unique<AdoptedPool>(-1, 1);
    empty->header().clock = run.clock;
    empty->header().load_tick = run.start.tick;
    auto recording = std::make_unique<Recording>(std::move(empty), pid, run);
    const std::string cause = error == EFBIG ? fmt::format("`ulimit -f` must allow {}, and `ulimit -v` 64 times that",
                                                           format_bytes(wire::pool_bytes(wire::kMinChunks)))
                                             : errno_text(error);
    recording->file_.add_property("damage",
                                  "the recorder got no memory for its pool, so all records were dropped: " + cause);
    return recording;
}

Recording::Recording(std::unique_ptr<AdoptedPool> pool_mapping, int pid, const RunContext& run)
    : settings_(run.settings),
      mapping_(std::move(pool_mapping)),
      symbols_(run.symbols),
      pid_(pid),
      exit_fd_(static_cast<int>(syscall(wire::kPidfdOpen, pid, 0))),
      clock_(pool().clock),
      file_(run.directory, pid),
      drainer_(*mapping_, file_.frames()),
      folder_(file_.frames(), pool().load_tick),
      first_(clock_ == run.clock ? run.start : Calibration::now(clock_)),
      names_(symbols_) {
    file_.frames().set_tap(
        {[](void* self, const drain::Frame& frame) { return static_cast<Recording*>(self)->see_frame(frame); }, this});
    if (settings_.max_bytes) file_.frames().limit_to(*settings_.max_bytes - kRoomForTheEndBytes);
    file_.add_begin(pid, pool().load_tick, pool().forked != 0);
    add_process_facts(file_, pid, run.command, run.job,
                      {pool().arguments, std::min<std::size_t>(pool().argument_bytes, wire::kMaxArgumentBytes)});
    for (const auto& [key, value] : run.facts) file_.add_property(key, value);
    file_.add_property("clock_read_ps", std::to_string(run.clock_read_ps));
    for (const std::string& reason : explain_archives(pid, run.command.front())) file_.add_property("warning", reason);
    file_.add_calibration(first_);
    file_.add_calibration(Calibration::now(clock_));
    file_.flush();
    if (run.sampler != nullptr) samples_.emplace(*run.sampler, pid, file_.frames());
    if (samples_) samples_->set_paused(settings_.paused);
}

bool Recording::process_is_gone() const {
    if (!exit_fd_) return kill(pid_, 0) != 0 && errno == ESRCH;
    pollfd exited{exit_fd_.get(), POLLIN, 0};
    return poll(&exited, 1, 0) > 0;
}

bool Recording::see_frame(const drain::Frame& frame) {
    if (frame.stream == wire::kDefinitionStream) {
        definitions_.insert(definitions_.end(), frame.words.begin(), frame.words.end());
        if (settings_.filter.used()) apply_filter(frame.words);
    }
    if (settings_.statistics_only) tally_.add(frame.stream, frame.begin.tick, frame.begin.task_sequence, frame.words);
    if (!wire::is_thread_stream(frame.stream)) return true;
    if (samples_ && samples_->paused()) samples_->set_paused(!switches_on(frame.words));
    if (!settings_.statistics_only && !settings_.every_call) folder_.add(frame);
    return !settings_.statistics_only && settings_.every_call;
}

std::size_t Recording::drain_and_fold(Depth depth) {
    if (depth == Depth::Sealed && !folder_.is_full()) return drainer_.drain(depth);
    const Calibration before = Calibration::now(clock_);
    const std::size_t chunks = drainer_.drain(std::max(depth, Depth::Committed));
    const std::uint64_t cpu_before_ns = wire::thread_cpu_ns();
    folder_.flush(before.tick, wire::read_clock(clock_),
                  ratio(before.tick - first_.tick, before.monotonic_ns - first_.monotonic_ns));
    folding_cpu_ns_ += wire::thread_cpu_ns() - cpu_before_ns;
    return chunks;
}

// Only we can tell a name from debug information, so the recorder learns each verdict a moment after the name's first
// use.
void Recording::apply_filter(std::span<const wire::Word> definitions) {
    for (const wire::Word name : names_.add(definitions)) {
        if (settings_.filter.keeps(names_.name(name))) continue;
        if (name < wire::kFilterableNames) pool().filtered_out[name / 64].fetch_or(std::uint64_t{1} << name % 64);
        filtered_out_.push_back(name);
    }
}

std::size_t Recording::drain_into_tally(Depth depth) {
    const Calibration now = Calibration::now(clock_);
    tally_.calibrate(ratio(now.monotonic_ns - first_.monotonic_ns, now.tick - first_.tick));
    const std::size_t chunks = drainer_.drain(std::max(depth, Depth::Committed));
    tally_.settle(now.tick);
    if (now.monotonic_ns - calibrated_at_ns_ > kStatisticsPeriodNs) {
        calibrated_at_ns_ = now.monotonic_ns;
        file_.provisionally([&] {
            file_.add_calibration(now);
            add_statistics(now.tick);
        });
    }
    return chunks;
}

void Recording::add_statistics(wire::Tick now) {
    tally_.as_of(now).encode([&](std::span<const wire::Word> record) { file_.add(record); });
}

// Every thread's records reach up to one moment, so that the trace is whole until then.
void Recording::stop_at_cap() {
    capped_ = true;
    const wire::Tick now = wire::read_clock(clock_);
    pool().capped.store(1);
    drain_and_fold(Depth::Written);
    if (samples_) samples_->stop();
    file_.add(std::array{wire::header_word(wire::RecordType::Capped, 0), wire::low_word(now), wire::high_word(now)});
    file_.flush();
}

std::size_t Recording::drain(Depth depth) {
    if (capped_) return 0;
    if (depth == Depth::Committed) resident_bytes_ = std::max(resident_bytes_, peak_resident_bytes(pid_));
    std::size_t chunks = 0;
    if (settings_.statistics_only) {
        chunks = drain_into_tally(depth);
    } else if (settings_.max_bytes && file_.frames().size_bytes() + folder_.held_bytes() + drainer_.backlog_bytes() +
                                              (samples_ ? samples_->closing_bytes() : 0) + 2 * kRoomForTheEndBytes >
                                          *settings_.max_bytes) {
        stop_at_cap();
    } else {
        if (depth == Depth::Committed && wire::monotonic_ns() - calibrated_at_ns_ > kCalibrationPeriodNs) {
            const Calibration pair = Calibration::now(clock_);
            calibrated_at_ns_ = pair.monotonic_ns;
            file_.add_calibration(pair);
        }
        file_.flush();
        chunks = drain_and_fold(depth);
        if (samples_) samples_->write_if_due();
    }
    for (const wire::Word name : std::exchange(filtered_out_, {}))
        file_.add(std::array{wire::header_word(wire::RecordType::FilteredOut, name)});
    file_.flush();
    return chunks;
}

void Recording::finish(wire::Ending how, int status) {
    const Calibration last = Calibration::now(clock_);
    pool().abandoned.store(1);
    file_.add_drainer_time(drainer_.cpu_ns() + folding_cpu_ns_);
    drain(Depth::Written);
    if (samples_) samples_->stop(how == wire::Ending::Replaced);
    if (samples_) file_.add_property("sampling_cost_ns", std::to_string(samples_->take_cost_ns()));
    if (status >= 0) resident_bytes_ = std::max(resident_bytes_, peak_resident_bytes_of_children());
    if (resident_bytes_ > 0) file_.add_property("resident_bytes", std::to_string(resident_bytes_));
    add_device_facts(file_, definitions_);
    if (drainer_.left_chunks_behind())
        file_.add_property("damage", "taskscope had no memory left to read the last records");
    if (settings_.statistics_only && tally_.lost_records() > 0)
        file_.add_property("damage", "records were dropped, so the totals are too low");
    if (file_.frames().refused_frames())
        file_.add_property("damage", "the last records did not fit under the size cap");
    if (const std::uint64_t count = pool().reentered_records.load(); count != 0) {
        const auto time_of = [&](wire::Tick tick) {
            const double ns_per_tick = ratio(last.monotonic_ns - first_.monotonic_ns, last.tick - first_.tick);
            return format_duration(scaled(static_cast<Ns>(std::clamp(tick, first_.tick, last.tick) -
                                                          std::clamp(pool().load_tick, first_.tick, last.tick)),
                                          ns_per_tick));
        };
        file_.add_property(
            "warning",
            fmt::format("{} from signal handlers interrupted the recorder and were dropped, between {} and {}",
                        count_of(count, "record"), time_of(pool().first_reentered_tick),
                        time_of(pool().last_reentered_tick)));
    }
    if (drainer_.damaged_chunks() != 0) file_.add_property("damage", "the program wrote over the recorder's memory");
    if (file_.frames().error() != 0) file_.add_property("damage", write_failure());
    const wire::Tick exit_tick = pool().exit_tick.load();
    file_.add_calibration(last);
    const wire::Tick end_tick = exit_tick != 0 && exit_tick < last.tick ? exit_tick : last.tick;
    if (settings_.statistics_only) tally_.settle(~wire::Tick{0});
    if (settings_.statistics_only) add_statistics(end_tick);
    file_.add_end({how, status, end_tick, pool().dropped_records.load()});
    // The end goes out first: resolving names reads files that the program may have replaced with anything.
    file_.flush();
    add_symbols(file_, definitions_, *symbols_);
    file_.flush();
    if (samples_) samples_->finish(*symbols_, settings_.max_bytes.value_or(SIZE_MAX));
    note_ = file_.restore_if_removed();
}

std::string Recording::write_failure() {
    const int error = file_.frames().error();
    return error == 0 ? note_ : fmt::format("cannot write {}: {}", file_.path().string(), errno_text(error));
}

}  // namespace taskscope::launch
