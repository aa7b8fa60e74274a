#include "present/timeline/palette.hpp"

#include <fmt/format.h>
#include <climits>
#include <cmath>

#include "inproc/kernels/plasma_kernel.hpp"

namespace taskscope {
namespace {

// The hues by which PLASMA's users know its kernels, toned to be legible in both themes.
constexpr std::pair<std::string_view, std::string_view> kPlasmaHues[] = {
    {"yellow", "#f2cf33"},   {"white", "#e2dccb"},     {"darkpink", "#c2408f"}, {"purple", "#8a52c7"},
    {"red", "#dd4040"},      {"pink", "#f08ab8"},      {"teal", "#1fa39a"},     {"orange", "#f08c22"},
    {"seablue", "#2f9fd0"},  {"lightpink", "#f6bfd0"}, {"green", "#3aa64c"},    {"blue", "#3b6fe0"},
    {"redblood", "#9e1b24"}, {"black", "#33363b"}};

constexpr std::array<std::string_view, 14> kSafeColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                                        "#d55e00", "#f0e442", "#5d4fb0", "#44aa99", "#999933",
                                                        "#aa4499", "#882255", "#117733", "#ddcc77"};

// After the first 8 safe ones, each is the farthest in CIELAB from those before it, and unlike the causes' colours.
constexpr std::array<std::string_view, kSequenceColours> kDistinctColours{
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#5d4fb0", "#605010", "#e0d0a0",
    "#e01050", "#80f070", "#c020a0", "#709010", "#10f0f0", "#903020", "#e09060", "#d080f0", "#10f0b0", "#902050"};

constexpr int kLeastDistance = 90;  // summed over red, green and blue

int channel_of(std::string_view colour, std::size_t channel) {
    return std::stoi(std::string(colour.substr(1 + 2 * channel, 2)), nullptr, 16);
}

int distance_between(std::string_view a, std::string_view b) {
    int distance = 0;
    for (const std::size_t channel : {0U, 1U, 2U})
        distance += std::abs(channel_of(a, channel) - channel_of(b, channel));
    return distance;
}

// Empty colours are not chosen yet.
int distance_to_nearest(std::string_view colour, const std::vector<std::string>& taken) {
    int nearest = INT_MAX;
    for (const std::string& other : taken) {
        if (!other.empty()) nearest = std::min(nearest, distance_between(colour, other));
    }
    return nearest;
}

bool shows_in_both_themes(std::string_view colour) {
    const double brightness =
        0.299 * channel_of(colour, 0) + 0.587 * channel_of(colour, 1) + 0.114 * channel_of(colour, 2);
    return brightness > 50 && brightness < 222;
}

// PLASMA gives several kernels one hue. Empty if that colour is, or if its shades are taken too.
std::string untaken_shade(std::string_view colour, const std::vector<std::string>& taken) {
    for (const double light : {1.0, 0.72, 0.5}) {
        if (colour.empty()) break;
        const auto dimmed = [&](std::size_t channel) { return std::lround(light * channel_of(colour, channel)); };
        std::string shade = fmt::format("#{:02x}{:02x}{:02x}", dimmed(0), dimmed(1), dimmed(2));
        if (std::ranges::count(taken, shade) == 0 && shows_in_both_themes(shade)) return shade;
    }
    return "";
}

// The safe colours come first, while any is unlike those taken; then the farthest of a grid of others.
std::string unlike(const std::vector<std::string>& taken) {
    for (const std::string_view safe : kSafeColours) {
        if (distance_to_nearest(safe, taken) >= kLeastDistance) return std::string(safe);
    }
    constexpr std::array kLevels{0x20, 0x50, 0x80, 0xb0, 0xe0};
    std::string farthest;
    int most = -1;
    for (std::size_t i = 0; i < 125; ++i) {
        std::string colour = fmt::format("#{:02x}{:02x}{:02x}", kLevels[i / 25], kLevels[i / 5 % 5], kLevels[i % 5]);
        const int distance = std::min(distance_to_nearest(colour, taken), distance_between(colour, kNeutralColour));
        if (distance <= most || !shows_in_both_themes(colour)) continue;
        most = distance;
        farthest = std::move(colour);
    }
    return farthest;
}

}  // namespace

std::string_view safe_colour(std::size_t index) { return kSafeColours[index % kSafeColours.size()]; }

std::string_view sequence_colour(std::size_t index) { return kDistinctColours[index % kSequenceColours]; }

std::string_view plasma_colour(std::string_view name) {
    const PlasmaKernel* kernel = find_plasma_kernel(name);
    for (const auto& [hue, colour] : kPlasmaHues) {
        if (kernel != nullptr && kernel->hue == hue) return colour;
    }
    return {};
}

std::vector<std::string> distinct_colours(const std::vector<Colourable>& things) {
    std::vector<std::string> colours;
    colours.reserve(things.size());
    for (const auto& [name, stated] : things) {
        const bool usable =
            !stated.empty() && shows_in_both_themes(stated) && distance_to_nearest(stated, colours) >= kLeastDistance;
        colours.push_back(usable ? stated : untaken_shade(plasma_colour(name), colours));
    }
    for (std::string& colour : colours) {
        if (colour.empty()) colour = unlike(colours);
    }
    return colours;
}

}  // namespace taskscope
