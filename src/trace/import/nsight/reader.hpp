// What `nsys export --type sqlite` writes.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::nsight {

inline bool is_database(std::string_view head) { return head.starts_with(std::string_view("SQLite format 3\0", 16)); }
// A large export may name its tables only later.
bool recognises(std::string_view head);

// Throws InputError.
void read(InputFile& file, Draft& draft);

}  // namespace taskscope::import::nsight
