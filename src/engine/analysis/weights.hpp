// A duration for each strand. Every what-if has its own copy, so they are packed.
#pragma once

#include "trace/model/tasks.hpp"

namespace taskscope {

class Weights : public PackedColumn<StrandId, Ns, true> {
public:
    using PackedColumn::PackedColumn;
    Weights() = default;
    explicit Weights(Writer& writer) : PackedColumn(writer.finish()) {}
    explicit Weights(std::size_t count) : PackedColumn(count, [](StrandId /*strand*/) { return Ns{0}; }) {}

    void scale(StrandId strand, double factor) { set(strand, scaled((*this)[strand], factor)); }
    void shorten(StrandId strand, Ns by_ns) { set(strand, std::max<Ns>(0, (*this)[strand] - by_ns)); }
};

}  // namespace taskscope
