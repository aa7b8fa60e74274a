// Names a kernel as its author would: its given name, else its function and line, else its module and offset.
#pragma once

#include "model/process.hpp"
#include "symbols/module_symbols.hpp"

namespace taskscope::native {

struct CodeDescription {
    std::string module;  // empty if there is no address
    std::uint64_t offset = 0;
    symbols::SourcePlace place;
};

struct NameDescription {
    std::string text;
    CodeDescription function;
    CodeDescription site;
};

Label label_for(const NameDescription& name);

}  // namespace taskscope::native
