#include "inproc/binding/linked_in.hpp"

#include "inproc/binding/adapter.hpp"

namespace taskscope::binding {

std::optional<ElfObject> find_linked_in() {
    const void* table = find_in_program(kLinkedInTable);
    if (table == nullptr) return std::nullopt;
    static Segment segments[32];
    std::uint16_t count = 0;
    segments[count++] = {.p_type = PT_DYNAMIC, .p_vaddr = reinterpret_cast<Word>(table)};
    for_each_object([&](const ElfObject& program) {
        for (Segment segment : std::span(program.segments, program.segment_count)) {
            segment.p_vaddr += program.base;
            if (segment.p_type == PT_LOAD && count < std::size(segments)) segments[count++] = segment;
        }
        return true;
    });
    return ElfObject::of({.dlpi_name = "", .dlpi_phdr = segments, .dlpi_phnum = count});
}

}  // namespace taskscope::binding
