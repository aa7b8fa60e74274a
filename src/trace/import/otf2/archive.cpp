#include "trace/import/otf2/archive.hpp"

#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "trace/import/common/input_file.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::otf2 {
namespace {

constexpr std::string_view kAnchorExtension = ".otf2";

// The first error is the cause; the library then reports it again at each level of its call stack.
OTF2_ErrorCode keep_first_error(void* first, const char* /*file*/, std::uint64_t /*line*/, const char* /*function*/,
                                OTF2_ErrorCode code, const char* /*format*/, va_list /*arguments*/) {
    auto& kept = *static_cast<std::string*>(first);
    if (!kept.empty() || code <= OTF2_SUCCESS) return code;
    kept = OTF2_Error_GetDescription(code);
    if (!kept.empty()) kept.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(kept.front())));
    return code;
}

// The library allocates and walks as many properties as the anchor claims to have, which may be billions.
void check_property_count(const std::string& anchor_path) {
    constexpr std::size_t kVersionOffset = 7;
    constexpr std::size_t kTextsOffset = 46;
    const InputFile file(anchor_path);
    const std::string_view anchor = file.head();
    if (anchor.size() <= kTextsOffset || anchor[kVersionOffset] < 2) return;
    std::string_view rest = anchor.substr(kTextsOffset);
    for (int text = 0; text < 3; ++text) take_until(rest, '\0');  // machine, creator and description
    std::uint32_t count = 0;
    rest.copy(reinterpret_cast<char*>(&count), sizeof count);
    if (anchor[1] != 'B') count = __builtin_bswap32(count);
    if (count > rest.size()) {
        throw InputError("{}, byte {}: the anchor claims {} properties, more than it has room for", anchor_path,
                         anchor.size() - rest.size(), count);
    }
}

std::string stem_of(const std::string& anchor_path) {
    check_property_count(anchor_path);
    if (anchor_path.ends_with(kAnchorExtension))
        return anchor_path.substr(0, anchor_path.size() - kAnchorExtension.size());
    throw InputError(
        "{} is the anchor of an OTF2 trace, which must be uncompressed and named like its .def file, with {}",
        anchor_path, kAnchorExtension);
}

}  // namespace

Archive::Archive(const std::string& anchor_path)
    : stem_(stem_of(anchor_path)),
      former_error_callback_(OTF2_Error_RegisterCallback(keep_first_error, &error_)),
      reader_(OTF2_Reader_Open(anchor_path.c_str())) {
    if (reader_ != nullptr && OTF2_Reader_SetSerialCollectiveCallbacks(reader_) == OTF2_SUCCESS) return;
    const std::string cause = take_error();
    if (reader_ != nullptr) OTF2_Reader_Close(reader_);
    OTF2_Error_RegisterCallback(former_error_callback_, nullptr);
    throw InputError("{}: the OTF2 library (version {}) cannot open it: {}", anchor_path, OTF2_VERSION, cause);
}

Archive::~Archive() {
    OTF2_Reader_Close(reader_);
    OTF2_Error_RegisterCallback(former_error_callback_, nullptr);
}

std::string Archive::creator() const {
    char* text = nullptr;
    OTF2_Reader_GetCreator(reader_, &text);
    const std::unique_ptr<char, decltype(&std::free)> owned(text, std::free);
    return text != nullptr ? text : "";
}

std::string Archive::path_of(OTF2_LocationRef location, std::string_view extension) const {
    return fmt::format("{}/{}.{}", stem_, location, extension);
}

std::string Archive::take_error() { return error_.empty() ? "its data is damaged" : std::exchange(error_, {}); }

std::uint64_t most_records_in(const std::string& path) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(path, error);
    return error ? 0 : bytes;
}

}  // namespace taskscope::import::otf2
