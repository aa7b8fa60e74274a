#include "inproc/adapters/parsec/layout.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstring>

#include "inproc/adapters/common/safe_read.hpp"

namespace taskscope::adapters::parsec {
namespace {

constexpr std::size_t kUnsearched = 0;
constexpr std::size_t kNowhere = SIZE_MAX;

// How parsec_symbol_t starts.
struct Symbol {
    std::uint32_t flags;
    const char* name;
};

bool is_text_at(const char* address, const char* text) {
    char copy[256];
    const std::size_t bytes = std::min(std::strlen(text) + 1, sizeof copy - 1);
    return read_safely(address, copy, bytes) && std::memcmp(copy, text, bytes) == 0;
}

std::size_t find_class(const Task* task, const char* name) {
    constexpr std::size_t kWordsToSearch = 16;
    for (std::size_t i = 1; i < kWordsToSearch; ++i) {
        TaskClass head{};
        if (read_safely(reinterpret_cast<const void* const*>(task)[i], &head, sizeof head) &&
            is_text_at(head.name, name))
            return i;
    }
    return kUnsearched;
}

// The library's own class for startup tasks has no parameters and no flows. So its first pointer is `priority`, and the
// next two are `key_functions` and `make_key`. It has neither of the two functions after those: a printer and a writer.
std::size_t find_writer() {
    constexpr std::size_t kWordsToSearch = 1024;
    constexpr bool kIsSet[] = {true, false, false, false, false, true, true, false, false, false, false};
    constexpr std::size_t kWriter = 8;
    if (g_parsec.plain_writer == nullptr || g_parsec.startup_class == nullptr) return kNowhere;
    for (std::size_t i = sizeof(TaskClass) / sizeof(void*); i < kWordsToSearch; ++i) {
        const void* words[std::size(kIsSet)];
        if (!read_safely(g_parsec.startup_class + i, words, sizeof words)) break;
        if (words[0] == nullptr) continue;
        const bool fits = std::equal(words, std::end(words), kIsSet,
                                     [](const void* word, bool is_set) { return (word != nullptr) == is_set; });
        return fits ? i + kWriter : kNowhere;
    }
    return kNowhere;
}

// A list item starts with an object header of two words, or of five in a build for paranoid debugging.
std::size_t find_link(Task* task) {
    auto* const words = reinterpret_cast<Task**>(task);
    for (const std::size_t next : {2U, 5U}) {
        if (words[next] == task && words[next + 1] == task) return next;
        Task* back = nullptr;
        if (read_safely(reinterpret_cast<Task**>(words[next]) + next + 1, &back, sizeof(void*)) && back == task)
            return next;
    }
    return kUnsearched;
}

template <typename Search>
std::size_t remembered(std::atomic<std::size_t>& known, Search search) {
    std::size_t place = known.load(std::memory_order_relaxed);
    if (place == kUnsearched && (place = search()) != kUnsearched) known = place;
    return place;
}

}  // namespace

Belonging belonging_of(const Task* task, const char* class_name) {
    static std::atomic<std::size_t> known;
    const std::size_t place = remembered(known, [&] { return find_class(task, class_name); });
    if (place == kUnsearched) return {};
    return {reinterpret_cast<const TaskClass* const*>(task)[place],
            reinterpret_cast<const Taskpool* const*>(task)[place - 1]};
}

bool read_parameter_name(const TaskClass* task_class, std::size_t index, Name& name) {
    const Symbol* address = nullptr;
    Symbol symbol{};
    if (!read_safely(reinterpret_cast<const Symbol* const*>(task_class + 1) + index, &address, sizeof(void*)) ||
        !read_safely(address, &symbol, sizeof symbol))
        return false;
    for (std::size_t i = 0; i < sizeof name && read_safely(symbol.name + i, &name[i], 1); ++i) {
        if (name[i] == '\0') return i > 0;
        if (std::isalnum(static_cast<unsigned char>(name[i])) == 0 && name[i] != '_') return false;
    }
    return false;
}

InfoWriter writer_of(const TaskClass* task_class) {
    static std::atomic<std::size_t> known;
    const std::size_t place = remembered(known, find_writer);
    return place != kNowhere ? reinterpret_cast<const InfoWriter*>(task_class)[place] : nullptr;
}

Task* next_in_ring(Task* task) {
    static std::atomic<std::size_t> known;
    const std::size_t link = remembered(known, [&] { return find_link(task); });
    return link != kUnsearched ? reinterpret_cast<Task**>(task)[link] : nullptr;
}

}  // namespace taskscope::adapters::parsec
