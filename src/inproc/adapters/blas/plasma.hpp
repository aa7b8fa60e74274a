// PLASMA's own functions: the kernels of version 2 as regions, and the sequences of the versions on OpenMP.
#pragma once

#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters::blas {

void list_plasma(binding::NameFilter& filter);
binding::Claim claim_plasma(const binding::ElfObject& object, const char* name);

}  // namespace taskscope::adapters::blas
