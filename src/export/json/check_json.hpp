#pragma once

#include "export/json/json_writer.hpp"
#include "query/check.hpp"

namespace taskscope {

void write_fields(JsonWriter& json, const Check& check);

}  // namespace taskscope
