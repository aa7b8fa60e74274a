// What a trial link put into the program.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace taskscope::relink {

struct Definition {
    bool is_code = false;
    bool exported = false;
};

struct Trial {
    unsigned machine = 0;  // EM_X86_64, ...
    bool dynamic = false;
    std::vector<std::string> needed;
    std::map<std::string, Definition, std::less<>> globals;
    // MPI's adapters tell its binary interface by the name of its shared library. An archive has none, so this is the
    // name that its version would give one; or empty.
    std::string mpi_soname;
};

// Linkers make hidden symbols local, and some all that are not exported. The link's cross-reference table, if there is
// one, tells them from static functions. Throws InputError.
Trial read_trial(const std::string& path, const std::string& cross_references = "");

// Constants that tell an MPI's version, which the program may not need.
inline constexpr const char* kMpichVersion = "MPII_Version_ABI";
inline constexpr const char* kOpenMpiVersion = "ompi_version_string";

}  // namespace taskscope::relink
