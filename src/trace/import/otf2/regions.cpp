#include "trace/import/otf2/regions.hpp"

namespace taskscope::import::otf2 {
namespace {

Role role_by_name(std::string_view name) {
    constexpr std::pair<std::string_view, Role> kRoles[] = {{"MPI_Init", Role::MpiSetup},
                                                            {"MPI_Init_thread", Role::MpiSetup},
                                                            {"MPI_Finalize", Role::MpiSetup},
                                                            {"omp_set_lock", Role::LockRequest},
                                                            {"omp_set_nest_lock", Role::LockRequest},
                                                            {"pthread_mutex_lock", Role::LockRequest},
                                                            {"pthread_join", Role::ThreadJoin},
                                                            {"pthread_cond_signal", Role::Signal},
                                                            {"pthread_cond_broadcast", Role::Signal},
                                                            {"sem_post", Role::Signal},
                                                            {"pthread_cond_wait", Role::SignalWait},
                                                            {"pthread_cond_timedwait", Role::SignalWait},
                                                            {"sem_wait", Role::SignalWait},
                                                            {"pthread_barrier_wait", Role::ThreadBarrier},
                                                            // EZTrace's
                                                            {"OpenMP parallel", Role::Fork},
                                                            {"OpenMP implicit task", Role::Member},
                                                            {"OpenMP task", Role::TaskBody},
                                                            {"OpenMP taskwait", Role::TaskWait},
                                                            {"OpenMP barrier", Role::Barrier},
                                                            {"OpenMP implicit barrier", Role::Barrier},
                                                            {"OpenMP loop", Role::Loop}};
    for (const auto& [known, role] : kRoles) {
        if (name == known) return role;
    }
    return name.starts_with("MPI_") ? Role::Mpi : Role::Plain;
}

}  // namespace

Role role_of(const Definitions::Region& region, std::string_view name, Producer producer) {
    if (region.role == OTF2_REGION_ROLE_TASK || region.role == OTF2_REGION_ROLE_TASK_UNTIED) return Role::TaskBody;
    if (producer == Producer::Taskscope) {
        if (region.role == OTF2_REGION_ROLE_DATA_TRANSFER) return Role::Transfer;
        return region.role == OTF2_REGION_ROLE_ARTIFICIAL ? Role::Activity : Role::Plain;
    }
    const Role named = role_by_name(name);
    const bool is_eztraces = name.starts_with("OpenMP ") && named != Role::TaskWait;
    if (named != Role::Plain && (!is_eztraces || producer == Producer::Eztrace)) return named;
    const bool of_openmp = region.paradigm == OTF2_PARADIGM_OPENMP;
    switch (region.role) {
        case OTF2_REGION_ROLE_PARALLEL: return Role::Member;
        case OTF2_REGION_ROLE_BARRIER: return of_openmp ? Role::Barrier : Role::Plain;
        case OTF2_REGION_ROLE_IMPLICIT_BARRIER: return Role::Barrier;
        case OTF2_REGION_ROLE_TASK_WAIT: return Role::TaskWait;
        case OTF2_REGION_ROLE_TASK_CREATE: return Role::TaskCreation;
        case OTF2_REGION_ROLE_LOOP:
        case OTF2_REGION_ROLE_WORKSHARE: return of_openmp ? Role::Loop : Role::Plain;
        case OTF2_REGION_ROLE_SINGLE_SBLOCK:
        case OTF2_REGION_ROLE_MASTER:
        case OTF2_REGION_ROLE_SECTION: return Role::Alone;
        case OTF2_REGION_ROLE_CRITICAL:
        case OTF2_REGION_ROLE_ORDERED: return Role::LockRequest;
        case OTF2_REGION_ROLE_CRITICAL_SBLOCK:
        case OTF2_REGION_ROLE_ORDERED_SBLOCK: return Role::LockedBlock;
        case OTF2_REGION_ROLE_THREAD_WAIT: return Role::ThreadJoin;
        default: return Role::Plain;
    }
}

}  // namespace taskscope::import::otf2
