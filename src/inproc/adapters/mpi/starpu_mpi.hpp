// StarPU-MPI 1.3 and 1.4. Its progress thread sends an envelope ahead of each piece of data, and spins on MPI_Test. So
// that thread's MPI calls are left out, and StarPU's own requests are recorded in their place, each tied to its task.
#pragma once

#include "inproc/adapters/mpi/library.hpp"

namespace taskscope::adapters::mpi {

bool on_progress_thread();
// Takes the place of the wrapper, for an MPI call of that thread.
int on_progress_call(Call& call);

inline bool is_starpu_mpi(const ElfObject& object) { return object.defines("_starpu_mpi_do_initialize"); }
bool is_known_starpu(const ElfObject& object);

}  // namespace taskscope::adapters::mpi
