#include "present/export/otf2/archive.hpp"

#include "base/text.hpp"
#include "present/export/common/output.hpp"
#include "present/export/common/staging.hpp"

namespace taskscope::exporting {
namespace {

constexpr std::uint64_t kEventChunkBytes = std::uint64_t{1} << 20;
constexpr std::uint64_t kDefinitionChunkBytes = std::uint64_t{4} << 20;
constexpr std::size_t kMaxStringBytes = std::size_t{1} << 20;  // a record must fit a chunk

OTF2_FlushType always_flush(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void* /*caller*/,
                            bool /*last*/) {
    return OTF2_FLUSH;
}

// Without a callback after flushing, the library records no events of its own.
const OTF2_FlushCallbacks kFlushCallbacks{always_flush, nullptr};

OTF2_ErrorCode keep_first_error(void* first, const char* /*file*/, std::uint64_t /*line*/, const char* /*function*/,
                                OTF2_ErrorCode code, const char* /*format*/, va_list /*arguments*/) {
    auto& kept = *static_cast<OTF2_ErrorCode*>(first);
    if (kept == OTF2_SUCCESS && code > OTF2_SUCCESS) kept = code;
    return code;
}

}  // namespace

Archive::Archive(const std::filesystem::path& directory, const std::string& creator)
    : former_error_callback_(OTF2_Error_RegisterCallback(keep_first_error, &first_error_)) {
    try {
        archive_ = checked(OTF2_Archive_Open(directory.c_str(), "traces", OTF2_FILEMODE_WRITE, kEventChunkBytes,
                                             kDefinitionChunkBytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
        check(OTF2_Archive_SetFlushCallbacks(archive_, &kFlushCallbacks, nullptr));
        check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
        check(OTF2_Archive_SetCreator(archive_, creator.c_str()));
        check(OTF2_Archive_OpenEvtFiles(archive_));
        check(OTF2_Archive_OpenDefFiles(archive_));
        definitions_ = checked(OTF2_Archive_GetGlobalDefWriter(archive_));
        attributes_ = checked(OTF2_AttributeList_New());
    } catch (const WriteFailure&) {
        release();
        throw;
    }
}

Archive::~Archive() { release(); }

// An unfinished archive is abandoned: closing it would write the rest, and the library can crash after a failed write.
void Archive::release() {
    if (attributes_ != nullptr) OTF2_AttributeList_Delete(attributes_);
    OTF2_Error_RegisterCallback(former_error_callback_, nullptr);
}

void Archive::check(OTF2_ErrorCode status) const {
    throw_if_interrupted();
    if (first_error_ != OTF2_SUCCESS) status = first_error_;
    if (status != OTF2_SUCCESS) throw WriteFailure(OTF2_Error_GetDescription(status));
}

OTF2_EvtWriter* Archive::open_location(OTF2_LocationRef location) {
    return checked(OTF2_Archive_GetEvtWriter(archive_, location));
}

std::uint64_t Archive::close_location(OTF2_EvtWriter* writer, OTF2_LocationRef location) {
    std::uint64_t events = 0;
    check(OTF2_EvtWriter_GetNumberOfEvents(writer, &events));
    check(OTF2_Archive_CloseEvtWriter(archive_, writer));
    // Readers expect a file of local definitions, even an empty one.
    check(OTF2_Archive_CloseDefWriter(archive_, checked(OTF2_Archive_GetDefWriter(archive_, location))));
    return events;
}

OTF2_StringRef Archive::string(std::string_view text) {
    if (const auto known = strings_.find(text); known != strings_.end()) return known->second;
    const auto reference = static_cast<OTF2_StringRef>(strings_.size());
    strings_.emplace(text, reference);
    const std::string safe = printable(text);
    if (safe.size() > kMaxStringBytes) throw WriteFailure("a name or a field is longer than OTF2's limit here, 1 MiB");
    check(OTF2_GlobalDefWriter_WriteString(definitions_, reference, safe.c_str()));
    return reference;
}

void Archive::add_attribute(std::string_view name, const FieldValue& value) {
    constexpr std::array<OTF2_Type, 4> kTypes{OTF2_TYPE_INT64, OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE, OTF2_TYPE_STRING};
    const OTF2_Type type = kTypes[value.index()];
    const OTF2_StringRef name_ref = string(name);
    const auto [entry, added] = attribute_refs_.try_emplace({name_ref, type}, attribute_refs_.size());
    if (added) check(OTF2_GlobalDefWriter_WriteAttribute(definitions_, entry->second, name_ref, string(""), type));
    // Two fields of a task may have one name, and an event cannot.
    if (OTF2_AttributeList_TestAttributeByID(attributes_, entry->second)) return;
    OTF2_AttributeValue content{};
    switch (static_cast<FieldType>(value.index())) {
        case FieldType::Signed: content.int64 = std::get<std::int64_t>(value); break;
        case FieldType::Unsigned: content.uint64 = std::get<std::uint64_t>(value); break;
        case FieldType::Real: content.float64 = std::get<double>(value); break;
        case FieldType::Text: content.stringRef = string(std::get<std::string_view>(value)); break;
    }
    check(OTF2_AttributeList_AddAttribute(attributes_, entry->second, type, content));
}

void Archive::finish() {
    check(OTF2_Archive_CloseEvtFiles(archive_));
    check(OTF2_Archive_CloseDefFiles(archive_));
    check(OTF2_Archive_Close(archive_));
}

}  // namespace taskscope::exporting
