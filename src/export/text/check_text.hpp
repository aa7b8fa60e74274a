#pragma once

#include "export/text/page.hpp"
#include "query/check.hpp"

namespace taskscope {

void write_text(Page& page, const Check& check);

}  // namespace taskscope
