#include "trace/import/paje/syntax.hpp"

#include <strings.h>

#include "trace/import/common/words.hpp"

namespace taskscope::import::paje {
namespace {

constexpr std::size_t kMaxFields = 1000;
constexpr std::size_t kMaxPreambleBytes = 4096;

struct VerbRule {
    const char* name;
    std::initializer_list<Part> needs;
};

using enum Part;

// In the order of Verb.
const VerbRule kVerbs[] = {{"PajeDefineContainerType", {Name}},
                           {"PajeDefineStateType", {Name}},
                           {"PajeDefineEventType", {Name}},
                           {"PajeDefineVariableType", {Name}},
                           {"PajeDefineLinkType", {Name}},
                           {"PajeDefineEntityValue", {Name, Type}},
                           {"PajeCreateContainer", {Time, Name, Type}},
                           {"PajeDestroyContainer", {Time, Name}},
                           {"PajeSetState", {Time, Type, Container, Value}},
                           {"PajePushState", {Time, Type, Container, Value}},
                           {"PajePopState", {Time, Type, Container}},
                           {"PajeResetState", {Time, Type, Container}},
                           {"PajeNewEvent", {Time}},
                           {"PajeSetVariable", {Time, Type, Container, Value}},
                           {"PajeAddVariable", {Time, Type, Container, Value}},
                           {"PajeSubVariable", {Time, Type, Container, Value}},
                           {"PajeStartLink", {Time, Type, Peer, Key}},
                           {"PajeEndLink", {Time, Type, Peer, Key}}};

// Today's name of each part comes first, and in the order of Part; then the older ones.
constexpr std::pair<const char*, Part> kPartNames[] = {{"Time", Time},
                                                       {"Name", Name},
                                                       {"Alias", Alias},
                                                       {"Type", Type},
                                                       {"Container", Container},
                                                       {"Value", Value},
                                                       {"Key", Key},
                                                       {"StartContainer", Peer},
                                                       {"Color", Colour},
                                                       {"EndContainer", Peer},
                                                       {"SourceContainer", Peer},
                                                       {"DestContainer", Peer},
                                                       {"ContainerType", Type},
                                                       {"EntityType", Type},
                                                       {"NewName", Name},
                                                       {"NewType", Name},
                                                       {"NewContainer", Name}};

const char* skip_blanks(const char* at, const char* end) {
    while (at != end && is_blank(*at)) ++at;
    return at;
}

const char* skip_word(const char* at, const char* end) {
    while (at != end && !is_blank(*at)) ++at;
    return at;
}

bool same_word(const std::string& a, const char* b) { return strcasecmp(a.c_str(), b) == 0; }

Verb verb_named(const std::string& name) {
    const auto* found = std::find_if(std::begin(kVerbs), std::end(kVerbs),
                                     [&](const auto& rule) { return same_word(name, rule.name); });
    return static_cast<Verb>(found - std::begin(kVerbs));
}

}  // namespace

std::optional<std::string_view> Event::extra(std::string_view name) const {
    if (!definition_->has_extras) return std::nullopt;
    const std::vector<std::string>& names = definition_->field_names;
    const auto position = static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
    return position < std::min(names.size(), words_.size()) ? std::optional(words_[position]) : std::nullopt;
}

const Event* EventReader::next() {
    while (const auto line = lines_.next()) {
        if (line->empty()) continue;
        if (line->front() == '#') {
            if (event_.definition_ == nullptr && preamble_.size() < kMaxPreambleBytes)
                preamble_.append(line->substr(0, kMaxPreambleBytes)).push_back('\n');
        } else if (line->front() == '%') {
            define(line->substr(1));
        } else if (split(*line)) {
            return &event_;
        }
    }
    if (file_.cut_short() || !open_number_.empty()) draft_.note_cut(file_.path(), lines_.number());
    return nullptr;
}

Verb EventReader::verb_numbered(std::string_view number) const {
    const auto found = definition_by_number_.find(number);
    return found != definition_by_number_.end() ? found->second->verb : Verb::Unknown;
}

void EventReader::define(std::string_view line) {
    const std::string first(take_word(line));
    if (same_word(first, "EventDef")) {
        end_definition();
        std::string name(take_word(line));
        std::string number(take_word(line));
        if (!name.empty() && is_digit(name.front())) std::swap(name, number);
        if (number.empty()) return void(reject("%EventDef needs a name and a number"));
        if (definitions_.size() == kMaxThreads) throw LimitExceeded{kMaxThreads, "definitions of events"};
        definitions_.push_back({verb_named(name)});
        open_number_ = number;
    } else if (same_word(first, "EndEventDef")) {
        end_definition();
    } else if (!open_number_.empty() && !first.empty() && first.front() != '#') {
        if (definitions_.back().field_names.size() == kMaxFields) throw LimitExceeded{kMaxFields, "fields in an event"};
        definitions_.back().field_names.push_back(first);
    }
}

void EventReader::end_definition() {
    if (open_number_.empty()) return;
    EventDefinition& definition = definitions_.back();
    definition.position_of.fill(EventDefinition::kAbsent);
    const auto position_of = [&](Part part) -> std::size_t& {
        return definition.position_of[static_cast<std::size_t>(part)];
    };
    for (std::size_t i = 0; i < definition.field_names.size(); ++i) {
        const auto* known = std::find_if(std::begin(kPartNames), std::end(kPartNames), [&](const auto& entry) {
            return same_word(definition.field_names[i], entry.first);
        });
        if (known == std::end(kPartNames)) {
            definition.has_extras = true;
        } else {
            position_of(known->second) = std::min(position_of(known->second), i);
        }
    }
    if (position_of(Name) == EventDefinition::kAbsent)
        position_of(Name) = position_of(definition.verb == Verb::DestroyContainer ? Part::Container : Alias);
    definition_by_number_[std::exchange(open_number_, {})] = &definition;
    if (definition.verb == Verb::Unknown) return;
    // A definition that lacks a field is an error only if a line uses it.
    for (const Part part : kVerbs[static_cast<std::size_t>(definition.verb)].needs)
        definition.needed_fields = std::max(definition.needed_fields, std::min(position_of(part), kMaxFields + 1) + 1);
}

bool EventReader::split(std::string_view line) {
    end_definition();
    const char* const end = line.data() + line.size();
    const char* at = skip_word(line.data(), end);
    const std::string_view number(line.data(), at);
    const auto found = definition_by_number_.find(number);
    if (found == definition_by_number_.end()) return reject("no %EventDef defines the event " + quoted(number));
    const EventDefinition& definition = *found->second;
    event_.definition_ = &definition;
    std::vector<std::string_view>& words = event_.words_;
    words.clear();
    bool quote_open = false;
    while ((at = skip_blanks(at, end)) != end && words.size() < definition.field_names.size()) {
        const bool in_quotes = *at == '"';
        const char* const begin = in_quotes ? at + 1 : at;
        at = in_quotes ? std::find(begin, end, '"') : skip_word(begin, end);
        // There is no escape for a quote, so one that no blank follows is part of the text.
        while (in_quotes && end - at > 1 && !is_blank(at[1]) && at[1] != '#') at = std::find(at + 1, end, '"');
        words.emplace_back(begin, at);
        quote_open = in_quotes && at == end;
        if (in_quotes && !quote_open) ++at;
    }
    const bool short_line = quote_open || words.size() < definition.field_names.size();
    if (words.size() < definition.needed_fields || (short_line && lines_.unterminated())) {
        const VerbRule& rule = kVerbs[std::min(static_cast<std::size_t>(definition.verb), std::size(kVerbs) - 1)];
        const auto* lacking =
            std::find_if(rule.needs.begin(), rule.needs.end(), [&](Part p) { return !event_.has(p); });
        return reject(lacking == rule.needs.end()
                          ? ""
                          : fmt::format("this {} has no {}", rule.name, kPartNames[static_cast<int>(*lacking)].first));
    }
    const auto place = [&] { return lines_.place(); };
    if (short_line) draft_.note(AnomalyKind::Repaired, "lines that lack a closing quote or their last fields", place);
    if (at != end && *at != '#')
        draft_.note(AnomalyKind::Repaired, "lines with more fields than their definition; the rest is dropped", place);
    return true;
}

bool EventReader::reject(std::string_view cause) {
    if (!lines_.unterminated()) lines_.fail(cause);
    draft_.note_cut(file_.path(), lines_.number());
    return false;
}

}  // namespace taskscope::import::paje
