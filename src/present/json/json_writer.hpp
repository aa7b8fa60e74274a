// Writes JSON that is always valid: text becomes UTF-8, and what is unknown or not finite becomes null.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace taskscope {

class JsonWriter {
public:
    JsonWriter();
    ~JsonWriter();
    JsonWriter(const JsonWriter&) = delete;
    JsonWriter& operator=(const JsonWriter&) = delete;

    void value(std::nullptr_t);
    void value(bool truth);
    void value(double number);
    void value(std::string_view text);
    void value(const char* text) { value(std::string_view(text)); }
    void value(const std::string& text) { value(std::string_view(text)); }
    void value(std::signed_integral auto number) { signed_value(number); }
    void value(std::unsigned_integral auto number) { unsigned_value(number); }

    // For long texts that are known to need no escaping.
    void ascii(std::string_view text);

    template <typename T>
    void value(const std::optional<T>& maybe) {
        maybe ? value(*maybe) : value(nullptr);
    }

    template <typename T>
    void value(const std::vector<T>& list) {
        array(list, [&](const T& item) { value(item); });
    }

    template <typename Fields>
    void object(Fields write_fields) {
        open('{');
        write_fields();
        close('}');
    }

    template <typename Items, typename Write>
    void array(const Items& items, Write write_item) {
        open('[');
        for (const auto& item : items) write_item(item);
        close(']');
    }

    JsonWriter& key(std::string_view name);

    template <typename T>
    void field(std::string_view name, const T& content) {
        key(name).value(content);
    }

    // Null if `known` is false.
    template <typename T>
    void field_if(bool known, std::string_view name, const T& content) {
        known ? field(name, content) : field(name, nullptr);
    }

    void text_or_null(std::string_view name, const std::string& text) { field_if(!text.empty(), name, text); }

    // An array with an object for each item.
    template <typename Items, typename Write>
    void objects(std::string_view name, const Items& items, Write write_fields) {
        key(name).array(items, [&](const auto& item) { object([&] { write_fields(item); }); });
    }

    std::string text() const;

private:
    struct Output;

    void signed_value(std::int64_t number);
    void unsigned_value(std::uint64_t number);
    void open(char bracket);
    void close(char bracket);

    std::unique_ptr<Output> output_;
};

// The text of one object, ending in a newline.
template <typename Fields>
std::string json_object(Fields write_fields) {
    JsonWriter json;
    json.object([&] { write_fields(json); });
    return json.text() + "\n";
}

}  // namespace taskscope
