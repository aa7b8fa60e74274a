#include <gtest/gtest.h>

#include "engine/analysis/kernel_ids.hpp"

namespace taskscope {
namespace {

using Ids = std::vector<std::string>;

Ids ids(const std::vector<std::string_view>& names) { return ids_of(names); }

TEST(KernelIds, FollowTheOrderOfLinesAndNotTheirNumbers) {
    EXPECT_EQ(ids({"solve (lu.c:100)", "solve (lu.c:99)", "gemm"}), (Ids{"solve#2", "solve#1", "gemm"}));
    EXPECT_EQ(ids({"solve (lu.c:8)", "solve (lu.c:7)", "gemm"}), (Ids{"solve#2", "solve#1", "gemm"}));
}

TEST(KernelIds, TellInstancesAndFilesApart) {
    EXPECT_EQ(ids({"gemm<float> (k.hpp:5)", "gemm<double> (k.hpp:5)"}), (Ids{"gemm<float>#1", "gemm<double>#1"}));
    EXPECT_EQ(ids({"helper (a/k.c:5)", "helper (b/k.c:5)"}), (Ids{"helper@a/k.c#1", "helper@b/k.c#1"}));
}

}  // namespace
}  // namespace taskscope
