// Where in the program a strand's time went, in terms that compare across ranks: its kernel or parallel region, or the
// call into MPI that ends a stretch of a thread's own code.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// None for own code that leads to anything else.
LabelId place_of(const Process& process, const Thread& thread, StrandId strand);
// "the parallel region solve (lu.c:20)", "the code before the MPI call at main (lu.c:9)", or the program's own region.
std::string describe_place(const Process& process, StrandId strand);

}  // namespace taskscope
