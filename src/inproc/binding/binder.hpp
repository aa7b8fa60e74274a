// Puts a thunk in front of each definition that an adapter claims.
//
// The definer's own symbol is pointed at the thunk. So the loader goes on choosing among libraries as it would, and
// hands out the thunk wherever it would have handed out the definition: to lazy calls, to dlsym, and to objects that
// come later. Addresses that it has handed out already are replaced where they lie.
#pragma once

#include "inproc/binding/adapter.hpp"

namespace taskscope::binding {

bool objects_have_changed();
// The caller must hold the loader's lock. `own` claims the loader's functions.
void bind_new_objects(const Adapter& own);

}  // namespace taskscope::binding
