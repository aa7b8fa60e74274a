#pragma once

#include "engine/query/check.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

void write_fields(JsonWriter& json, const Check& check);

}  // namespace taskscope
