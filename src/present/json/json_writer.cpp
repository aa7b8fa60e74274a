#include "present/json/json_writer.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <cmath>

#include "base/text.hpp"

namespace taskscope {

struct JsonWriter::Output {
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};
};

JsonWriter::JsonWriter() : output_(std::make_unique<Output>()) {}
JsonWriter::~JsonWriter() = default;

void JsonWriter::value(std::nullptr_t) { output_->writer.Null(); }
void JsonWriter::value(bool truth) { output_->writer.Bool(truth); }
void JsonWriter::value(double number) {
    std::isfinite(number) ? output_->writer.Double(number) : output_->writer.Null();
}
void JsonWriter::signed_value(std::int64_t number) { output_->writer.Int64(number); }
void JsonWriter::unsigned_value(std::uint64_t number) { output_->writer.Uint64(number); }

void JsonWriter::value(std::string_view text) {
    const std::string valid = valid_utf8(text);
    output_->writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

void JsonWriter::ascii(std::string_view text) {
    output_->writer.RawValue("\"", 1, rapidjson::kStringType);
    text.copy(output_->buffer.Push(text.size()), text.size());
    output_->buffer.Put('"');
}

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    return *this;
}

void JsonWriter::open(char bracket) { bracket == '{' ? output_->writer.StartObject() : output_->writer.StartArray(); }
void JsonWriter::close(char bracket) { bracket == '}' ? output_->writer.EndObject() : output_->writer.EndArray(); }

std::string JsonWriter::text() const { return {output_->buffer.GetString(), output_->buffer.GetSize()}; }

}  // namespace taskscope
