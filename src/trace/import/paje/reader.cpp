#include "trace/import/paje/reader.hpp"

#include "trace/import/common/words.hpp"
#include "trace/import/paje/dialect.hpp"
#include "trace/import/paje/variables.hpp"

namespace taskscope::import::paje {
namespace {

// "0.1 0.5 1.0", as "#1a80ff".
std::string colour_of(std::string_view text) {
    std::string spaced(text);
    if (std::count(spaced.begin(), spaced.end(), ',') == 2) std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::string_view rest = spaced;
    std::string colour = "#";
    for (int i = 0; i < 3; ++i) {
        const auto share = parse_real(take_word(rest));
        if (!share || !(*share >= 0 && *share <= 1)) return {};
        colour += fmt::format("{:02x}", std::lround(*share * 255));
    }
    return colour;
}

using Owner = std::pair<const Container*, const Type*>;

struct OwnerHash {
    std::size_t operator()(const Owner& owner) const {
        return MixedHash()(reinterpret_cast<std::uintptr_t>(owner.first) * 31 +
                           reinterpret_cast<std::uintptr_t>(owner.second));
    }
};

class Reader {
public:
    Reader(InputFile& file, Draft& draft, bool tasks_known)
        : draft_(draft), events_(file, draft), lines_(events_.lines()), tasks_known_(tasks_known) {
        root_ = &containers_.add({"0", "0", &types_.add({"0", "0"}), nullptr, &draft.process_with_rank(std::nullopt)});
    }

    void read() {
        read_within_limits(
            [&] {
                while (const Event* event = events_.next()) apply(*event);
                finish();
            },
            [&] { return lines_.place(); });
    }

private:
    struct PendingLink {
        bool starts;
        LinkHalf half;
    };

    Dialect& dialect() {
        if (dialect_) return *dialect_;
        dialect_ = recognise_dialect(draft_, events_, types_, tasks_known_);
        dialect_->path = lines_.path();
        return *dialect_;
    }

    void note(AnomalyKind kind, std::string_view what) {
        draft_.note(kind, what, [&] { return lines_.place(); });
    }

    void apply(const Event& event) {
        if (lines_.unterminated() && !is_whole(event)) return draft_.note_cut(lines_.path(), lines_.number());
        if (event.verb() == Verb::Unknown) return note(AnomalyKind::Unread, "events of unknown kinds");
        if (event.verb() == Verb::DefineEntityValue) return define_value(event);
        if (event.verb() < Verb::DefineEntityValue) return void(add_type(event[Part::Alias], event[Part::Name]));

        const auto time_ns = parse_scaled(event[Part::Time], dialect().time_unit);
        if (!time_ns) lines_.fail(why_no_time(event[Part::Time], dialect_->time_unit));
        if (*time_ns < previous_ns_ && dialect_->sorted)
            note(AnomalyKind::BackwardStep, "lines whose time is before the previous; sorted");
        previous_ns_ = *time_ns;
        end_ns_ = std::max(end_ns_, *time_ns);
        switch (event.verb()) {
            case Verb::CreateContainer: return create_container(event, *time_ns);
            case Verb::DestroyContainer: return destroy_container(event, *time_ns);
            case Verb::NewEvent: return count_event(event, *time_ns);
            case Verb::SetVariable:
            case Verb::AddVariable:
            case Verb::SubVariable: return change_variable(event, *time_ns);
            case Verb::StartLink:
            case Verb::EndLink: return add_link_half(event, *time_ns);
            default: return change_state(event, *time_ns);
        }
    }

    // A last line without its line end may have lost a part of its last word; that shows if the word is a reference.
    bool is_whole(const Event& event) const {
        if (event.verb() <= Verb::CreateContainer) return true;
        const Type* type = types_.find(event[Part::Type]);
        if (event.has(Part::Type) && type == nullptr) return false;
        if (event.has(Part::Time) && !parse_real(event[Part::Time])) return false;
        if (event.verb() == Verb::DestroyContainer) return containers_.find(event[Part::Name]) != nullptr;
        if (event.has(Part::Container) && containers_.find(event[Part::Container]) == nullptr) return false;
        const bool sets_variable = event.verb() >= Verb::SetVariable && event.verb() <= Verb::SubVariable;
        return !sets_variable || parse_real(event[Part::Value]);
    }

