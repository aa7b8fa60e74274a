// The PLASMA on OpenMP: its sequences, and the kernels that name LU's tasks. Version 2 belongs to adapters/quark.
#pragma once

#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters::blas {

void list_plasma(binding::NameFilter& filter);
binding::Claim claim_plasma(const binding::ElfObject& object, const char* name);

}  // namespace taskscope::adapters::blas
