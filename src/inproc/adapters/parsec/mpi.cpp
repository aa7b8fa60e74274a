#include "inproc/adapters/parsec/mpi.hpp"

#include <cstdlib>
#include <numeric>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/common/safe_read.hpp"

namespace taskscope::adapters::parsec {
namespace {

// MPICH's handles are ints, which its ABI fixes; Open MPI's are addresses.
constexpr Word kMpichWorld = 0x44000000;

struct Mpi {
    Word world;  // 0 if the library is of neither family
    Word null_datatype;
    int (*type_size)(Word datatype, long long* bytes);
    int (*group_of)(Word communicator, Word* group);
    int (*group_size)(Word group, int* size);
    int (*translate)(Word from, int count, const int* ranks, Word to, int* translated);
    int (*free_group)(Word* group);
};

Mpi g_mpi;
// Empty while PaRSEC uses MPI_COMM_WORLD. It may be given another only while it does not communicate.
int* g_ranks_in_job;
int g_rank_count;

template <typename Value>
bool find_beside(const ElfObject& parsec, const char* name, Value& value) {
    void* address = nullptr;
    // A program that names one of Open MPI's variables holds the copy that counts.
    if constexpr (std::is_same_v<Value, Word>) address = binding::find_in_program(name);
    if (address == nullptr) address = binding::find_in_dependencies(parsec, name);
    value = reinterpret_cast<Value>(address);
    return address != nullptr;
}

void note_communicator(Word communicator) {
    Word group = 0;
    Word everybody = 0;
    int size = 0;
    if (g_mpi.group_of(communicator, &group) != 0) return;
    g_mpi.group_of(g_mpi.world, &everybody);
    g_mpi.group_size(group, &size);
    if (auto* ranks = static_cast<int*>(std::malloc(2 * sizeof(int) * static_cast<std::size_t>(size)))) {
        std::iota(ranks + size, ranks + size + size, 0);
        g_mpi.translate(group, size, ranks + size, everybody, ranks);
        std::free(std::exchange(g_ranks_in_job, ranks));
        g_rank_count = size;
    }
    g_mpi.free_group(&group);
    g_mpi.free_group(&everybody);
}

void on_communicator(Call& call, void* /*context*/, Word communicator) {
    call.then([=](Word error) {
        if (as_int(error) == 0 && g_mpi.world != 0) note_communicator(communicator);
    });
}

void on_communication_start(Call& /*call*/) { g_rank_count = 0; }

bool is_datatype(Word handle) {
    if (g_mpi.world == kMpichWorld) return (handle >> 26 & 0xF) == 3 && (handle >> 30 & 3) != 0;
    Word first = 0;
    return g_mpi.world != 0 && handle != g_mpi.null_datatype && handle % alignof(Word) == 0 &&
           read_safely(binding::from_word<const void*>(handle), &first, sizeof first);
}

}  // namespace

WRAP(parsec_remote_dep_set_ctx, on_communicator)
WRAP(parsec_remote_dep_init, on_communication_start)

void find_mpi(const ElfObject& parsec) {
    Mpi mpi{};
    if (find_beside(parsec, "ompi_mpi_comm_world", mpi.world)) {
        find_beside(parsec, "ompi_mpi_datatype_null", mpi.null_datatype);
    } else if (binding::find_in_dependencies(parsec, "MPIR_Dup_fn") != nullptr) {
        mpi.world = kMpichWorld;
    }
    const bool whole = find_beside(parsec, "PMPI_Type_size_x", mpi.type_size) &&
                       find_beside(parsec, "PMPI_Comm_group", mpi.group_of) &&
                       find_beside(parsec, "PMPI_Group_size", mpi.group_size) &&
                       find_beside(parsec, "PMPI_Group_translate_ranks", mpi.translate) &&
                       find_beside(parsec, "PMPI_Group_free", mpi.free_group);
    g_mpi = whole ? mpi : Mpi{};
}

std::int32_t rank_in_job(int rank) {
    if (g_rank_count == 0) return rank;
    return rank >= 0 && rank < g_rank_count ? g_ranks_in_job[rank] : -1;
}

std::optional<std::uint64_t> size_of_datatype(Word datatype) {
    long long bytes = 0;
    if (!is_datatype(datatype) || g_mpi.type_size(datatype, &bytes) != 0 || bytes < 0) return std::nullopt;
    return bytes;
}

}  // namespace taskscope::adapters::parsec
