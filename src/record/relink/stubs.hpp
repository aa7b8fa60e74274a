// The one object that is added to the program. binding/linked_in.hpp says what the binder makes of it.
#pragma once

#include "record/relink/selection.hpp"

namespace taskscope::relink {

// As text for the assembler. Throws InputError for a machine that has no thunks.
std::string stubs_of(const Trial& trial, const Selection& selection);
// What the program must export, as the linker's dynamic list.
std::string exports_of(const Trial& trial, const Selection& selection);

}  // namespace taskscope::relink
