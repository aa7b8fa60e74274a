// Feeds the records of locks to a thread's builder.
#pragma once

#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

// For a timed extension, before the builder's clock has moved to it. False if it is of another kind.
bool decode_lock_record(const wire::Record& record, Ns now_ns, const Metadata& metadata, ThreadBuilder& builder);

}  // namespace taskscope::native
