// The definitions and launcher's records that say how the program was measured.
#pragma once

#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

class MeasurementMetadata {
public:
    // Keeps the record if it is one of these.
    void note(const wire::Record& record);
    // Once `metadata` has its clock, labels and texts.
    void finish(Metadata& metadata, ProcessBuilder& builder, const live::Statistics* totals) const;

private:
    std::map<wire::Word, std::vector<wire::Word>> classes_;
    std::map<wire::Word, wire::Word> event_names_;
    std::vector<wire::Word> filtered_out_;
    std::optional<wire::Tick> capped_at_;
    std::optional<live::Statistics> statistics_;
    bool selective_ = false;
};

}  // namespace taskscope::native
