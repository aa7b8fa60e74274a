#pragma once

#include "engine/analysis/lock_profile.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

void write_locks(JsonWriter& json, const LockProfile& locks);

}  // namespace taskscope
