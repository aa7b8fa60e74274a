// Seeded fuzzing of all that reads what another process wrote: trace files, the pool, and the viewer's requests.
// TASKSCOPE_FUZZ_ROUNDS and TASKSCOPE_FUZZ_SEED lengthen and vary it, as scripts/sanitize does.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <filesystem>
#include <random>

#include "inproc/drain/pool_drainer.hpp"
#include "present/json/reports.hpp"
#include "present/server/api.hpp"
#include "present/text/reports.hpp"
#include "trace/import/native/follower.hpp"
#include "trace/import/native/frame_file.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope {
namespace {

using wire::Word;
using Runs = std::vector<std::unique_ptr<TraceView>>;

unsigned setting(const char* name, unsigned otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? static_cast<unsigned>(std::stoul(value)) : otherwise;
}

std::vector<std::string> stored_traces() {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(TASKSCOPE_STORED_TRACES)) {
        if (entry.path().extension() == wire::kTraceFileExtension) paths.push_back(entry.path());
    }
    std::sort(paths.begin(), paths.end());
    return paths;
}

class MemoryFile {
public:
    int fd() const { return file_.get(); }
    std::string path() const { return "/proc/self/fd/" + std::to_string(fd()); }
    void replace(std::string_view bytes) const {
        ASSERT_EQ(ftruncate(fd(), 0), 0);
        ASSERT_EQ(pwrite(fd(), bytes.data(), bytes.size(), 0), static_cast<ssize_t>(bytes.size()));
    }

private:
    FileDescriptor file_{memfd_create("trace", 0)};
};

std::string contents_of(const std::string& path) {
    const FileDescriptor file(open(path.c_str(), O_RDONLY));
    std::string bytes(file.size_bytes(), '\0');
    file.read_at(0, bytes.data(), bytes.size());
    return bytes;
}

std::optional<Trace> try_to_read(const std::string& path) {
    try {
        return native::read_trace(path);
    } catch (const InputError& error) {
        EXPECT_NE(std::string(error.what()).find(path), std::string::npos) << error.what();
        return std::nullopt;
    }
}

class Fuzz : public testing::Test {  // NOLINT(cert-msc32-c,cert-msc51-cpp)
protected:
    // Each round has its own seed, so that a failure can be repeated alone.
    template <typename Round>
    void repeat(unsigned scale, Round round) {
        const unsigned first = setting("TASKSCOPE_FUZZ_SEED", 1);
        for (unsigned seed = first; seed < first + scale * setting("TASKSCOPE_FUZZ_ROUNDS", 300) && !HasFailure();
             ++seed) {
            if (setting("TASKSCOPE_FUZZ_VERBOSE", 0) != 0) fmt::print(stderr, "seed {}\n", seed);
            SCOPED_TRACE(seed);
            dice_.seed(seed);
            round();
        }
    }

    std::size_t below(std::size_t limit) { return limit == 0 ? 0 : dice_() % limit; }
    template <typename List>
    const auto& one_of(const List& list) {
        return list[below(std::size(list))];
    }

    // Mostly what names a real thing: a small number, or the high word of a task's id.
    Word some_word() {
        const Word words[] = {static_cast<Word>(below(8)),
                              static_cast<Word>(below(64)),
                              static_cast<Word>(below(5) << 8),
                              static_cast<Word>(below(8) << 12 | below(128)),
                              0,
                              0xFFFFFFFF,
                              0x80000000,
                              static_cast<Word>(dice_())};
        return one_of(words);
    }

    std::vector<Word> some_record() {
        const auto type = static_cast<wire::RecordType>(below(16) << 4 | below(below(4) == 0 ? 16 : 8));
        std::vector<Word> record{wire::header_word(type, some_word())};
        std::size_t count = wire::payload_field(type);
        if (count == wire::kCountedPayload) record.push_back(static_cast<Word>(count = below(24)));
        while (count-- > 0) record.push_back(some_word());
        return record;
    }

