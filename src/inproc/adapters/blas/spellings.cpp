// The names under which builds of BLAS and LAPACK export a routine.
//
//   dgemm_  dgemm  DGEMM  DGEMM_          Fortran compilers' habits; MKL has them all
//   cblas_dgemm  LAPACKE_dgesv  LAPACKE_dgesv_work
//   dgemm_64_  dgemm_64  cblas_dgemm64_   with 64-bit integers
//   scipy_dgemm_                          any of these, in the wheels of NumPy and SciPy
#include <bit>
#include <string_view>

#include "inproc/adapters/blas/routines.hpp"

namespace taskscope::adapters::blas {
namespace {

using binding::name_hash;

constexpr std::size_t kSlots = 2048;
static_assert(2 * std::size(kRoutines) < kSlots);
constexpr const char* kWideSuffixes[] = {"_64_", "64_", "_64"};
constexpr char kWheelPrefix[] = "scipy_";

using Name = char[sizeof Routine::name];

std::uint16_t g_by_hash[kSlots];  // indexes of routines, from 1

std::uint16_t& slot_of(const char* name) {
    for (std::size_t slot = name_hash(name) * 0x9E3779B1U >> 21;; ++slot) {
        std::uint16_t& entry = g_by_hash[slot % kSlots];
        if (entry == 0 || std::strcmp(kRoutines[entry - 1].name, name) == 0) return entry;
    }
}

// The locale is not yet set up, and has no say in it.
void copy_in_case(std::string_view text, bool upper, Name& copy) {
    std::memset(copy, 0, sizeof copy);
    for (std::size_t i = 0; i < text.size(); ++i)
        copy[i] = static_cast<char>(text[i] <= '9' ? text[i] : upper ? text[i] & ~0x20 : text[i] | 0x20);
}

bool cut_prefix(std::string_view& name, std::string_view prefix) {
    const bool has = name.starts_with(prefix);
    if (has) name.remove_prefix(prefix.size());
    return has;
}

bool cut_suffix(std::string_view& name, std::string_view suffix) {
    const bool has = name.ends_with(suffix);
    if (has) name.remove_suffix(suffix.size());
    return has;
}

// Without its underscore, a name is Fortran's for sure only beside the one that has it. ACML has C functions there.
bool has_fortran_twin(const binding::ElfObject& object, const Routine& routine) {
    char twin[sizeof(Name) + 1] = {};
    std::memcpy(twin, routine.name, sizeof(Name));
    twin[std::strlen(twin)] = '_';
    return object.defines(twin) && !object.defines("acmlversion");
}

}  // namespace

void list_routines(binding::NameFilter& filter) {
    const auto add = [&](std::uint32_t stem) {
        filter.add(stem);
        for (const char* suffix : kWideSuffixes) filter.add(name_hash(suffix, stem));
    };
    for (const Routine& routine : kRoutines) {
        slot_of(routine.name) = static_cast<std::uint16_t>(&routine - kRoutines + 1);
        Name upper;
        copy_in_case(routine.name, true, upper);
        for (const std::uint32_t start : {name_hash(""), name_hash(kWheelPrefix)}) {
            for (const std::uint32_t fortran : {name_hash(routine.name, start), name_hash(upper, start)}) {
                add(fortran);
                filter.add(name_hash("_", fortran));
            }
            const bool lapack = routine.family == Family::Lapack;
            const std::uint32_t in_c = name_hash(routine.name, name_hash(lapack ? "LAPACKE_" : "cblas_", start));
            add(name_hash(routine.cblas_suffix, in_c));
            if (lapack) add(name_hash("_work", in_c));
        }
    }
}

binding::Claim claim_routine(const binding::ElfObject& object, const char* symbol) {
    std::string_view name = symbol;
    EntryPoint entry{};
    cut_prefix(name, kWheelPrefix);
    for (const char* suffix : kWideSuffixes) entry.wide = entry.wide || cut_suffix(name, suffix);
    bool underscored = false;
    if (cut_prefix(name, "cblas_")) {
        entry.interface = Interface::Cblas;
    } else if (cut_prefix(name, "LAPACKE_")) {
        entry.interface = cut_suffix(name, "_work") ? Interface::LapackeWork : Interface::Lapacke;
    } else {
        underscored = entry.wide || cut_suffix(name, "_");
    }
    const bool by_pointer = entry.interface == Interface::Cblas && cut_suffix(name, "_sub");
    if (name.size() >= sizeof(Name) || name.find('_') != std::string_view::npos) return {};
    Name lower;
    copy_in_case(name, false, lower);
    const std::uint16_t found = slot_of(lower);
    if (found == 0) return {};
    const Routine& routine = kRoutines[found - 1];
    const bool in_c = entry.interface != Interface::Fortran;
    if (in_c && ((entry.interface == Interface::Cblas) == (routine.family == Family::Lapack) ||
                 by_pointer != (*routine.cblas_suffix != '\0')))
        return {};
    entry.routine = found - 1;
    entry.doubtful = !in_c && !underscored && !has_fortran_twin(object, routine);
    return {on_routine, std::bit_cast<std::uint32_t>(entry)};
}

}  // namespace taskscope::adapters::blas
