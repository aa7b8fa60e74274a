// Follows each thread on and off the cores, and turns the kernel's events into samples.
//
//   core 0    A running ....|B running|us|another process|A running ....|             |A running
//   thread A  user, system  |  preempted by each of those |user, system  |   blocked   |
//
// We see only the program's threads and our own, so the rest of a preemption is that of other processes. Nor do we see
// the ticks that fall into the kernel: a thread that was on a core for three ticks and reports one was there for two.
#pragma once

#include <unordered_map>
#include <utility>

#include "record/sampling/code_map.hpp"

namespace taskscope::sampling {

class ThreadTracker {
public:
    ThreadTracker(SampleStore& store, CodeMap& code, const PerfEvents& events, bool cleans_up_after_python);

    void apply(const Event& event);
    // Accounts for that process's threads, or with none for all, up to now.
    void settle(std::optional<int> pid, Ns now_ns);
    // When it last called exec; 0 if it has not.
    Ns image_began_ns(int pid) const;
    // How often its threads have left a core since this was last asked.
    std::uint64_t take_switches(int pid) { return std::exchange(images_[pid].switches, 0); }

private:
    enum class State : std::uint8_t { Unknown, New, Running, Preempted, Blocked };
    enum class Occupant : std::uint8_t { Other, Program, Us };

    struct CoreTimes {
        Ns program_ns = 0;
        Ns our_ns = 0;
    };
    struct Core {
        Occupant occupant = Occupant::Other;
        Ns since_ns = 0;
        CoreTimes earlier;
        Ns left_by_program_ns = 0;

        CoreTimes until(Ns now_ns) const;
        void pass_to(Occupant next, Ns now_ns);
    };
    struct Tracked {
        Task task;
        std::string name;
        Ns born_ns = 0;
        State state = State::Unknown;
        Ns since_ns = 0;
        std::uint32_t core = 0;
        CoreTimes core_at_preemption;
        std::map<std::uint32_t, Ns> since_tick_ns;  // by core, since each has its own timer
        Remainders remainders;
    };
    struct Image {
        Ns began_ns = 0;
        std::size_t threads = 0;
        std::uint64_t switches = 0;
    };

    Tracked& thread_of(const Event& event);
    void advance(Tracked& thread, Ns now_ns, bool at_tick = false);
    void resume(Tracked& thread, const Event& event);
    void add_sample(Tracked& thread, const Event& event, SampleKind kind, std::int64_t amount);
    void end_life(Tracked& thread, Ns now_ns);
    void note_exit(const Event& event);
    void note_loss(const Event& event);

    SampleStore& store_;
    CodeMap& code_;
    Ns tick_ns_;
    bool cleans_up_after_python_;
    int own_pid_;
    std::vector<Core> cores_;
    std::unordered_map<int, Tracked> threads_;
    std::unordered_map<int, Image> images_;
};

}  // namespace taskscope::sampling
