// Where this build's recorder and adapters are, and how a program comes to load them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "record/launch/pool_listener.hpp"
#include "record/launch/recording_settings.hpp"

namespace taskscope::launch {

struct Adapter {
    // StarPU's adapters stand in for the same functions, so a run preloads only one of them.
    enum class Loading { Preload, OmptTool, Starpu };

    std::string_view runtime;                 // "StarPU 1.3"
    std::string_view file;                    // "libtaskscope-starpu-1.3.so"
    std::vector<std::string_view> libraries;  // how the runtime's own file name starts
    std::string_view defining_symbol;         // a program that defines this has the runtime linked in statically
    std::string_view package;                 // what to install before rebuilding, if the adapter is missing
    Loading loading;
    std::vector<std::string_view> variants;  // files that come before `file`, where they were built
    std::string_view link_name;              // by which record/relink knows it; empty if it cannot follow an archive

    // TASKSCOPE_STARPU_ADAPTER's, or else the one that taskscope-starpu-adapter built, or else that of our own build.
    std::filesystem::path path() const;
    bool is_for(const std::vector<std::string>& loaded_libraries) const;
    bool installed() const;
    std::string remedy() const;  // for one that is not
};

const std::vector<Adapter>& known_adapters();
std::filesystem::path library_directory();
std::filesystem::path recorder_path();

// Our own environment, plus what makes a program record. The listener's directory may receive links to the libraries.
// The path of the program decides between StarPU's adapters; where it cannot, the newer one is taken.
std::vector<std::string> recording_environment(const PoolListener& listener, const std::string& program,
                                               const RecordingSettings& settings);
std::vector<std::string> own_environment();
void set_variable(std::vector<std::string>& environment, std::string_view variable, std::string_view value);

}  // namespace taskscope::launch
