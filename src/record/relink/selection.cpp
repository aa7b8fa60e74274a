#include "record/relink/selection.hpp"

#include <dlfcn.h>
#include <algorithm>
#include <array>
#include <memory>

#include "inproc/binding/adapter.hpp"

namespace taskscope::relink {
namespace {

struct Mention {
    std::string_view adapter;
    std::string_view name;
};

constexpr Mention kMentions[] = {
    {"mpi", kMpichVersion},
    {"mpi", kOpenMpiVersion},
#include <mentioned_names.inc>
};

struct LoadedAdapter {
    std::string name;  // "mpi", for libtaskscope-mpi-mpich.so too
    const binding::Adapter* adapter;
};

// This program links to those that can follow an archive.
std::vector<LoadedAdapter> loaded_adapters() {
    std::vector<std::string> paths;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
            return 0;
        },
        &paths);
    std::vector<LoadedAdapter> adapters;
    for (const std::string& path : paths) {
        constexpr std::string_view kPrefix = "libtaskscope-";
        const std::string file = path.substr(path.rfind('/') + 1);
        if (!file.starts_with(kPrefix)) continue;
        const std::string name = file.substr(kPrefix.size(), file.find_first_of("-.", kPrefix.size()) - kPrefix.size());
        // Under `taskscope run`, the others are here too.
        if (std::none_of(std::begin(kMentions), std::end(kMentions),
                         [&](const Mention& m) { return m.adapter == name; }))
            continue;
        if (const void* adapter = dlsym(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD), "taskscope_adapter"))
            adapters.push_back({name, static_cast<const binding::Adapter*>(adapter)});
    }
    return adapters;
}

// Some of the program's names, as an adapter would see them if they were a library's.
class AsLibrary {
public:
    AsLibrary(const Names& names, const std::string& soname) : names_('\0' + soname + '\0'), symbols_(1) {
        for (const std::string& name : names) {
            symbols_.push_back({.st_name = static_cast<std::uint32_t>(names_.size()), .st_shndx = 1});
            names_ += name + '\0';
        }
        counts_[1] = static_cast<std::uint32_t>(symbols_.size());
    }

    binding::ElfObject object() {
        return {.path = "",
                .dynamic = dynamic_.data(),
                .symbols = symbols_.data(),
                .names = names_.data(),
                .old_hash = counts_.data()};
    }

private:
    std::string names_;
    std::vector<binding::Symbol> symbols_;
    std::array<std::uint32_t, 2> counts_{};
    std::array<ElfW(Dyn), 2> dynamic_{{{DT_SONAME, {1}}, {DT_NULL, {}}}};
};

// MPI's adapters also know StarPU-MPI, which is of no use without StarPU's own.
bool is_of_starpu(std::string_view name) { return name.find("starpu") != std::string_view::npos; }

Names candidates_in(const Trial& trial, const std::vector<LoadedAdapter>& adapters) {
    const auto filter = std::make_unique<binding::NameFilter>();
    for (const auto& [name, adapter] : adapters) adapter->list_names(*filter);
    Names names;
    for (const auto& [name, definition] : trial.globals) {
        if (definition.is_code && filter->may_hold(binding::name_hash(name.c_str()))) names.insert(name);
    }
    for (const Mention& mention : kMentions) {
        if (trial.globals.contains(mention.name)) names.emplace(mention.name);
    }
    std::erase_if(names, is_of_starpu);
    return names;
}

}  // namespace

Selection select(const Trial& trial) {
    const std::vector<LoadedAdapter> adapters = loaded_adapters();
    const Names candidates = candidates_in(trial, adapters);
    AsLibrary library(candidates, trial.mpi_soname);
    Selection selection;
    for (const std::string& name : candidates) {
        for (const auto& [adapter_name, adapter] : adapters) {
            if (!trial.globals.at(name).is_code || adapter->claim(library.object(), name.c_str()).hook == nullptr)
                continue;
            selection.adapters.insert(adapter_name);
            selection.wrapped.insert(name);
        }
    }
    // An adapter recognises its runtime by names that a small program may not have pulled in.
    Names present = selection.adapters;
    if (trial.globals.contains("PMPI_Init") || trial.globals.contains("PMPI_Init_thread")) present.insert("mpi");
    if (const auto first = trial.globals.lower_bound("GOMP_");
        first != trial.globals.end() && first->first.starts_with("GOMP_"))
        present.insert("gomp");
    for (const auto& [adapter, text] : kMentions) {
        const std::string name(text);
        if (!present.contains(std::string(adapter)) || selection.wrapped.contains(name) || is_of_starpu(name)) continue;
        if (trial.globals.contains(name)) {
            selection.looked_up.insert(name);
        } else if (const std::size_t underscore = name.find('_'); underscore != 0 && underscore != std::string::npos) {
            selection.lacking.insert(name);
        }
    }
    return selection;
}

}  // namespace taskscope::relink
