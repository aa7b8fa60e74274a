#include "inproc/adapters/parsec/keywords.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/common/safe_read.hpp"
#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/parsec/objects.hpp"

namespace taskscope::adapters::parsec {
namespace {

std::atomic<const Keyword*> g_latest_keyword;
SpinLock g_keywords_lock;
// A taskpool has an array with a start key and an end key for each class. This is by the address of the second.
AddressMap<const Keyword*, 3> g_keyword_at;

const Keyword* keep(const char* name, const char* convertor, std::size_t bytes) {
    const SpinLock::Guard guard(g_keywords_lock);
    for (const Keyword* known = g_latest_keyword; known != nullptr; known = known->earlier) {
        if (known->bytes == bytes && std::strcmp(known->name, name) == 0 &&
            std::strcmp(known->convertor, convertor) == 0)
            return known;
    }
    const std::size_t name_bytes = std::strlen(name) + 1;
    const std::size_t convertor_bytes = std::strlen(convertor) + 1;
    void* memory = std::malloc(sizeof(Keyword) + name_bytes + convertor_bytes);
    if (memory == nullptr) return nullptr;
    char* texts = static_cast<char*>(memory) + sizeof(Keyword);
    std::memcpy(texts, name, name_bytes);
    std::memcpy(texts + name_bytes, convertor, convertor_bytes);
    return g_latest_keyword = new (memory) Keyword{g_latest_keyword, texts, texts + name_bytes, bytes};
}

void on_keyword(Call& /*call*/, const char* name, const char* /*colour*/, std::size_t bytes, const char* convertor,
                const int* /*start_key*/, const int* end_key) {
    if (name != nullptr) g_keyword_at[end_key] = keep(name, convertor != nullptr ? convertor : "", bytes);
}

const int* end_key_in(const Belonging& of, std::size_t word) {
    const int* keys = reinterpret_cast<const int* const*>(of.taskpool)[word];
    return keys != nullptr ? keys + 2 * std::size_t{of.task_class->id} + 1 : nullptr;
}

// The array is the one pointer of the taskpool that leads to a key which we saw being added.
const int* end_key_of(const Description& task) {
    constexpr std::size_t kWordsToSearch = 24;
    constexpr std::uint32_t kSearchesPerTaskpool = 16;
    static std::atomic<std::size_t> known;
    if (const std::size_t word = known.load(std::memory_order_relaxed)) return end_key_in(task.belonging(), word);
    const std::atomic_ref searches(task.taskpool().keyword_searches);
    int key = 0;
    if (searches >= kSearchesPerTaskpool || (++searches, !read_safely(task.belonging().taskpool, &key, sizeof key)))
        return nullptr;
    for (std::size_t word = 1; word < kWordsToSearch; ++word) {
        const int* candidate = end_key_in(task.belonging(), word);
        if (!read_safely(candidate, &key, sizeof key) || g_keyword_at[candidate] == nullptr) continue;
        known = word;
        return candidate;
    }
    return nullptr;
}

// For a DSL that moves its keys. A writer may ignore the size that it is given, so there must be no doubt.
const Keyword* only_keyword_named(const char* name) {
    const Keyword* found = nullptr;
    for (const Keyword* known = g_latest_keyword; known != nullptr; known = known->earlier) {
        if (std::strcmp(known->name, name) == 0 && std::exchange(found, known) != nullptr) return nullptr;
    }
    return found;
}

struct CType {
    std::string_view name;
    std::uint32_t type;
    std::uint32_t bytes;
};

constexpr CType kTypes[] = {{"char", TASKSCOPE_FIELD_TEXT, 1},       {"float", TASKSCOPE_FIELD_REAL, 4},
                            {"double", TASKSCOPE_FIELD_REAL, 8},     {"int", TASKSCOPE_FIELD_SIGNED, 4},
                            {"long", TASKSCOPE_FIELD_SIGNED, 8},     {"size_t", TASKSCOPE_FIELD_UNSIGNED, 8},
                            {"int8_t", TASKSCOPE_FIELD_SIGNED, 1},   {"uint8_t", TASKSCOPE_FIELD_UNSIGNED, 1},
                            {"int16_t", TASKSCOPE_FIELD_SIGNED, 2},  {"uint16_t", TASKSCOPE_FIELD_UNSIGNED, 2},
                            {"int32_t", TASKSCOPE_FIELD_SIGNED, 4},  {"uint32_t", TASKSCOPE_FIELD_UNSIGNED, 4},
                            {"int64_t", TASKSCOPE_FIELD_SIGNED, 8},  {"uint64_t", TASKSCOPE_FIELD_UNSIGNED, 8},
                            {"int128_t", TASKSCOPE_FIELD_SIGNED, 16}};

// Without the blanks around it.
std::string_view take_until(std::string_view& text, char separator) {
    std::string_view head(text.data(), std::min(text.find(separator), text.size()));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    while (head.starts_with(' ')) head.remove_prefix(1);
    while (head.ends_with(' ')) head.remove_suffix(1);
    return head;
}

}  // namespace

WRAP(parsec_profiling_add_dictionary_keyword, on_keyword)

const Keyword* keyword_of(const Description& task) {
    constexpr int kNotProfiled = -1;
    const int* key = end_key_of(task);
    const Keyword* keyword = key != nullptr && *key != kNotProfiled ? g_keyword_at[key] : nullptr;
    return keyword != nullptr ? keyword : only_keyword_named(task.name());
}

// PTG lays its values out as a struct, and DTD without padding.
KeywordFields::KeywordFields(const Keyword& keyword, bool is_ptg) {
    if (place(keyword.convertor, true, is_ptg) > keyword.bytes) place(keyword.convertor, false, is_ptg);
    for (; count_ > 0 && fields_[count_ - 1].offset + fields_[count_ - 1].bytes > keyword.bytes; --count_)
        whole_ = false;
    if (whole_) return;
    char text[400];
    static_cast<void>(std::snprintf(text, sizeof text,
                                    "not all the information of PaRSEC's task class %.80s is shown: its fields must be "
                                    "single numbers or texts, within its %zu bytes, and it has \"%.160s\"",
                                    keyword.name, keyword.bytes, keyword.convertor));
    taskscope_warn(text);
}

std::size_t KeywordFields::place(std::string_view convertor, bool aligned, bool is_ptg) {
    constexpr std::string_view kBookkeeping =
        "dc_key{uint64_t};priority{int32_t};dc_dataid{uint32_t};tcid{uint32_t};trc{int32_t}";
    constexpr std::size_t kBookkeepingBytes = 24;
    const std::size_t first_shown = convertor.starts_with(kBookkeeping) ? kBookkeepingBytes : 0;
    count_ = 0;
    whole_ = true;
    std::size_t offset = 0;
    while (!convertor.empty()) {
        std::string_view field = take_until(convertor, ';');
        if (field.empty()) continue;
        const std::string_view name = take_until(field, '{');
        std::string_view length = take_until(field, '}');
        const std::string_view type_name = take_until(length, '[');
        const CType* type = std::find_if(kTypes, std::end(kTypes), [&](const CType& t) { return t.name == type_name; });
        std::uint16_t elements = 1;
        if (type == std::end(kTypes) || name.empty() ||
            (!length.empty() && std::from_chars(length.begin(), length.end(), elements).ec != std::errc())) {
            whole_ = false;
            break;
        }
        if (aligned) offset = (offset + type->bytes - 1) / type->bytes * type->bytes;
        const std::uint32_t bytes = elements * type->bytes;
        const auto at = static_cast<std::uint32_t>(std::exchange(offset, offset + bytes));
        // DTD leaves the key of the task's data unset if it writes none.
        if (bytes == 0 || (at < first_shown && !(is_ptg && name == "dc_dataid"))) continue;
        if (count_ == TASKSCOPE_MAX_FIELDS || (type->type != TASKSCOPE_FIELD_TEXT && (elements > 1 || bytes > 8))) {
            whole_ = false;
            continue;
        }
        static_cast<void>(
            std::snprintf(names_[count_], sizeof(Name), "%.*s", static_cast<int>(name.size()), name.data()));
        fields_[count_] = {names_[count_], type->type, at, bytes};
        ++count_;
    }
    return offset;
}

}  // namespace taskscope::adapters::parsec
