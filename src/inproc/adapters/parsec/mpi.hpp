// The two things that we ask of PaRSEC's MPI. One adapter serves Open MPI and MPICH, so a handle is just a word here.
#pragma once

#include <optional>

#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters::parsec {

void find_mpi(const binding::ElfObject& parsec);

// From a rank of PaRSEC's communicator. Negative if it is none of the job's.
std::int32_t rank_in_job(int rank);

// Nothing for a word that is no datatype.
std::optional<std::uint64_t> size_of_datatype(binding::Word datatype);

}  // namespace taskscope::adapters::parsec
