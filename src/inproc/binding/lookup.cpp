#include "inproc/binding/adapter.hpp"
#include "inproc/binding/thunks.hpp"

namespace taskscope::binding {
namespace {

void* find_within(const ElfObject& object, const char* name, int levels) {
    void* found = find_in(object, name);
    for (const auto* entry = object.dynamic;
         found == nullptr && levels > 0 && entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag != DT_NEEDED) continue;
        for_each_object([&](const ElfObject& other) {
            if (!other.answers_to(object.names + entry->d_un.d_val)) return false;
            found = find_within(other, name, levels - 1);
            return true;
        });
    }
    return found;
}

}  // namespace

void* find_in(const ElfObject& object, const char* name) {
    const Symbol* symbol = object.find(name, [](const Symbol& s) { return ELF64_ST_TYPE(s.st_info) != STT_GNU_IFUNC; });
    if (symbol == nullptr) return nullptr;
    const Binding* binding = binding_of(object.address_of(*symbol));
    return binding != nullptr ? binding->target : object.address_of(*symbol);
}

// LAPACKE needs LAPACK, which needs BLAS: no runtime's parts lie further apart.
void* find_in_dependencies(const ElfObject& object, const char* name) { return find_within(object, name, 2); }

void* find_in_program(const char* name) {
    void* found = nullptr;
    for_each_object([&](const ElfObject& program) {
        found = find_in(program, name);
        return true;
    });
    return found;
}

const char* path_around(const void* address) {
    const char* path = nullptr;
    for_each_object([&](const ElfObject& object) {
        if (object.segment_around(address) != nullptr) path = object.path;
        return path != nullptr;
    });
    return path;
}

}  // namespace taskscope::binding
