#include "query/timeline/palette.hpp"

#include <cctype>

namespace taskscope {
namespace {

struct Family {
    std::string_view colour;
    std::string_view kernels;
};

// The hues by which PLASMA's users know its kernels.
constexpr Family kPlasmaFamilies[] = {
    // yellow
    {"#f2cf33", " gemm larfb ssssm tsmlq tsmqr unmlq unmqr "},
    // white
    {"#e2dccb", " herk syrk "},
    // darkpink
    {"#c2408f", " hemm symm "},
    // purple
    {"#8a52c7", " trmm rotg rotmg rot rotm "},
    // red
    {"#dd4040", " trsm larft tslqt tsqrt "},
    // pink
    {"#f08ab8", " her2k syr2k "},
    // teal
    {"#1fa39a", " gemv gbmv hemv hbmv hpmv symv sbmv spmv trmv tbmv tpmv "},
    // orange
    {"#f08c22", " trsv tbsv tpsv swap scal copy axpy geadd laswp getro ttmlq ttmqr "},
    // seablue
    {"#2f9fd0", " ger geru gerc her hpr her2 hpr2 syr spr syr2 spr2 ttrfb "},
    // lightpink
    {"#f6bfd0",
     " dot dotu dotc xdot nrm2 asum amax lacpy lange lanhe lansy lauum trtri laset titro getrip plghe plgsy shift "
     "shiftw swpab plrnt brdalg trdalg hegst sygst herfb syrfb "},
    // green
    {"#3aa64c", " potrf gelqt geqrt getrf "},
    // blue
    {"#3b6fe0", " gessm trbmm trgmm tsrfb tstrf "},
    // redblood
    {"#9e1b24", " ttlqt ttqrt "},
};

constexpr std::array<std::string_view, 14> kSafeColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                                        "#d55e00", "#f0e442", "#5d4fb0", "#44aa99", "#999933",
                                                        "#aa4499", "#882255", "#117733", "#ddcc77"};

std::string_view colour_of_kernel(std::string_view kernel) {
    for (const Family& family : kPlasmaFamilies) {
        if (family.kernels.find(fmt::format(" {} ", kernel)) != std::string_view::npos) return family.colour;
    }
    return {};
}

bool look_alike(std::string_view a, std::string_view b) {
    int distance = 0;
    for (const std::size_t at : {1U, 3U, 5U}) {
        distance += std::abs(std::stoi(std::string(a.substr(at, 2)), nullptr, 16) -
                             std::stoi(std::string(b.substr(at, 2)), nullptr, 16));
    }
    return distance < 110;
}

}  // namespace

std::string_view colour_of(Cause cause) {
    constexpr PerCause<std::string_view> kColours{
        {"#5b8a72", "#e8837d", "#8fb4e3", "#eebd62", "#b79be0", "#6fc9c2", "#aab1ba", "#6d737b"}};
    return kColours[cause];
}

std::string_view safe_colour(std::size_t index) { return kSafeColours[index % kSafeColours.size()]; }

std::string_view plasma_colour(std::string_view name) {
    std::string word;
    for (const char c : fmt::format("{} ", name.substr(0, name.find(" (")))) {
        if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
            word += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
            continue;
        }
        if (word.empty()) continue;
        std::string_view colour = colour_of_kernel(word);
        if (colour.empty() && std::string_view("sdcz").find(word.front()) != std::string_view::npos)
            colour = colour_of_kernel(word.substr(1));
        if (!colour.empty()) return colour;
        word.clear();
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
