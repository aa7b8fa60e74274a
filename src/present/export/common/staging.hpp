// An export is written beside its destination, and moved there once it is whole.
#pragma once

#include <array>
#include <csignal>
#include <filesystem>

namespace taskscope::exporting {

// While one exists, a signal that would end the program waits until the unfinished files are gone.
class Staging {
public:
    // All three throw WriteFailure.
    explicit Staging(const std::filesystem::path& destination);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    // Where to create the file or directory.
    std::filesystem::path path() const { return workspace_ / "new"; }
    void publish() const;

private:
    static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

    std::filesystem::path destination_;
    std::filesystem::path workspace_;
    std::array<void (*)(int), kSignals.size()> former_handlers_{};
};

// Writers call it often.
void throw_if_interrupted();

}  // namespace taskscope::exporting
