#include "trace/import/chrome/events.hpp"

#include "trace/import/common/json_parser.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

// The part of the file that is in memory. A NUL follows it, so that reading needs only one test for each byte.
class Window {
public:
    explicit Window(InputFile& file) : file_(file) {}

    const char* start() { return resume(buffer_.data()); }

    // Where reading goes on from a NUL. After the file's end there are only NULs, which is how the parser expects it.
    [[gnu::noinline]] const char* resume(const char* nul) {
        if (ended_) return buffer_.data();
        if (nul != buffer_.data() + size_) return nul;
        lines_before_ += static_cast<std::size_t>(std::count(buffer_.data(), buffer_.data() + size_, '\n'));
        offset_ += size_;
        size_ = file_.read(std::span(buffer_).first(buffer_.size() - 1));
        limit.add(size_);
        ended_ = size_ == 0;
        buffer_[size_] = '\0';
        if (ended_) buffer_[1] = '\0';
        return buffer_.data();
    }

    std::size_t offset_of(const char* at) const {
        return offset_ + (ended_ ? 0 : static_cast<std::size_t>(at - buffer_.data()));
    }

    std::size_t line_at(std::size_t offset) const {
        const char* end = buffer_.data() + std::min(size_, offset - std::min(offset, offset_));
        return 1 + lines_before_ + static_cast<std::size_t>(std::count(buffer_.data(), end, '\n'));
    }

    bool ended() const { return ended_; }

    StepLimit limit;

private:
    InputFile& file_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
    std::size_t size_ = 0;
    std::size_t offset_ = 0;
    std::size_t lines_before_ = 0;
    bool ended_ = false;
};

// RapidJSON's stream concept. It is small, so that the parser can keep it in registers.
struct Stream {
    using Ch = char;

    char Peek() const { return *at; }
    char Take() {
        const char c = *at++;
        if (*at == '\0') [[unlikely]]
            at = window->resume(at);
        return c;
    }
    std::size_t Tell() const { return window->offset_of(at); }
    // Only parsing in place would call these.
    static char* PutBegin() { return nullptr; }
    static void Put(char /*c*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

    Window* window;
    const char* at;
};

}  // namespace
}  // namespace taskscope::import::chrome

template <>
struct rapidjson::StreamTraits<taskscope::import::chrome::Stream> {
    enum { copyOptimization = 1 };
};

// It is called around every token, and there is rarely anything to skip.
template <>
[[gnu::always_inline]] inline void rapidjson::SkipWhitespace(taskscope::import::chrome::Stream& is) {
    for (char c = is.Peek(); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = is.Peek()) is.Take();
}

namespace taskscope::import::chrome {
namespace {

// What the value after a key of an event is for: a Member, or one of these.
constexpr auto kArguments = static_cast<Member>(100);
constexpr auto kScopedId = static_cast<Member>(101);
constexpr auto kUnused = static_cast<Member>(102);

Member member_named(std::string_view key) {
    constexpr std::pair<std::string_view, Member> kMembers[] = {
        {"ph", Member::Phase},       {"ts", Member::Time},         {"name", Member::Name},
        {"pid", Member::Pid},        {"tid", Member::Tid},         {"cat", Member::Category},
        {"dur", Member::Duration},   {"args", kArguments},         {"id", Member::Id},
        {"id2", kScopedId},          {"bind_id", Member::BindId},  {"bp", Member::BindingPoint},
        {"flow_in", Member::FlowIn}, {"flow_out", Member::FlowOut}};
#pragma GCC unroll 16
    for (const auto& [name, member] : kMembers) {
        if (key == name) return member;
    }
    return kUnused;
}

// Keeps the texts of one event, and never moves them.
class TextStore {
public:
    std::string_view keep(std::string_view text) {
        if (text.size() > kBytes - used_) return overflow_.emplace_back(text);
        char* copy = bytes_.data() + used_;
        used_ += text.copy(copy, text.size());
        return {copy, text.size()};
    }

    void clear() {
        used_ = 0;
        if (!overflow_.empty()) overflow_.clear();
    }

private:
    static constexpr std::size_t kBytes = std::size_t{64} << 10;

    std::vector<char> bytes_ = std::vector<char>(kBytes);
    std::size_t used_ = 0;
    std::deque<std::string> overflow_;
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
public:
    Handler(Draft& draft, const EventSink& visit, StepLimit& limit) : draft_(draft), visit_(visit), limit_(limit) {}

    bool StartObject() {
        if (!descend()) return false;
        if (level() != kEvent) return true;
        in_event_ = true;
        limit_.step();
        event_.members = {};
        event_.arguments.clear();
        texts_.clear();
        ++event_.number;
        return true;
    }

    bool EndObject(rapidjson::SizeType /*members*/) {
        if (level() == kEvent) {
            in_event_ = false;
            visit_(event_);
        }
        --depth_;
        return true;
    }

    bool StartArray() {
        if (!descend()) return false;
        if (list_depth_ == 0 && (depth_ == 1 || (depth_ == 2 && top_key_ == "traceEvents"))) {
            list_depth_ = depth_;
            found_list_ = true;
        }
        if (level() == kInsideArgument) inner_key_ = {};
        return true;
    }

