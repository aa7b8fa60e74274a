#include "base/masking.hpp"

#include <gtest/gtest.h>

namespace taskscope {
namespace {

TEST(Masking, HidesCredentials) {
    const std::pair<const char*, const char*> cases[] = {
        {"./app --password=x -n 3", "./app '--password=***' -n 3"},
        {"./app --api-key x --verbose", "./app --api-key '***' --verbose"},
        {"./app -licenceKey x", "./app -licenceKey '***'"},
        {"env GITHUB_TOKEN=x ./app", "env 'GITHUB_TOKEN=***' ./app"},
        {"./app s3://ann:x@store/a@b", "./app 's3://***@store/a@b'"},
        {"sh -c 'SECRET=\"x y\" ./app --token x; date'", "sh -c 'SECRET=*** ./app --token ***; date'"},
        {"curl -H 'Authorization: Bearer x'", "curl -H 'Authorization: ***'"},
    };
    for (const auto& [line, masked] : cases) {
        EXPECT_EQ(masked_command(line), masked);
        EXPECT_EQ(masked_command(masked), masked);
    }
}

TEST(Masking, MatchesWholeNames) {
    for (const char* line : {"./app --key-size 4096", "./app --monkey=3", "./app --tokens-per-step=8", "./app key 3",
                             "./app --key --verbose", "./app https://example.org/a@b", "./app 'it'\\''s'"})
        EXPECT_EQ(masked_command(line), line);
    EXPECT_EQ(masked_setting("OMP_PLACES=cores"), "OMP_PLACES=cores");
    EXPECT_EQ(masked_setting("MKL_LICENSE=a b;c"), "MKL_LICENSE=***");
}

}  // namespace
}  // namespace taskscope
