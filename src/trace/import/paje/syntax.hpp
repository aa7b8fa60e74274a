// The two layers of a Paje file: definitions of events, in lines that start with '%', and one event in each other line.
#pragma once

#include <array>

#include "trace/import/common/draft.hpp"
#include "trace/import/common/line_reader.hpp"

namespace taskscope::import::paje {

enum class Verb : std::uint8_t {
    DefineContainerType,
    DefineStateType,
    DefineEventType,
    DefineVariableType,
    DefineLinkType,
    DefineEntityValue,
    CreateContainer,
    DestroyContainer,
    SetState,
    PushState,
    PopState,
    ResetState,
    NewEvent,
    SetVariable,
    AddVariable,
    SubVariable,
    StartLink,
    EndLink,
    Unknown
};

// The fields that the format itself defines. Peer is the container at which a link starts or ends.
enum class Part : std::uint8_t { Time, Name, Alias, Type, Container, Value, Key, Peer, Colour, kCount };

struct EventDefinition {
    static constexpr std::size_t kAbsent = SIZE_MAX;

    Verb verb = Verb::Unknown;
    std::vector<std::string> field_names;
    std::array<std::size_t, static_cast<std::size_t>(Part::kCount)> position_of{};
    std::size_t needed_fields = 0;  // a line with fewer lacks one that the verb cannot do without
    bool has_extras = false;
};

// Its texts are valid until the next event is read.
class Event {
public:
    Verb verb() const { return definition_->verb; }
    bool has(Part part) const { return position_of(part) < words_.size(); }
    // Empty if absent.
    std::string_view operator[](Part part) const { return has(part) ? words_[position_of(part)] : ""; }
    // A field of the producer's own.
    std::optional<std::string_view> extra(std::string_view name) const;

private:
    friend class EventReader;

    std::size_t position_of(Part part) const { return definition_->position_of[static_cast<std::size_t>(part)]; }

    const EventDefinition* definition_ = nullptr;
    std::vector<std::string_view> words_;
};

class EventReader {
public:
    EventReader(InputFile& file, Draft& draft) : file_(file), lines_(file), draft_(draft) {}

    // Null at the end of the file. Throws InputError.
    const Event* next();

    const LineReader& lines() const { return lines_; }
    // The comments before the first event, up to a few kB.
    const std::string& preamble() const { return preamble_; }
    Verb verb_numbered(std::string_view number) const;

private:
    void define(std::string_view line);
    void end_definition();
    bool split(std::string_view line);
    // Damage in a line that the file's end has cut is no error. Returns false.
    bool reject(std::string_view cause);

    InputFile& file_;
    LineReader lines_;
    Draft& draft_;
    std::deque<EventDefinition> definitions_;
    TextMap<const EventDefinition*> definition_by_number_;
    std::string open_number_;  // of the definition being read, if any
    std::string preamble_;
    Event event_;
};

}  // namespace taskscope::import::paje
