#include "inproc/adapters/mpi/communicators.hpp"

#include "inproc/adapters/mpi/handle_table.hpp"
#include "inproc/adapters/mpi/requests.hpp"

namespace taskscope::adapters::mpi {
namespace {

struct Group {
    Peers peers;
    std::uint64_t hash;
};

std::atomic<bool> g_lock;
HandleTable<Communicator> g_communicators;
HandleTable<Peers> g_peers_by_hash;
HandleTable<std::uint64_t> g_assembled_by_hash;

std::uint64_t combined(std::uint64_t hash, std::uint64_t value) { return mixed(hash + mixed(value + 1)) | 1; }

// Takes the list, and frees it unless it is the first of its kind.
Group shared(int* ranks, int count) {
    Group group{{count, ranks}, 1};
    bool in_order = true;
    for (int i = 0; i < count; ++i) {
        if (ranks[i] == MPI_UNDEFINED) ranks[i] = -1;
        group.hash = combined(group.hash, static_cast<std::uint64_t>(ranks[i]));
        in_order = in_order && ranks[i] == i;
    }
    const TableGuard guard(g_lock);
    Peers* known = in_order ? nullptr : g_peers_by_hash.find_or_add(group.hash);
    if (known != nullptr && known->ranks == nullptr) {
        *known = group.peers;
    } else if (in_order || known != nullptr) {
        std::free(ranks);
        group.peers.ranks = in_order ? nullptr : known->ranks;
    }
    return group;
}

Group group_of(MPI_Comm handle, decltype(&PMPI_Comm_group) get_group) {
    MPI_Group group{};
    MPI_Group world{};
    int count = 0;
    get_group(handle, &group);
    g_mpi.comm_group(MPI_COMM_WORLD, &world);
    g_mpi.group_size(group, &count);
    int* own = static_cast<int*>(std::calloc(static_cast<std::size_t>(count) + 1, sizeof(int)));
    int* ranks = static_cast<int*>(std::calloc(static_cast<std::size_t>(count) + 1, sizeof(int)));
    if (own == nullptr || ranks == nullptr) count = 0;
    for (int i = 0; i < count; ++i) own[i] = i;
    if (count > 0) g_mpi.group_translate_ranks(group, count, own, world, ranks);
    std::free(own);
    g_mpi.group_free(&group);
    g_mpi.group_free(&world);
    return shared(ranks, count);
}

// Its id tells only who its members are, and is the same on both sides of an intercommunicator.
Communicator by_members(MPI_Comm handle) {
    int inter = 0;
    g_mpi.comm_test_inter(handle, &inter);
    const Group local = group_of(handle, g_mpi.comm_group);
    if (inter == 0) return {local.hash, local.peers, static_cast<std::uint32_t>(local.peers.count)};
    const Group remote = group_of(handle, g_mpi.comm_remote_group);
    return {mixed(local.hash + remote.hash) | 1, remote.peers,
            static_cast<std::uint32_t>(local.peers.count + remote.peers.count), true};
}

void remember(MPI_Comm handle, const Communicator& communicator) {
    const TableGuard guard(g_lock);
    if (Communicator* slot = g_communicators.find_or_add(key_of(handle))) *slot = communicator;
}

// One that is met only now is predefined, or comes from a call that is not wrapped.
Communicator look_up(MPI_Comm handle, unsigned new_collectives) {
    {
        const TableGuard guard(g_lock);
        if (Communicator* known = g_communicators.find(key_of(handle))) {
            const Communicator before = *known;
            known->collectives += new_collectives;
            return before;
        }
    }
    const Communicator met = by_members(handle);
    const TableGuard guard(g_lock);
    Communicator* slot = g_communicators.find_or_add(key_of(handle));
    if (slot == nullptr) return met;
    if (slot->id == 0) *slot = met;
    const Communicator before = *slot;
    slot->collectives += new_collectives;
    return before;
}

// All members of the parent make their collective calls on it in one order, so the count of those names the child.
std::uint64_t child_id(const Communicator& parent, std::uint64_t members) {
    return combined(combined(parent.id, parent.collectives), members);
}

}  // namespace

Communicator communicator_of(MPI_Comm handle) { return look_up(handle, 0); }
std::int32_t known_rank_in_job(MPI_Comm handle, int rank) {
    const TableGuard guard(g_lock);
    const Communicator* known = key_of(handle) != 0 ? g_communicators.find(key_of(handle)) : nullptr;
    return known != nullptr ? known->peers.in_job(rank) : -1;
}

Communicator enter_collective(MPI_Comm handle) { return look_up(handle, 1); }

int on_derive(Call& call) {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    const Communicator parent = enter_collective(argument<MPI_Comm>(call, 0));
    taskscope_collective(0, parent.id, parent.collectives, parent.members, TASKSCOPE_PATTERN_UNKNOWN, -1);
    MPI_Comm handle = *argument<MPI_Comm*>(call, call.arity - 1);
    if (handle == MPI_COMM_NULL) return error;
    Communicator child = by_members(handle);
    child.id = child_id(parent, child.id);
    remember(handle, child);
    return error;
}

// The new communicator may not be asked anything until the request completes, but its members are its parent's.
int on_idup(Call& call) {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    const Communicator parent = enter_collective(argument<MPI_Comm>(call, 0));
    taskscope_collective(track(*argument<MPI_Request*>(call, call.arity - 1), {Pending::Kind::Collective}), parent.id,
                         parent.collectives, parent.members, TASKSCOPE_PATTERN_UNKNOWN, -1);
    remember(*argument<MPI_Comm*>(call, call.arity - 2),
             {child_id(parent, 0), parent.peers, parent.members, parent.inter});
    return error;
}

// With no parent that all members share, it is named by how many such they have made together, under this tag.
int on_assemble(Call& call) {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    MPI_Comm handle = *argument<MPI_Comm*>(call, call.arity - 1);
    if (handle == MPI_COMM_NULL) return error;
    Communicator made = by_members(handle);
    // Only the leaders' tags mean anything to MPI_Intercomm_create.
    made.id = combined(made.id, made.inter ? 0 : static_cast<std::uint64_t>(argument<int>(call, 2)));
    {
        const TableGuard guard(g_lock);
        if (std::uint64_t* count = g_assembled_by_hash.find_or_add(made.id)) made.id = combined(made.id, ++*count);
    }
    remember(handle, made);
    return error;
}

// It is forgotten first: once MPI has freed the handle, another thread may get it.
int on_comm_free(Call& call) {
    const Timed timed(call);
    if (const auto* handle = argument<const MPI_Comm*>(call, 0)) {
        const TableGuard guard(g_lock);
        g_communicators.remove(key_of(*handle));
    }
    return run(call);
}

}  // namespace taskscope::adapters::mpi
