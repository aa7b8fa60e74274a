// There are thousands of names, so this adapter works them out, and lists no hooks.
#include "inproc/adapters/blas/plasma.hpp"
#include "inproc/adapters/blas/routines.hpp"

namespace taskscope::adapters::blas {
namespace {

void list_names(binding::NameFilter& filter) {
    list_routines(filter);
    list_plasma(filter);
}

binding::Claim claim(const binding::ElfObject& object, const char* name) {
    const binding::Claim routine = claim_routine(object, name);
    return routine.hook != nullptr ? routine : claim_plasma(object, name);
}

}  // namespace
}  // namespace taskscope::adapters::blas

constinit const taskscope::binding::Adapter taskscope_adapter{
    taskscope::binding::kAdapterVersion, taskscope::adapters::blas::list_names, taskscope::adapters::blas::claim};