    // Whole records are dropped, repeated, swapped, changed and invented, so that the damage passes the checksums.
    std::vector<Word> mutated(std::span<const Word> words) {
        std::vector<std::vector<Word>> records;
        wire::RecordCursor cursor(words, 0);
        auto start = words.begin();
        for (wire::Record record; cursor.next(record);
             start = words.end() - static_cast<std::ptrdiff_t>(cursor.words_left()))
            records.emplace_back(start, words.end() - static_cast<std::ptrdiff_t>(cursor.words_left()));
        for (std::size_t changes = below(3) == 0 ? 1 + below(6) : 0; changes > 0 && !records.empty(); --changes) {
            const auto at = records.begin() + static_cast<std::ptrdiff_t>(below(records.size()));
            switch (below(5)) {
                case 0: records.erase(at); break;
                case 1: records.insert(at, std::vector(one_of(records))); break;
                case 2: std::swap(*at, records[below(records.size())]); break;
                case 3: (*at)[below(at->size())] = some_word(); break;
                default: records.insert(at, some_record());
            }
        }
        std::vector<Word> result;
        for (const auto& record : records) result.insert(result.end(), record.begin(), record.end());
        return result;
    }

    void write_mutant(const std::string& path, const MemoryFile& file) {
        const native::FrameFile original(path);
        native::FrameDecoder decoder(original);
        drain::FrameWriter writer(file.fd(), nullptr);
        for (const auto& [stream, frames] : original.streams()) {
            wire::StreamPosition begin{};
            for (const native::Frame& frame : frames) {
                const std::vector<Word> words = mutated(decoder.read(frame));
                begin.tick = frame.header.first_tick;
                wire::StreamPosition end{begin.offset_words + words.size(), frame.header.last_tick,
                                         begin.task_sequence};
                wire::RecordCursor cursor(words, 0);
                for (wire::Record record; cursor.next(record);)
                    end.task_sequence += wire::creates_task(record.type) ? 1 : 0;
                writer.write({stream, std::exchange(begin, end), end, words});
            }
        }
    }

    void ask_anything(const Runs& runs) {
        static const std::vector<std::string> questions{"start",   "picture", "picture", "task",  "task",   "task-at",
                                                        "predict", "step",    "range",   "",      "../x",   "flame",
                                                        "flame",   "places",  "lines",   "loops", "series", "sql"};
        static const std::vector<std::string> names{
            "from", "to",   "width", "mode",    "first",   "count", "path", "messages", "process", "task",
            "lane", "time", "reach", "workers", "speedup", "step",  "run",  "place",    "query",   "ticket"};
        static const std::vector<std::string> odd{"",
                                                  "-1",
                                                  "8192",
                                                  "1152921504606846976",
                                                  "99999999999999999999",
                                                  "1e3",
                                                  "0x10",
                                                  " 1",
                                                  "last",
                                                  "1,2,4-8",
                                                  "8-1",
                                                  "#",
                                                  "a#0",
                                                  "=",
                                                  "a=0",
                                                  "a=nan",
                                                  "chol=2",
                                                  std::string("\0\xff", 2)};
        server::Parameters parameters;
        for (const std::string& name : names) {
            const bool a_time = name == "to" || name == "time" || name == "reach";
            std::size_t usual = name == "process" || name == "run" ? 0 : below(a_time ? 200'000'000 : 4);
            if (name == "width" || name == "workers" || name == "task") usual = 1 + below(200);
            if (below(name == "speedup" ? 2 : 20) != 0)
                parameters.emplace(name, below(12) == 0 ? one_of(odd) : std::to_string(usual));
        }
        parameters.emplace("scope", one_of(std::vector<std::string>{"run", "critical", "observed", "range", "task",
                                                                    "difference", ""}));
        static const views::RunSeries alone;
        static const views::SourceFiles files({});
        try {
            if (const auto answer = server::answer(runs, {alone, &files}, one_of(questions), parameters))
                answered_ += answer->ends_with("}\n") ? 1 : 0;
        } catch (const UsageError&) {
        } catch (const InputError&) {
        }
    }

    std::mt19937 dice_;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::size_t answered_ = 0;
    const std::vector<std::string> traces_ = stored_traces();
};

