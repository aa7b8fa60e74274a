#include "inproc/adapters/mpi/parsec_mpi.hpp"

#include <utility>

namespace taskscope::adapters::mpi {
namespace {

thread_local bool t_communicates;
bool g_has_own_adapter;

void on_communication(binding::Call& call) {
    if (g_has_own_adapter) call.then([before = std::exchange(t_communicates, true)] { t_communicates = before; });
}

}  // namespace

WRAP(remote_dep_dequeue_main, on_communication)
// With MPI_THREAD_MULTIPLE, a worker sends by itself.
WRAP(remote_dep_dequeue_send, on_communication)

bool parsec_communicates() { return t_communicates; }

bool is_parsec_4(const ElfObject& object) {
    int version[3] = {};
    if (void* get_version = binding::find_in(object, "parsec_version"))
        reinterpret_cast<int (*)(int*, int*, int*)>(get_version)(&version[0], &version[1], &version[2]);
    return g_has_own_adapter = version[0] == 4;
}

}  // namespace taskscope::adapters::mpi
