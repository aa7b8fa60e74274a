#include "present/timeline/palette.hpp"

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

bool look_alike(std::string_view a, std::string_view b) {
    int distance = 0;
    for (const std::size_t at : {1U, 3U, 5U}) {
        distance += std::abs(std::stoi(std::string(a.substr(at, 2)), nullptr, 16) -
                             std::stoi(std::string(b.substr(at, 2)), nullptr, 16));
    }
    return distance < 110;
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

std::vector<std::string_view> familiar_colours(const std::vector<std::string>& names) {
    std::vector<std::string_view> colours;
    colours.reserve(names.size());
    for (const std::string& name : names) colours.push_back(plasma_colour(name));
    std::vector<std::string_view> unused(kSafeColours.begin(), kSafeColours.end());
    std::stable_partition(unused.begin(), unused.end(), [&](std::string_view safe) {
        return std::none_of(colours.begin(), colours.end(),
                            [&](std::string_view taken) { return !taken.empty() && look_alike(safe, taken); });
    });
    std::size_t next = 0;
    for (std::string_view& colour : colours) {
        if (colour.empty()) colour = unused[next++ % unused.size()];
    }
    return colours;
}

}  // namespace taskscope
