// An OTF2 archive that is being written, with the definitions that events create on demand.
#pragma once

#include <otf2/otf2.h>
#include <filesystem>
#include <map>
#include <string>

#include "trace/model/fields.hpp"

namespace taskscope::exporting {

class Archive {
public:
    Archive(const std::filesystem::path& directory, const std::string& creator);
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;
    ~Archive();

    // Throws WriteFailure, also for a failure that the library only logged.
    void check(OTF2_ErrorCode status) const;

    // One location at a time, so that only one is buffered. The second returns its number of events.
    OTF2_EvtWriter* open_location(OTF2_LocationRef location);
    std::uint64_t close_location(OTF2_EvtWriter* writer, OTF2_LocationRef location);

    OTF2_GlobalDefWriter* definitions() const { return definitions_; }
    OTF2_StringRef string(std::string_view text);
    // For the next event that is given `attributes()`.
    void add_attribute(std::string_view name, const FieldValue& value);
    OTF2_AttributeList* attributes() const { return attributes_; }

    void finish();

private:
    template <typename Handle>
    Handle* checked(Handle* handle) const {
        check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
        return handle;
    }
    void release();

    OTF2_ErrorCode first_error_ = OTF2_SUCCESS;
    OTF2_ErrorCallback former_error_callback_;
    OTF2_Archive* archive_ = nullptr;
    OTF2_GlobalDefWriter* definitions_ = nullptr;
    OTF2_AttributeList* attributes_ = nullptr;
    std::map<std::string, OTF2_StringRef, std::less<>> strings_;
    std::map<std::pair<OTF2_StringRef, OTF2_Type>, OTF2_AttributeRef> attribute_refs_;
};

}  // namespace taskscope::exporting
