// PaRSEC 4. Its own adapter records each output that goes to another rank as one message between tasks. So the MPI
// calls that carry those, with their announcements and the polling for them, are left out.
#pragma once

#include "inproc/adapters/mpi/library.hpp"

namespace taskscope::adapters::mpi {

bool parsec_communicates();

// Not a program that holds it from an archive, together with MPI: there, PaRSEC's own adapter sees nothing.
inline bool is_parsec(const ElfObject& object) {
    return object.defines("parsec_init") && !object.defines("PMPI_Comm_rank");
}
bool is_parsec_4(const ElfObject& object);

}  // namespace taskscope::adapters::mpi
