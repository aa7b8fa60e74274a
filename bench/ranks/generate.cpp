// Writes the trace of a job too large to run here:  generate DIRECTORY RANKS EVENTS [HOSTS]
//
// In each round a rank runs two tasks, passes a message round a ring, and joins an MPI_Allreduce. Host h's clock is
// h seconds ahead and gains 20h parts per million. Prints what a summary must find, as JSON.
#include <fmt/core.h>
#include <taskscope/messages.h>
#include <taskscope/runtime.h>
#include <array>
#include <cstring>

#include "base/hash.hpp"
#include "base/number.hpp"
#include "base/parallel.hpp"
#include "base/time.hpp"
#include "inproc/wire/message_records.hpp"
#include "inproc/wire/record_writer.hpp"
#include "record/launch/trace_file.hpp"

namespace taskscope {
namespace {

using wire::RecordType;
using wire::Word;
namespace message = wire::message;

constexpr std::array kNames{"cpu", "stencil", "residual", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"};
enum Name : std::uint8_t { kCpu = 1, kStencil, kResidual, kIrecv, kIsend, kWaitall, kAllreduce };

constexpr std::size_t kEventsPerRound = 21;
constexpr Ns kBootNs = 1'000'000'000'000;
constexpr Ns kCallNs = 200;
constexpr Ns kLatencyNs = 3'000;
constexpr Word kMessageBytes = 4096;
constexpr std::size_t kFrameWords = 16'000;

struct Job {
    std::size_t ranks;
    std::size_t rounds;
    std::size_t hosts;
    std::vector<Ns> round_begin_ns{10'000};

    static Ns task_ns(std::size_t rank, std::size_t round, Name kernel) {
        const auto noise = static_cast<Ns>(MixedHash()(MixedHash()(rank << 32 | round) + kernel) % 40'000);
        return (kernel == kStencil ? 400'000 : 100'000) + noise;
    }
    std::size_t left_of(std::size_t rank) const { return (rank + ranks - 1) % ranks; }
    Ns sent_ns(std::size_t rank, std::size_t round) const {
        return round_begin_ns[round] + task_ns(rank, round, kStencil) + kCallNs;
    }
    Ns received_ns(std::size_t rank, std::size_t round) const {
        return std::max(sent_ns(rank, round) + 2 * kCallNs, sent_ns(left_of(rank), round) + kLatencyNs);
    }
    Ns reduces_ns(std::size_t rank, std::size_t round) const {
        return received_ns(rank, round) + task_ns(rank, round, kResidual);
    }
    Ns late_sender_ns(std::size_t rank, std::size_t round) const {
        return std::max<Ns>(0, sent_ns(left_of(rank), round) - sent_ns(rank, round) - kCallNs);
    }
};

class RankWriter {
public:
    RankWriter(const Job& job, const std::string& directory, std::size_t rank)
        : job_(job), rank_(rank), host_(rank * job.hosts / job.ranks), file_(directory, static_cast<int>(rank + 1)) {}

    void write() {
        describe();
        begin_ = now_ = {0, tick(0), 0};
        put(RecordType::ThreadBegin, 0, {static_cast<Word>(rank_ + 1), 1});
        put(RecordType::WorkerBegin, 0, {0, kCpu, kCpu, 0, 0});
        put(message::kRank, 0, {static_cast<Word>(rank_), static_cast<Word>(job_.ranks)});
        for (std::size_t round = 0; round < job_.rounds; ++round) {
            write_round(round);
            if (words_.size() > kFrameWords) flush();
        }
        flush();
        file_.add_end({wire::Ending::Exited, 0, tick(job_.round_begin_ns.back() + 1000), 0});
        file_.flush();
    }

private:
    wire::Tick tick(Ns true_ns) const {
        const auto host = static_cast<Ns>(host_);
        return static_cast<wire::Tick>(kBootNs + host * 1'000'000'000 + true_ns + true_ns * host / 50'000);
    }

    void describe() {
        file_.add_begin(static_cast<int>(rank_ + 1), tick(0), false);
        const std::string host = fmt::format("node{}", host_);
        file_.add_property("command", "./generated");
        for (const char* key : {"host", "clock_domain"}) file_.add_property(key, host);
        file_.add_property("rank", std::to_string(rank_));
        file_.add_property("ranks", std::to_string(job_.ranks));
        for (const Ns time_ns : {Ns{0}, job_.round_begin_ns.back()})
            file_.add_calibration({tick(time_ns), tick(time_ns)});
        file_.flush();
        std::vector<Word> definitions;
        for (Word id = 1; id <= kNames.size(); ++id) {
            std::array<Word, 32> room{};
            const auto record = wire::RecordWriter(room.data(), RecordType::Name, id)
                                    .word(0)
                                    .wide(0)
                                    .word(0)
                                    .wide(0)
                                    .text(kNames[id - 1], std::strlen(kNames[id - 1]))
                                    .words();
            definitions.insert(definitions.end(), record.begin(), record.end());
        }
        file_.frames().write({wire::kDefinitionStream, {}, {definitions.size(), 0, 0}, definitions});
    }

    void put(RecordType type, Ns true_ns, std::initializer_list<Word> payload) {
        words_.push_back(wire::header_word(type, static_cast<Word>(tick(true_ns) - now_.tick)));
        if (wire::payload_field(type) == wire::kCountedPayload) words_.push_back(static_cast<Word>(payload.size()));
        words_.insert(words_.end(), payload);
        now_.tick = tick(true_ns);
    }

    void run_task(Name kernel, Ns begin_ns, Ns end_ns) {
        const std::uint64_t task = wire::task_id(1, now_.task_sequence++);
        put(RecordType::TaskSubmit, begin_ns,
            {wire::submission_word(kernel, TASKSCOPE_SUBMIT_UNDEFERRED | TASKSCOPE_SUBMIT_ENTERS_RUNTIME)});
        put(RecordType::TaskBegin, begin_ns, {wire::low_word(task), wire::high_word(task)});
        put(RecordType::TaskEnd, end_ns, {});
        put(RecordType::RuntimeLeave, end_ns, {});
    }

    void write_round(std::size_t round) {
        const Ns sent_ns = job_.sent_ns(rank_, round);
        const Ns received_ns = job_.received_ns(rank_, round);
        const Ns reduces_ns = job_.reduces_ns(rank_, round);
        const auto receive = static_cast<Word>(2 * round + 1);
        const Word send = receive + 1;
        run_task(kStencil, job_.round_begin_ns[round], sent_ns - kCallNs);
        put(message::kBlockedBegin, sent_ns - kCallNs, {kIrecv, 0});
        put(message::kReceivePost, sent_ns - kCallNs, {receive, 0});
        put(message::kBlockedEnd, sent_ns - kCallNs / 2, {});
        put(message::kBlockedBegin, sent_ns, {kIsend, 0});
        put(message::kSend, sent_ns,
            {send, 0, 1, 0, 0, 0, kMessageBytes, 0, static_cast<Word>((rank_ + 1) % job_.ranks)});
        put(message::kBlockedEnd, sent_ns + kCallNs / 2, {});
        put(message::kBlockedBegin, sent_ns + kCallNs, {kWaitall, 0});
        put(message::kReceive, received_ns,
            {receive, 0, 1, 0, 0, 0, kMessageBytes, 0, static_cast<Word>(job_.left_of(rank_))});
        put(message::kRequestDone, received_ns, {send, 0});
        put(message::kBlockedEnd, received_ns, {});
        run_task(kResidual, received_ns, reduces_ns);
        const Ns end_ns = job_.round_begin_ns[round + 1];
        put(message::kBlockedBegin, reduces_ns, {kAllreduce, 0});
        put(message::kCollective, end_ns,
            {0, 0, 1, 0, static_cast<Word>(round), 0, static_cast<Word>(job_.ranks), TASKSCOPE_PATTERN_ALL_TO_ALL,
             ~Word{0}});
        put(message::kBlockedEnd, end_ns, {});
    }

    void flush() {
        if (words_.empty()) return;
        now_.offset_words += words_.size();
        file_.frames().write({1, begin_, now_, words_});
        begin_ = now_;
        words_.clear();
    }

    const Job& job_;
    std::size_t rank_;
    std::size_t host_;
    launch::TraceFile file_;
    wire::StreamPosition begin_{};
    wire::StreamPosition now_{};
    std::vector<Word> words_;
};

void generate(const std::string& directory, std::size_t ranks, std::size_t events, std::size_t hosts) {
    Job job{ranks, (events + ranks * kEventsPerRound - 1) / (ranks * kEventsPerRound), hosts};
    Ns late_sender_ns = 0;
    Ns collective_wait_ns = 0;
    for (std::size_t round = 0; round < job.rounds; ++round) {
        Ns last_ns = 0;
        for (std::size_t rank = 0; rank < ranks; ++rank) {
            last_ns = std::max(last_ns, job.reduces_ns(rank, round));
            late_sender_ns += job.late_sender_ns(rank, round);
            collective_wait_ns -= job.reduces_ns(rank, round);
        }
        collective_wait_ns += last_ns * static_cast<Ns>(ranks);
        job.round_begin_ns.push_back(last_ns + kLatencyNs);
    }
    std::filesystem::create_directories(directory);
    parallel_for(ranks, [&](std::size_t rank) { RankWriter(job, directory, rank).write(); });
    const std::size_t steps = ranks * job.rounds;
    fmt::print(
        R"({{"events": {}, "tasks": {}, "messages": {}, "collectives": {}, "late_sender_ns": {}, "collective_wait_ns": {}, "wall_ns": {}}})"
        "\n",
        steps * kEventsPerRound, 2 * steps, steps, job.rounds, late_sender_ns, collective_wait_ns,
        job.round_begin_ns.back() + 1000);
}

}  // namespace
}  // namespace taskscope

int main(int argc, char** argv) try {
    const auto number = [&](int index) {
        return index < argc ? taskscope::parse_number<std::size_t>(argv[index]).value_or(0) : 1;
    };
    if (argc < 4 || number(2) < 2 || number(3) == 0 || number(4) == 0)
        throw std::runtime_error("usage: generate DIRECTORY RANKS EVENTS [HOSTS]");
    taskscope::generate(argv[1], number(2), number(3), number(4));
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
}
