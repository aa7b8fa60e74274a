// Names a kernel as its author would: its given name, else its function and line, else its module and offset.
#pragma once

#include "record/symbols/module_symbols.hpp"

#include <span>

namespace taskscope::symbols {

struct CodeDescription {
    std::string module;  // empty if there is no address
    std::uint64_t offset = 0;
    SourcePlace place;
    std::size_t directories = 0;  // how many of the file's to show
};

struct NameDescription {
    std::string text;
    CodeDescription function;
    CodeDescription site;
};

struct KernelName {
    std::string name;    // empty if nothing is known
    std::string source;  // "file:line" of its code, or empty
    std::string site;    // "file:line" where it is submitted, or empty
};

KernelName name_kernel(const NameDescription& name);
// Where code in two files would get one name, both show as much of their paths as tells them apart.
void tell_files_apart(std::span<NameDescription* const> names);

}  // namespace taskscope::symbols