    Type& add_type(std::string_view alias, std::string_view name) {
        if (types_.size() == kMaxThreads) throw LimitExceeded{kMaxThreads, "types"};
        // Files that were joined from one for each process repeat their definitions.
        Type* known = types_.find(alias.empty() ? name : alias);
        if (known != nullptr && known->name == name) return *known;
        return types_.add({std::string(alias), std::string(name)});
    }

    Type& type_named(std::string_view reference) {
        if (Type* known = types_.find(reference)) return *known;
        note(AnomalyKind::Repaired, "types that are used without a definition");
        return add_type(reference, reference);
    }

    void define_value(const Event& event) {
        const NameId name = draft_.name(event[Part::Name]);
        type_named(event[Part::Type]).values[std::string(event[event.has(Part::Alias) ? Part::Alias : Part::Name])] =
            name;
        if (draft_.names[name].colour.empty()) draft_.names[name].colour = colour_of(event[Part::Colour]);
    }

    Container& add_container(Container container) {
        if (containers_.size() == kMaxThreads) throw LimitExceeded{kMaxThreads, "containers"};
        container.process = container.parent->process;
        return containers_.add(std::move(container));
    }

    Container& container_named(std::string_view reference, Ns time_ns) {
        Container* container = containers_.find(reference);
        if (container == nullptr && (reference.empty() || reference == "/")) container = root_;
        if (container == nullptr) {
            note(AnomalyKind::Repaired, "containers that are used without being created");
            container = &add_container({std::string(reference), std::string(reference), root_->type, root_});
            dialect_->adopt(*container);
        }
        container->process->see(time_ns);
        return *container;
    }

    void create_container(const Event& event, Ns time_ns) {
        Container container{std::string(event[Part::Alias]), std::string(event[Part::Name]),
                            &type_named(event[Part::Type]), &container_named(event[Part::Container], time_ns)};
        container.lifetime.begin_ns = time_ns;
        Container& added = add_container(std::move(container));
        dialect_->created(added, event);
        added.process->see(time_ns);
    }

    void destroy_container(const Event& event, Ns time_ns) {
        Container* container = containers_.find(event[Part::Name]);
        if (container == nullptr) return note(AnomalyKind::NeverBegun, "unknown containers that are destroyed");
        if (time_ns < container->lifetime.begin_ns)
            note(AnomalyKind::EndBeforeBegin, "containers that are destroyed before they are created");
        container->lifetime.end_ns = time_ns;
        container->process->see(time_ns);
    }

    void count_event(const Event& event, Ns time_ns) {
        const Container* container = containers_.find(event[Part::Container]);
        (container != nullptr ? container : root_)->process->see(time_ns);
        if (instants_++ == 0) first_instant_ = lines_.place();
        const std::string_view value = event[Part::Value];
        if (value == "stop_profiling") stopped_ = lines_.place();
        if (value == "start_profiling" && !stopped_.empty())
            draft_.note(AnomalyKind::Gap, "pauses of the recording", [&] { return std::exchange(stopped_, {}); });
    }

    void change_state(const Event& event, Ns time_ns) {
        Container& container = container_named(event[Part::Container], time_ns);
        Type& type = type_named(event[Part::Type]);
        StateStack*& stack = stack_of_[{&container, &type}];
        if (stack == nullptr) {
            stack = &stacks_.emplace_back(container, type);
            stack->lane = dialect_->lane_for(container, type);
        }
        std::optional<Meaning> meaning = Meaning{};
        if (event.verb() == Verb::SetState || event.verb() == Verb::PushState) {
            ++states_;
            const std::string_view alias = event[Part::Value];
            const NameId value = find_or_add(type.values, alias, [&] { return draft_.name(alias); });
            meaning = dialect_->meaning_of(*stack, value, event);
        }
        if (meaning) stack->add(event.verb(), time_ns, *meaning, lines_.number());
    }