TEST_F(Fuzz, ACutAtAnyByteKeepsEveryWholeFrameAndIsSaid) {
    for (const std::string& path : traces_) {
        const std::string bytes = contents_of(path);
        const native::FrameFile whole(path);
        const std::uint64_t all_tasks = profile_of(native::read_process(path)).tasks;
        const MemoryFile file;
        for (std::size_t size = sizeof(wire::FileHeader); size < bytes.size(); ++size) {
            file.replace(std::string_view(bytes).substr(0, size));
            const native::FrameFile cut(file.path());
            for (const auto& [stream, frames] : whole.streams()) {
                const auto fits = [&](const native::Frame& frame) {
                    return frame.payload_offset + frame.header.stored_bytes <= size;
                };
                ASSERT_EQ(cut.streams().contains(stream) ? cut.streams().at(stream).size() : 0,
                          std::count_if(frames.begin(), frames.end(), fits));
            }
            const std::optional<Trace> trace = try_to_read(file.path());
            if (!trace) continue;
            const std::uint64_t tasks = profile_of(trace->processes.front()).tasks;
            ASSERT_TRUE(trace->complete() ? tasks == all_tasks : tasks <= all_tasks) << path << " cut at " << size;
        }
    }
}

TEST_F(Fuzz, AFlippedBitIsAlwaysNoticed) {
    repeat(3, [&] {
        std::string bytes = contents_of(one_of(traces_));
        const std::size_t at = sizeof(wire::FileHeader) + below(bytes.size() - sizeof(wire::FileHeader));
        bytes[at] = static_cast<char>(bytes[at] ^ 1 << below(8));
        const MemoryFile file;
        file.replace(bytes);
        const std::optional<Trace> trace = try_to_read(file.path());
        EXPECT_TRUE(!trace || !trace->complete()) << "at byte " << at;
    });
}

TEST_F(Fuzz, SenselessRecordsGiveAnAnswerOrAnError) {
    std::size_t with_graph = 0;
    repeat(1, [&] {
        const MemoryFile file;
        write_mutant(one_of(traces_), file);
        native::Follower(file.path()).update();
        std::optional<Trace> trace = try_to_read(file.path());
        if (!trace) return;
        Runs runs;
        runs.push_back(std::make_unique<TraceView>(std::move(*trace), ""));
        const Summary& summary = runs.front()->summary;
        with_graph += summary.work ? 1 : 0;
        for (const WorkerReport& worker : summary.processes[summary.main].by_worker)
            EXPECT_GE(worker.time.by_cause[Cause::Executing], 0);
        Page page({});
        write_text(page, summary, true);
        json_object([&](JsonWriter& json) { write_fields(json, summary); });
        for (int i = 0; i < 8; ++i) ask_anything(runs);
    });
    EXPECT_GT(with_graph, setting("TASKSCOPE_FUZZ_ROUNDS", 300) / 10);
}

TEST_F(Fuzz, AnyRequestGetsAnAnswerOrAnError) {
    Runs runs;
    for (const std::string& path : std::span(traces_).first(2))
        runs.push_back(std::make_unique<TraceView>(native::read_trace(path), ""));
    repeat(5, [&] { ask_anything(runs); });
    EXPECT_GT(answered_, setting("TASKSCOPE_FUZZ_ROUNDS", 300));
}

TEST_F(Fuzz, TheDrainerWritesSoundFramesWhateverThePoolHolds) {
    repeat(1, [&] {
        wire::PoolMapping mapping;
        ASSERT_TRUE(mapping.map(-1, wire::kMinChunks));
        wire::PoolHeader& pool = mapping.header();
        const MemoryFile file;
        drain::FrameWriter writer(file.fd(), nullptr);
        const auto drainer = std::make_unique<drain::PoolDrainer>(mapping, writer);
        for (int round = 0; round < 12; ++round) {
            wire::Chunk& chunk = *mapping.chunk(below(wire::kMinChunks));
            Word* end = chunk.words;
            for (std::size_t count = below(40); count > 0; --count) {
                for (const Word word : some_record()) *end++ = word;
            }
            chunk.stream = some_word();
            chunk.committed_words = below(4) == 0 ? some_word() : static_cast<Word>(end - chunk.words);
            chunk.written_words = some_word();
            chunk.begin = {some_word(), some_word(), some_word()};
            chunk.end = {chunk.begin.offset_words + chunk.committed_words, some_word(),
                         chunk.begin.task_sequence + below(3)};
            chunk.state = static_cast<wire::ChunkState>(below(4));
            pool.taken[below(2)] = dice_();
            drainer->backlog_bytes();
            drainer->drain(static_cast<drain::PoolDrainer::Depth>(below(3)));
        }
        mapping.unmap();
        const native::FrameFile frames(file.path());
        EXPECT_EQ(frames.damage(), "");
        EXPECT_FALSE(frames.streams().contains(wire::kLauncherStream));
    });
}

}  // namespace
}  // namespace taskscope
