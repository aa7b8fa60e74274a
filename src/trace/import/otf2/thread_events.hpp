// What the threads of a process did about teams, tasks, locks and one another. A task may move between threads, and
// its number may be used again, so these are collected first and then played in order of time.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import::otf2 {

// What a region's events stand for.
enum class Role : std::uint8_t {
    Plain,
    Mpi,
    MpiSetup,
    Activity,  // these two are ours
    Transfer,
    TaskBody,
    Fork,  // around a team, on the thread that starts it
    Member,
    Barrier,
    TaskWait,
    TaskCreation,
    Loop,
    Alone,
    LockRequest,
    LockedBlock,
    ThreadJoin,
    Signal,
    SignalWait,
    ThreadBarrier
};

struct ThreadEvent {
    enum class Kind : std::uint8_t {
        Enter,  // role, name
        Leave,
        TeamBegin,  // group
        TeamEnd,
        CreateTask,  // group, creator, number; a thread's own code has the number 0
        SwitchTask,
        CompleteTask,
        Acquire,  // number: the lock
        Release,
        CreateThread,  // group, number
        BeginThread,
        AwaitThread,
        Count,  // name; number: a metric's total so far
        Last
    };

    Ns time_ns = 0;
    Kind kind = Kind::Enter;
    Role role = Role::Plain;
    bool leads = false;  // it starts a team that no Fork has
    std::uint32_t lane = 0;
    NameId name{0};
    std::uint32_t group = 0;
    std::uint32_t creator = 0;
    std::uint64_t number = 0;
    TaskId team;

    bool enters(Role wanted) const { return kind == Kind::Enter && role == wanted; }
};

// Makes a task for each team, and gives it to the events that enter its Fork and its Members. The events must be lane
// by lane. Returns whether there is any team.
bool form_teams(Pile<ThreadEvent>& events, ProcessDraft& process);

// Gives the lanes their acts, and decides which are workers. `threads` are those of the CPU.
void play_thread_events(Pile<ThreadEvent>& events, std::span<Lane* const> threads, ProcessDraft& process, Draft& draft);

}  // namespace taskscope::import::otf2
