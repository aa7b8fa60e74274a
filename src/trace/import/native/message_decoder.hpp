// The records of messages between processes.
#pragma once

#include "inproc/wire/record_cursor.hpp"
#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

class TaskNumbering;

// Gets each record of a thread that nothing else knows. The builder's clock has been moved to it.
void decode_message_record(const wire::Record& record, const Metadata& metadata, const TaskNumbering& numbering,
                           ThreadBuilder& builder);

}  // namespace taskscope::native
