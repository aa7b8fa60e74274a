// Takes the reader's place in a build without the library.
#include "trace/import/otf2/reader.hpp"

namespace taskscope::import::otf2 {

void read(const std::string& anchor_path, Draft& /*draft*/) {
    throw InputError("{} is an OTF2 trace, which this build cannot read; install libotf2-trace-dev and build again",
                     anchor_path);
}

}  // namespace taskscope::import::otf2
