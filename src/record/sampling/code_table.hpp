// The sites that one file's samples refer to, and in the end their functions and lines.
#pragma once

#include <unordered_map>

#include "base/varint.hpp"
#include "record/sampling/code_map.hpp"
#include "record/symbols/symbol_cache.hpp"

namespace taskscope::sampling {

class CodeTable {
public:
    explicit CodeTable(CodeMap& code) : code_(code) {}

    // Its number in this file, from 1. The time decides whether its lines are worth looking up.
    std::uint32_t add(std::uint32_t site, Ns time_ns);
    std::size_t size() const { return rows_.size(); }
    // It reads the binaries.
    void write(VarintWriter& out, symbols::SymbolCache& cache) const;

private:
    struct Row {
        Site site;  // its caller is a number in this file
        Ns time_ns = 0;
    };

    CodeMap& code_;
    std::vector<Row> rows_;
    std::unordered_map<std::uint32_t, std::uint32_t> numbers_;
};

}  // namespace taskscope::sampling
