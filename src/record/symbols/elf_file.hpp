// How an executable on disk is linked.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace taskscope::symbols {

struct ElfFacts {
    bool dynamic = false;  // it has an interpreter, so LD_PRELOAD reaches it
    std::vector<std::string> needed;
    std::vector<std::string> defined;  // those of the asked-for symbols that it defines itself
};

// Nothing if the file is not ELF.
std::optional<ElfFacts> inspect_elf(const std::string& path, const std::vector<std::string>& symbols_of_interest);

}  // namespace taskscope::symbols