    void change_variable(const Event& event, Ns time_ns) {
        const Container& container = container_named(event[Part::Container], time_ns);
        const Type& type = type_named(event[Part::Type]);
        const auto value = parse_real(event[Part::Value]);
        if (!value) lines_.fail(quoted(event[Part::Value]) + " is not a number");
        const auto [entry, added] = variable_of_.try_emplace({&container, &type}, variables_.size());
        if (added) {
            const std::string name = dialect_->counter_name(container, type);
            variables_.emplace_back(*container.process, name.empty() ? NameId() : draft_.name(name));
        }
        variables_[entry->second].change(event.verb(), time_ns, *value);
    }

    // Either half may come first, and a key may be used again.
    void add_link_half(const Event& event, Ns time_ns) {
        const Type& type = type_named(event[Part::Type]);
        const bool starts = event.verb() == Verb::StartLink;
        LinkHalf half{time_ns, &container_named(event[Part::Peer], time_ns)};
        half.line = lines_.number();
        dialect_->read_link_fields(type, event, half);
        link_key_.assign(type.alias).append(1, '\0').append(event[Part::Key]);
        const auto [first, last] = pending_links_.equal_range(link_key_);
        if (first == last || first->second.starts == starts) {
            pending_links_.emplace_hint(last, link_key_, PendingLink{starts, half});
            return;
        }
        const LinkHalf& start = starts ? half : first->second.half;
        const LinkHalf& end = starts ? first->second.half : half;
        if (end.time_ns < start.time_ns) note(AnomalyKind::EndBeforeBegin, "links that end before they start");
        dialect_->add_link(type, start, end);
        ++links_;
        pending_links_.erase(first);
    }

    void finish() {
        dialect();
        for (const auto& [key, link] : pending_links_) {
            draft_.note(link.starts ? AnomalyKind::NeverEnded : AnomalyKind::NeverBegun,
                        link.starts ? "links that never end; ignored" : "links that never start; ignored",
                        [&, line = link.half.line] { return lines_.place_of(line); });
        }
        containers_.for_each([&](Container& container) {
            // A container ends with its parent at the latest.
            const Ns parent_end_ns = container.parent != nullptr ? container.parent->lifetime.end_ns : kNoTime;
            if (container.lifetime.end_ns == kNoTime) container.lifetime.end_ns = parent_end_ns;
            if (container.lane != nullptr) container.lane->lifetime.end_ns = container.lifetime.end_ns;
        });
        for (StateStack& stack : stacks_) stack.play(draft_, lines_, end_ns_);
        std::uint64_t values = 0;
        for (Variable& variable : variables_) values += variable.play();
        dialect_->finish();
        draft_.note(
            AnomalyKind::Unread, "events without a duration", [&] { return first_instant_; }, instants_);
        draft_.count("containers", containers_.size());
        draft_.count("states", states_);
        draft_.count("links", links_);
        draft_.count("variable values", values);
        draft_.count("events", instants_);
    }

    Draft& draft_;
    EventReader events_;
    const LineReader& lines_;
    bool tasks_known_;
    std::unique_ptr<Dialect> dialect_;
    Registry<Type> types_;
    Registry<Container> containers_;
    Container* root_;
    std::deque<StateStack> stacks_;
    tsl::robin_map<Owner, StateStack*, OwnerHash> stack_of_;
    std::deque<Variable> variables_;
    tsl::robin_map<Owner, std::size_t, OwnerHash> variable_of_;
    std::multimap<std::string, PendingLink> pending_links_;
    std::string link_key_;
    std::string first_instant_;
    std::string stopped_;  // where the recording was paused
    Ns previous_ns_ = kNoTime;
    Ns end_ns_ = kNoTime;
    std::uint64_t states_ = 0;
    std::uint64_t links_ = 0;
    std::uint64_t instants_ = 0;
};

}  // namespace

bool recognises(std::string_view head) {
    for (std::string_view line; (line = take_first_statement(head)).starts_with('%');) {
        if (trimmed(line.substr(1)).starts_with("EventDef")) return true;
    }
    return false;
}

void read(InputFile& file, Draft& draft, bool tasks_known) { Reader(file, draft, tasks_known).read(); }

}  // namespace taskscope::import::paje
