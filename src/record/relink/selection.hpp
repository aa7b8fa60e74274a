// Asks the adapters themselves what they want of a program's own definitions.
#pragma once

#include <set>
#include <string>

#include "record/relink/trial.hpp"

namespace taskscope::relink {

using Names = std::set<std::string>;

struct Selection {
    Names adapters;  // that want something: "blas", "gomp", "mpi", "quark"
    Names wrapped;
    Names looked_up;  // what else they ask for, and the program has
    Names lacking;    // and what its archives may have, though it uses none of it
};

Selection select(const Trial& trial);

}  // namespace taskscope::relink
