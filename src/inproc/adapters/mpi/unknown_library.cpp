// An adapter of its own, which comes after those for Open MPI and MPICH: it says that an MPI is neither's.
#include <cstdio>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters {
namespace {

void on_init(Call& /*call*/) {}

}  // namespace

// A stub that stands in for MPI in a sequential build has no profiling interface.
bool is_runtime(const ElfObject& object) { return object.defines("PMPI_Comm_rank"); }

bool understands(Library& library) {
    char text[800];
    static_cast<void>(std::snprintf(text, sizeof text,
                                    "taskscope has no adapter for the program's MPI (%.500s), so its messages were not "
                                    "recorded; rebuild taskscope with -DTASKSCOPE_MPICC=<that library's mpicc>",
                                    library.path()));
    taskscope_warn(text);
    return false;
}

WRAP(MPI_Init, on_init)
WRAP(PMPI_Init, on_init)
WRAP(MPI_Init_thread, on_init)
WRAP(PMPI_Init_thread, on_init)

}  // namespace taskscope::adapters
