// From Perfetto's tracks and their events to Chrome's.
#pragma once

#include "trace/import/chrome/events.hpp"
#include "trace/import/perfetto/sequence.hpp"

namespace taskscope::import::perfetto {

// Its functions throw protozero::exception.
class TrackEvents {
public:
    TrackEvents(Draft& draft, const chrome::EventSink& sink) : draft_(draft), sink_(sink) {}

    void move_to_packet(std::uint64_t number) { event_.number = number; }
    void describe_track(std::string_view message);
    void describe_process(std::string_view message);
    void describe_thread(std::string_view message, Sequence& sequence);
    // False if it has no time.
    bool add(std::string_view message, std::optional<Ns> time_ns, Sequence& sequence);
    // Once all tracks are known.
    void finish();

private:
    struct Track {
        std::string name;
        std::optional<std::uint64_t> parent;
        std::string pid;
        std::string tid;  // empty unless it is a thread
        std::int64_t multiplier = 1;
        bool is_incremental = false;
        double total = 0;
        std::vector<std::pair<std::string, Ns>> open;  // in an export of ours: the begins, with their times
    };

    struct Parsed {
        std::int64_t type = 0;
        std::optional<std::uint64_t> track;
        std::optional<std::uint64_t> time_us;
        double value = 0;
    };

    bool own() const { return draft_.source.producer == "taskscope"; }
    void set(chrome::Member member, std::string_view text) { event_.members[static_cast<std::size_t>(member)] = text; }
    std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }
    void clear();
    void send_metadata(std::string_view kind, std::string_view name);
    Parsed parse(std::string_view message, Sequence& sequence);
    void add_annotation(std::string_view message, const Sequence& sequence);
    void add_legacy(std::string_view message, const Sequence& sequence);
    void place(std::uint64_t uuid);
    void send_own(std::string_view message, const Parsed& parsed, Ns time_ns, Track& track, Sequence& sequence);

    Draft& draft_;
    const chrome::EventSink& sink_;
    chrome::Event event_;
    std::deque<std::string> texts_;
    std::map<std::uint64_t, Track> tracks_;
    std::map<std::uint64_t, std::pair<std::string, std::string>> rows_;  // the pid and tid that each was first given
};

}  // namespace taskscope::import::perfetto
