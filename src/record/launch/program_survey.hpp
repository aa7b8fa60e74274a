// What can be told of a program without running it: which runtimes it uses, and what would hide them from us.
#pragma once

#include <string>
#include <vector>

namespace taskscope::launch {

struct ProgramSurvey {
    bool script = false;
    std::vector<std::string> observable;  // runtimes that it links to and that we have an adapter for
    std::vector<std::string> obstacles;   // each with what to do about it
    std::vector<std::string> notes;       // the same for what hides only details
};

ProgramSurvey survey_program(const std::string& path);
// The file names of the shared libraries that it loads at its start; none for a script.
std::vector<std::string> libraries_of(const std::string& path);

// The runtimes that a process holds from static archives and that a run cannot see, each with what to do about it.
// If it has already ended, it is taken to be the command's own.
std::vector<std::string> explain_archives(int pid, const std::string& command);
// For a run in which no process recorded anything: the likely reasons, and what to try.
std::vector<std::string> explain_silence(const std::string& path);

}  // namespace taskscope::launch
