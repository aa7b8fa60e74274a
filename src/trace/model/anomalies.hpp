// What is odd or impossible in a trace, and what its reader did about it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

enum class AnomalyKind : std::uint8_t {
    Gap,
    EndBeforeBegin,
    Overlap,  // a begin before the previous end
    NeverEnded,
    NeverBegun,
    BackwardEdge,
    BackwardStep,
    Repaired,
    Unread,  // sound, but not understood
    Ignored  // understood, and of no use to any answer
};

inline bool is_oddity(AnomalyKind kind) { return kind < AnomalyKind::Unread; }

struct Anomaly {
    AnomalyKind kind = AnomalyKind::Ignored;
    std::string what;   // in the plural: "states that never end; closed at the end of the trace"
    std::string place;  // of the first
    std::uint64_t count = 0;
};

// Occurrences with the same words share an entry, so `what` holds no text from the trace.
class Anomalies {
public:
    // `describe_place()` is called for the first occurrence only.
    template <typename Place>
    void note(AnomalyKind kind, std::string_view what, Place describe_place, std::uint64_t count = 1) {
        if (count == 0) return;
        for (Anomaly& known : all_) {
            if (known.kind != kind || known.what != what) continue;
            known.count += count;
            return;
        }
        all_.push_back({kind, std::string(what), describe_place(), count});
    }

    void merge(const Anomalies& other) {
        for (const Anomaly& anomaly : other.all_) {
            const auto place = [&] { return anomaly.place; };
            note(anomaly.kind, anomaly.what, place, anomaly.count);
        }
    }

    const std::vector<Anomaly>& all() const { return all_; }

private:
    std::vector<Anomaly> all_;
};

// A time for a place, exact enough to pass to --from: "12.345678 ms".
std::string format_instant(Ns time_ns);

}  // namespace taskscope
