#include "present/views/prepared_answers.hpp"

#include "present/views/flame.hpp"
#include "present/views/loop_shares.hpp"
#include "present/views/source_lines.hpp"

namespace taskscope::views {

void write_prepared_answers(JsonWriter& json, Runs runs, const TraceView& view, const Surroundings& surroundings,
                            std::set<std::string>& quoted) {
    json.key("flame run").object([&] { write_flame(json, view, WholeRun()); });
    json.key("flame critical").object([&] { write_flame(json, view, CriticalPath()); });
    json.key("flame observed").object([&] { write_flame(json, view, PathObserved()); });
    if (runs.size() == 2)
        json.key("flame difference").object([&] { write_flame_difference(json, *runs[0], *runs[1]); });
    json.key("loops").object([&] { write_loop_shares(json, view); });
    json.key("series").object([&] { write_series(json, view, surroundings.series); });
    const std::vector<Place> places = places_of(view);
    json.key("places").object([&] { write_places(json, places); });
    if (surroundings.files == nullptr) return;
    SourceLines lines(view, *surroundings.files);
    for (std::size_t i = 0; i < places.size(); ++i) {
        json.key(fmt::format("lines {}", i)).object([&] {
            if (const auto path = lines.write(json, places[i])) quoted.insert(*path);
        });
    }
}

}  // namespace taskscope::views
