#pragma once

#include "engine/query/check.hpp"
#include "present/text/page.hpp"

namespace taskscope {

void write_text(Page& page, const Check& check);

}  // namespace taskscope
