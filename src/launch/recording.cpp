#include "launch/recording.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/process_facts.hpp"

namespace taskscope::launch {
namespace {

constexpr std::uint64_t kCalibrationPeriodNs = 5'000'000'000;

}  // namespace

std::unique_ptr<Recording> Recording::start(const OfferedPool& offer, const RunContext& run) {
    // Without the seal, the host could shrink the pool under us and turn our reads into SIGBUS.
    const int seals = fcntl(offer.memory.get(), F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0) return nullptr;
    SharedMapping mapping(offer.memory);
    if (mapping.bytes().size() < wire::pool_bytes(1)) return nullptr;
    if (reinterpret_cast<const wire::PoolHeader*>(mapping.bytes().data())->magic != wire::kPoolMagic) return nullptr;
    return std::make_unique<Recording>(std::move(mapping), offer.pid, run);
}

Recording::Recording(SharedMapping pool_mapping, int pid, const RunContext& run)
    : mapping_(std::move(pool_mapping)),
      pid_(pid),
      exit_fd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
      clock_(pool().clock),
      file_(run.directory, pid),
      drainer_(pool(), mapping_.bytes().size() / wire::kChunkBytes - 1, file_.frames()) {
    const Calibration first = clock_ == run.clock ? run.start : Calibration::now(clock_);
    file_.add_begin(pid, pool().load_tick, pool().forked != 0);
    add_process_facts(file_, pid, run.command);
    file_.add_calibration(first);
    file_.add_calibration(Calibration::now(clock_));
    file_.flush();
}

bool Recording::process_is_gone() const {
    if (!exit_fd_) return kill(pid_, 0) != 0 && errno == ESRCH;
    pollfd exited{exit_fd_.get(), POLLIN, 0};
    return poll(&exited, 1, 0) > 0;
}

std::size_t Recording::drain(drain::PoolDrainer::Depth depth) {
    if (depth == drain::PoolDrainer::Depth::Committed &&
        wire::monotonic_ns() - calibrated_at_ns_ > kCalibrationPeriodNs) {
        const Calibration pair = Calibration::now(clock_);
        calibrated_at_ns_ = pair.monotonic_ns;
        file_.add_calibration(pair);
        file_.flush();
    }
    return drainer_.drain(depth);
}

void Recording::finish(wire::Ending how, int status) {
    const Calibration last = Calibration::now(clock_);
    pool().abandoned.store(1);
    drainer_.drain(drain::PoolDrainer::Depth::Committed);
    if (const std::uint64_t count = pool().reentered_records.load(); count != 0) {
        file_.add_property("warning", fmt::format("{} from signal handlers interrupted the recorder and were dropped",
                                                  count_of(count, "record")));
    }
    if (drainer_.damaged_chunks() != 0) file_.add_property("damage", "the program wrote over the recorder's memory");
    if (file_.frames().error() != 0) file_.add_property("damage", write_failure());
    const wire::Tick exit_tick = pool().exit_tick.load();
    file_.add_calibration(last);
    file_.add_end(
        {how, status, exit_tick != 0 && exit_tick < last.tick ? exit_tick : last.tick, pool().dropped_records.load()});
    // The end goes out first: resolving names reads files that the program may have replaced with anything.
    file_.flush();
    add_symbols(file_, drainer_.definitions());
    file_.flush();
}

std::string Recording::write_failure() {
    const int error = file_.frames().error();
    return error == 0 ? "" : fmt::format("cannot write {}: {}", file_.path().string(), errno_text(error));
}

}  // namespace taskscope::launch
