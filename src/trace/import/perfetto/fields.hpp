// The fields of one protobuf message. A value of the wrong wire type is an error, and never misread.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace taskscope::import::perfetto {

// Throws protozero::exception.
template <typename Tag>
class Fields {
public:
    explicit Fields(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

    bool next() {
        if (pending_) reader_.skip();
        pending_ = reader_.next();
        tag_ = static_cast<Tag>(reader_.tag());
        return pending_;
    }
    Tag tag() const { return tag_; }
    bool is_message() const { return reader_.wire_type() == Wire::length_delimited; }

    std::uint64_t number() { return take(Wire::varint).get_uint64(); }
    std::int64_t integer() { return take(Wire::varint).get_int64(); }
    double real() { return take(Wire::fixed64).get_double(); }
    std::string_view bytes() {
        const protozero::data_view view = take(Wire::length_delimited).get_view();
        return {view.data(), view.size()};
    }

    // Of a repeated field, which may be packed.
    template <typename Visit>
    void numbers(Visit visit) {
        if (!is_message()) return visit(number());
        for (const std::uint64_t value : take(Wire::length_delimited).get_packed_uint64()) visit(value);
    }
    template <typename Visit>
    void fixed_numbers(Visit visit) {
        if (!is_message()) return visit(take(Wire::fixed64).get_fixed64());
        for (const std::uint64_t value : take(Wire::length_delimited).get_packed_fixed64()) visit(value);
    }

private:
    using Wire = protozero::pbf_wire_type;

    protozero::pbf_reader& take(Wire expected) {
        if (reader_.wire_type() != expected) throw protozero::unknown_pbf_wire_type_exception();
        pending_ = false;
        return reader_;
    }

    protozero::pbf_reader reader_;
    Tag tag_{};
    bool pending_ = false;
};

}  // namespace taskscope::import::perfetto
