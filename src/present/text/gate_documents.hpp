// A gate's verdict as the files that CI systems show.
#pragma once

#include "engine/query/gate.hpp"

namespace taskscope {

// "regression: B takes +8.0% against A, between..."
std::string verdict_line(const GateResult& result);

// `a` and `b` say what was compared.
std::string gate_markdown(const GateResult& result, const std::string& a, const std::string& b);
std::string gate_junit(const GateResult& result, const std::string& a, const std::string& b);

}  // namespace taskscope
