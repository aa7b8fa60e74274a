// The records of parallel loops.
#pragma once

#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

// False if the record is of another kind.
bool decode_loop_record(const wire::Record& record, const Metadata& metadata, ThreadBuilder& builder);

}  // namespace taskscope::native
