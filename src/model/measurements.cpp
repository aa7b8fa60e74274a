#include "model/measurements.hpp"

namespace taskscope {

void merge_measurements(std::span<ThreadFacts* const> /*threads*/, Process& /*process*/) {}

}  // namespace taskscope
