// What a trace tells of who ran it.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Traces of other tools, and older ones of ours, hold them as they were.
void mask_credentials(Process& process);

// What identifies the user, in words; empty if nothing does.
std::string identifying_facts(const Trace& trace);
// Removes those facts. The names of the program, its kernels and its source files stay.
void anonymise(Trace& trace);

}  // namespace taskscope