    bool EndArray(rapidjson::SizeType /*items*/) {
        if (depth_-- == list_depth_) list_depth_ = 0;
        return true;
    }

    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        const std::string_view key(text, length);
        if (!in_event_) {
            if (depth_ <= 2) (depth_ == 1 ? top_key_ : second_key_) = key;
        } else if (level() == kEvent) {
            member_ = member_named(key);
        } else if (member_ != kUnused && level() <= kInsideArgument && event_.arguments.size() < kMaxArguments) {
            (level() == kArgument ? key_ : inner_key_) = texts_.keep(key);
        }
        return true;
    }

    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) { return value({text, length}, true); }
    bool RawNumber(const char* text, rapidjson::SizeType length, bool /*copy*/) { return value({text, length}, false); }
    bool Bool(bool truth) { return value(truth ? "true" : "false", false); }

    const JobPlace& job() const { return job_; }
    bool found_list() const { return found_list_; }
    // The format lets a bare array go without its closing bracket.
    bool may_end_here() const { return depth_ == 1 && list_depth_ == 1; }
    std::uint64_t event_number() const { return event_.number; }

private:
    static constexpr std::size_t kEvent = 1;
    static constexpr std::size_t kArgument = 2;
    static constexpr std::size_t kInsideArgument = 3;
    static constexpr std::size_t kMaxArguments = 100'000;

    // How deep inside the list of events.
    std::size_t level() const { return list_depth_ == 0 ? 0 : depth_ - list_depth_; }

    bool descend() {
        ++depth_;
        if (level() == kArgument) key_ = {};
        return depth_ <= kMaxSyntaxDepth;
    }

    void set(Member member, std::string_view text) {
        event_.members[static_cast<std::size_t>(member)] = texts_.keep(text);
    }

    bool value(std::string_view text, bool is_string) {
        if (!in_event_) {
            limit_.step();
            if (!found_list_ && top_key_ == "otherData") draft_.recognise_own_export(text);
            if (depth_ != 2 || top_key_ != "distributedInfo") return true;
            if (second_key_ == "rank") job_.rank = parse_number<int>(text);
            if (second_key_ == "world_size") job_.ranks = parse_number<std::uint32_t>(text).value_or(0);
        } else if (level() == kEvent) {
            if (member_ < Member::kCount) set(member_, text);
        } else if (member_ == kScopedId) {
            set(key_ == "local" ? Member::LocalId : Member::Id, text);
        } else if (member_ == kArguments && level() <= kInsideArgument && event_.arguments.size() < kMaxArguments) {
            const bool nested = level() == kInsideArgument && !inner_key_.empty();
            event_.arguments.push_back({nested ? key_ : "", nested ? inner_key_ : key_, texts_.keep(text), is_string});
        }
        return true;
    }

    Draft& draft_;
    const EventSink& visit_;
    StepLimit& limit_;
    Event event_;
    TextStore texts_;
    std::size_t depth_ = 0;
    std::size_t list_depth_ = 0;  // 0 outside the list of events
    bool found_list_ = false;
    bool in_event_ = false;
    Member member_ = kUnused;
    std::string top_key_;
    std::string second_key_;
    JobPlace job_;
    std::string_view key_;
    std::string_view inner_key_;
};

// Blanks, and the NULs that a crash may leave, are not content.
bool only_padding_remains(Stream& stream) {
    while (!stream.window->ended() && is_blank(stream.Peek())) {
        stream.window->limit.step();
        stream.Take();
    }
    return stream.window->ended();
}

}  // namespace

JobPlace read_events(InputFile& file, Draft& draft, const EventSink& visit) {
    constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseTrailingCommasFlag |
                                rapidjson::kParseNanAndInfFlag | rapidjson::kParseStopWhenDoneFlag;
    Window window(file);
    Stream stream{&window, window.start()};
    Handler handler(draft, visit, window.limit);
    rapidjson::ParseResult result;
    read_within_limits([&] { result = JsonParser().Parse<kFlags>(stream, handler); },
                       [&] { return fmt::format("{}, event {}", file.path(), handler.event_number()); });
    const std::size_t offset = stream.Tell();
    const std::size_t line = window.line_at(offset);
    const char next = stream.Peek();
    const bool at_end = result.Code() != rapidjson::kParseErrorTermination && only_padding_remains(stream);
    if (!at_end) {
        throw InputError("{}:{} (byte {}): {}", file.path(), line, offset,
                         result.IsError() ? cause_of(result.Code(), next) : "text follows the end of the JSON");
    }
    if (!handler.found_list()) throw InputError("{} is not a trace: it is JSON, but has no traceEvents", file.path());
    if (file.cut_short() || (result.IsError() && !handler.may_end_here())) {
        draft.note_cut(file.path(), line);
    } else if (result.IsError()) {
        draft.note(AnomalyKind::Repaired, "lists of events without their closing bracket",
                   [&] { return fmt::format("{}:{}", file.path(), line); });
    }
    return handler.job();
}

}  // namespace taskscope::import::chrome
