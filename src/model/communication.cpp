#include "model/communication.hpp"

namespace taskscope {

void merge_communication(std::span<ThreadFacts* const> /*threads*/, Process& /*process*/) {}

}  // namespace taskscope
