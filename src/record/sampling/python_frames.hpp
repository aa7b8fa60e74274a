// From 3.12 on, Python can call each of its functions through a stub of its own, and list those in /tmp/perf-PID.map.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace taskscope::sampling {

inline constexpr const char* kPythonVariable = "PYTHONPERFSUPPORT";

struct PythonFunction {
    std::string name;
    std::string file;

    auto operator<=>(const PythonFunction&) const = default;
};

class PythonFrames {
public:
    // Null if that is in no stub. It reads what has been added to the list.
    const PythonFunction* at(int pid, std::uint64_t address);
    // Python leaves its list behind.
    static void remove_list(int pid);

private:
    struct Stub {
        std::uint64_t size;
        PythonFunction function;
    };

    const PythonFunction* known_at(std::uint64_t address) const;

    std::map<std::uint64_t, Stub> stubs_;
    std::size_t read_bytes_ = 0;
};

}  // namespace taskscope::sampling
