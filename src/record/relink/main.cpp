// Stands in for the linker, so that calls into static archives can be observed. A compiler finds it through -B.
//
// A trial link shows which of the functions that adapters observe end up inside the program. The real link then sends
// the calls to just those through stubs, by --wrap. Ready-made stubs would have to stand both before and after the
// archives on the command line, or else pull in every function of them.
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "base/error.hpp"
#include "inproc/binding/linked_in.hpp"
#include "record/relink/link_command.hpp"
#include "record/relink/stubs.hpp"

namespace taskscope::relink {
namespace {

namespace fs = std::filesystem;

class Scratch {
public:
    Scratch() : directory_(fs::temp_directory_path() / "taskscope-link-XXXXXX") {
        if (mkdtemp(directory_.data()) == nullptr) throw InputError("cannot create {}: {}", directory_, errno_text());
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        fs::remove_all(directory_, ignored);
    }

    std::string path(std::string_view name) const { return fmt::format("{}/{}", directory_, name); }

    std::string write(std::string_view name, const std::string& text) const {
        if (!(std::ofstream(path(name)) << text << std::flush))
            throw InputError("cannot write {}: {}", path(name), errno_text());
        return path(name);
    }

private:
    std::string directory_;
};

class Link {
public:
    Link(const std::string& name, const Words& words)
        : own_directory_(fs::read_symlink("/proc/self/exe").parent_path()),
          linker_(find_tool(name, own_directory_)),
          words_(expand_response_files(words)) {}

    int carry_out() {
        if (!makes_a_program(words_)) return link({}, words_);
        check_linker();
        if (!try_out()) return link({}, words_);
        if (!trial_.dynamic)
            throw InputError(
                "nothing can be loaded into a program that is linked with -static; leave that out, and name the "
                "archives, as in -l:libgomp.a");
        Selection selection = select(trial_);
        pulled_in_ = selection.lacking;
        if (!pulled_in_.empty() && try_out()) {
            selection = select(trial_);
            std::erase_if(pulled_in_, [&](const std::string& name) { return selection.lacking.contains(name); });
        } else {
            pulled_in_.clear();
        }
        if (selection.wrapped.empty()) return link({}, words_);
        return link_wrapped(selection);
    }

private:
    int link(Words words, const Words& rest, const std::string& log = "") const {
        words.insert(words.end(), rest.begin(), rest.end());
        return run({linker_, "@" + scratch_.write("arguments", response_file_of(words))}, log);
    }

    // lld also wraps calls within one file, where the compiler may keep values in registers that it knows the callee to
    // leave alone. mold does not tell global functions from static ones.
    void check_linker() const {
        std::string version;
        if (run({linker_, "--version"}, scratch_.path("log")) == 0)
            std::getline(std::ifstream(scratch_.path("log")), version);
        if (!version.starts_with("GNU "))
            throw InputError("{} is neither GNU ld nor gold; link with -fuse-ld=bfd", linker_);
    }

    Words undefined_options() const {
        Words options;
        for (const std::string& name : pulled_in_) options.push_back("--undefined=" + name);
        return options;
    }

    // If it fails, the plain link will say why.
    bool try_out() {
        Words words = keeping_symbols(words_);
        words.insert(words.end(),
                     {"--strip-debug", "--cref", "-Map=" + scratch_.path("map"), "-o", scratch_.path("trial")});
        if (link(undefined_options(), words, scratch_.path("log")) != 0 || !fs::exists(scratch_.path("trial")))
            return false;
        trial_ = read_trial(scratch_.path("trial"), scratch_.path("map"));
        return true;
    }

    int link_wrapped(const Selection& selection) const {
        const std::string source = scratch_.write("stubs.s", stubs_of(trial_, selection));
        const std::string object = scratch_.path("stubs.o");
        if (const int code = run({find_tool("as", own_directory_), source, "-o", object})) return code;
        Words options = undefined_options();
        options.insert(options.end(),
                       {object, "--dynamic-list=" + scratch_.write("exports", exports_of(trial_, selection))});
        for (const std::string& name : selection.wrapped) options.push_back("--wrap=" + name);
        const int code = link(options, words_);
        if (code == 0 && fs::is_regular_file(output_of(words_)) &&
            !read_trial(output_of(words_)).globals.contains(binding::kLinkedInTable))
            static_cast<void>(
                std::fputs("taskscope-static: warning: the archives will not be observed unless the version script "
                           "exports taskscope_linked_in*\n",
                           stderr));
        return code;
    }

    fs::path own_directory_;
    std::string linker_;
    Words words_;
    Scratch scratch_;
    Trial trial_;
    Names pulled_in_;
};

}  // namespace
}  // namespace taskscope::relink

int main(int count, char** words) {
    try {
        const std::string name = std::filesystem::path(words[0]).filename();
        return taskscope::relink::Link(name, {words + 1, words + count}).carry_out();
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "taskscope-static: %s\n", error.what()));
        return 1;
    }
}
