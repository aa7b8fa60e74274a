#include "trace/model/anomalies.hpp"

#include <fmt/core.h>

namespace taskscope {

std::string format_instant(Ns time_ns) { return fmt::format("{:.6f} ms", static_cast<double>(time_ns) / 1e6); }

}  // namespace taskscope
