#include "inproc/adapters/quark/hazards.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

namespace taskscope::adapters::quark {
namespace {

struct Member {
    taskscope_task task;
    std::uint32_t barriers;  // before it
    unsigned regions;
};

// For each region, the tasks that do not depend on each other there.
struct Group {
    Member* members;
    std::uint32_t count;
    std::uint32_t room;

    std::span<Member> all() const { return {members, count}; }

    template <typename Leaves>
    void remove_if(Leaves leaves) {
        count = static_cast<std::uint32_t>(std::remove_if(members, members + count, leaves) - members);
    }

    void leave(unsigned regions) {
        for (Member& member : all()) member.regions &= ~regions;
        remove_if([](const Member& member) { return member.regions == 0; });
    }

    bool add(const Member& member) {
        // Data that is only read would keep every reader. A barrier orders those before it just as well.
        constexpr std::uint32_t kAlwaysKept = 4096;
        if (count == room && count >= kAlwaysKept)
            remove_if([&](const Member& old) { return old.barriers != member.barriers; });
        if (count == room) {
            void* larger = std::realloc(members, sizeof(Member) * (2 * room + 2));
            if (larger == nullptr) return false;
            members = static_cast<Member*>(larger);
            room = 2 * room + 2;
        }
        members[count++] = member;
        return true;
    }

    void precede(taskscope_task task, unsigned regions) const {
        for (const Member& member : all()) {
            if ((member.regions & regions) != 0) taskscope_task_depends(task, member.task);
        }
    }
};

// A task that names an address twice has the regions of both, in the stronger mode.
std::span<Use> merge_repeats(std::span<Use> uses) {
    std::sort(uses.begin(), uses.end(), [](const Use& a, const Use& b) { return a.address < b.address; });
    std::size_t kept = 0;
    for (const Use& use : uses) {
        if (kept == 0 || uses[kept - 1].address != use.address) {
            uses[kept++] = use;
            continue;
        }
        Use& merged = uses[kept - 1];
        merged.regions |= use.regions;
        merged.reads |= use.reads;
        merged.bytes = std::max(merged.bytes, use.bytes);
        if (merged.mode != use.mode) merged.mode = Mode::Write;
    }
    return uses.first(kept);
}

// These imply no edge. Accumulators exclude each other, which no edge could say.
taskscope_access access_of(const Use& use) {
    if (use.mode == Mode::Accumulate) return TASKSCOPE_ACCESS_COMMUTE;
    if (use.mode == Mode::Read) return TASKSCOPE_ACCESS_UNORDERED_READ;
    return use.reads ? TASKSCOPE_ACCESS_UNORDERED_UPDATE : TASKSCOPE_ACCESS_UNORDERED_OVERWRITE;
}

}  // namespace

struct Hazards::Datum {
    const void* address;
    bool used;
    std::uint8_t latest_regions;
    int bytes;
    Mode modes[8];  // of `current`, by region
    Group current;
    Group previous;

    // Those of the use's regions where it joins the current group.
    unsigned shared_with(const Use& use) const {
        if (use.mode == Mode::Write || (use.mode != Mode::Read && use.regions != latest_regions)) return 0;
        unsigned regions = 0;
        for (unsigned region = 0; region < std::size(modes); ++region)
            regions |= modes[region] == use.mode ? 1U << region : 0;
        return regions & use.regions;
    }
};

Hazards* Hazards::make() { return static_cast<Hazards*>(std::calloc(1, sizeof(Hazards))); }

Hazards::Datum* Hazards::datum_at(const void* address) {
    const auto slot_of = [&](const void* wanted) {
        for (std::size_t slot = reinterpret_cast<std::uintptr_t>(wanted) * 0x9E3779B97F4A7C15 >> 32;; ++slot) {
            Datum& datum = table_[slot & (slots_ - 1)];
            if (!datum.used || datum.address == wanted) return &datum;
        }
    };
    if (2 * used_ >= slots_) {
        const std::size_t slots = std::max<std::size_t>(2 * slots_, 256);
        auto* larger = static_cast<Datum*>(std::calloc(slots, sizeof(Datum)));
        if (larger == nullptr) return nullptr;
        const std::span old(std::exchange(table_, larger), std::exchange(slots_, slots));
        for (const Datum& datum : old) {
            if (datum.used) *slot_of(datum.address) = datum;
        }
        std::free(old.data());
    }
    Datum* datum = slot_of(address);
    if (!std::exchange(datum->used, true)) ++used_;
    datum->address = address;
    return datum;
}

bool Hazards::add_use(taskscope_task task, const Use& use) {
    Datum* datum = datum_at(use.address);
    if (datum == nullptr) return false;
    const auto data = reinterpret_cast<std::uintptr_t>(use.address);
    if (use.bytes > 0 && std::exchange(datum->bytes, use.bytes) != use.bytes)
        taskscope_data_size(data, static_cast<std::uint64_t>(use.bytes));
    taskscope_task_access(data, access_of(use));

    const unsigned shared = datum->shared_with(use);
    const unsigned opened = use.regions & ~shared;
    if (shared != 0) datum->previous.precede(task, shared);
    bool whole = true;
    if (opened != 0) {
        datum->current.precede(task, opened);
        datum->previous.leave(opened);
        for (const Member& member : datum->current.all()) {
            if (use.mode != Mode::Write && (member.regions & opened) != 0)
                whole &= datum->previous.add({member.task, member.barriers, member.regions & opened});
        }
        datum->current.leave(opened);
        for (unsigned region = 0; region < std::size(datum->modes); ++region) {
            if ((opened >> region & 1) != 0) datum->modes[region] = use.mode;
        }
    }
    datum->latest_regions = use.regions;
    return datum->current.add({task, barriers_, use.regions}) && whole;
}

void Hazards::declare(taskscope_task task, std::span<Use> uses) {
    const int saved_errno = errno;
    const SpinLock::Guard guard(lock_);
    static std::atomic<bool> said;
    for (const Use& use : merge_repeats(uses)) {
        if (!add_use(task, use) && !said.exchange(true))
            taskscope_warn("memory ran out, so some dependencies between QUARK's tasks are missing");
    }
    errno = saved_errno;
}

void Hazards::note_barrier() {
    const SpinLock::Guard guard(lock_);
    ++barriers_;
}

void Hazards::forget() {
    const SpinLock::Guard guard(lock_);
    for (const Datum& datum : std::span(table_, slots_)) {
        std::free(datum.current.members);
        std::free(datum.previous.members);
    }
    std::free(std::exchange(table_, nullptr));
    slots_ = used_ = 0;
}

}  // namespace taskscope::adapters::quark
