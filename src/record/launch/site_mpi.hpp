// The MPI library through which the processes of `mpirun taskscope summary` talk.
#pragma once

#include <filesystem>
#include <string_view>

namespace taskscope::launch {

// The transport for "openmpi" or "mpich", ready to be opened. That of the relocatable archive names no MPI library, so
// this loads the machine's own first.
std::filesystem::path prepare_team_transport(std::string_view family);

}  // namespace taskscope::launch
