// What a trace says about where and how a process ran.
#pragma once

#include <string>
#include <vector>

#include "record/launch/job.hpp"
#include "record/launch/trace_file.hpp"
#include "record/symbols/symbol_cache.hpp"

namespace taskscope::launch {

// Reads /proc/PID; for a process that is already gone, falls back on `command` and on our own environment.
// `at_load` has the arguments that the process itself saved, each ended by a NUL.
void add_process_facts(TraceFile& file, int pid, const std::vector<std::string>& command, const std::optional<Job>& job,
                       const std::string& at_load = "");

// Nothing, unless `definitions` show that the process used a GPU.
void add_device_facts(TraceFile& file, std::span<const wire::Word> definitions);

// Those of the settings that a trace keeps, without credentials.
std::vector<std::string> recorded_settings(const std::vector<std::string>& environment);

// 0 for a process that is gone.
std::size_t peak_resident_bytes(int pid);
// Of the largest that we have waited for.
std::size_t peak_resident_bytes_of_children();

// Resolves the code addresses among `definitions`, so that the trace reads the same on another machine.
void add_symbols(TraceFile& file, std::span<const wire::Word> definitions, symbols::SymbolCache& cache);

}  // namespace taskscope::launch
