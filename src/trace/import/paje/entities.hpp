// The things that a Paje file defines, and then refers to by alias or by name.
#pragma once

#include "trace/import/paje/syntax.hpp"

namespace taskscope::import::paje {

struct Type {
    std::string alias;
    std::string name;
    TextMap<NameId> values;
};

struct Container {
    std::string alias;
    std::string name;
    const Type* type = nullptr;
    Container* parent = nullptr;
    ProcessDraft* process = nullptr;
    Lane* lane = nullptr;         // the first that shows its states
    Lane* worker_lane = nullptr;  // of the worker that it is, or drives
    Interval lifetime{kNoTime, kNoTime};
};

// An alias takes precedence over a name, and a later definition over an earlier one.
template <typename Entity>
class Registry {
public:
    Entity& add(Entity entity) {
        if (entity.alias.empty()) entity.alias = entity.name;
        Entity& added = all_.emplace_back(std::move(entity));
        by_alias_[added.alias] = &added;
        by_name_[added.name] = &added;
        return added;
    }

    Entity* find(std::string_view reference) const {
        if (const auto found = by_alias_.find(reference); found != by_alias_.end()) return found->second;
        const auto found = by_name_.find(reference);
        return found != by_name_.end() ? found->second : nullptr;
    }

    // In order of definition.
    template <typename Visit>
    void for_each(Visit visit) {
        for (Entity& entity : all_) visit(entity);
    }

    std::size_t size() const { return all_.size(); }

private:
    std::deque<Entity> all_;
    TextMap<Entity*> by_alias_;
    TextMap<Entity*> by_name_;
};

}  // namespace taskscope::import::paje
