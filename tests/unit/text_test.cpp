#include "base/text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/error.hpp"
#include "record/symbols/kernel_naming.hpp"

namespace taskscope {
namespace {

TEST(Text, DurationsHaveThreeDigits) {
    EXPECT_EQ(format_duration(999), "999 ns");
    EXPECT_EQ(format_duration(1'000), "1.00 us");
    EXPECT_EQ(format_duration(999'600), "1.00 ms");
    EXPECT_EQ(format_duration(99'960'000), "100 ms");
    EXPECT_EQ(format_duration(-1'840'000'000), "-1.84 s");
}

TEST(Text, DurationsAreParsedWithTheirUnit) {
    EXPECT_EQ(parse_duration("1.5"), 1'500'000'000);
    EXPECT_EQ(parse_duration("20 ms"), 20'000'000);
    EXPECT_EQ(parse_duration("7ns"), 7);
    for (const char* bad : {"", "ms", "-1s", "1h", "nan", "1e30"}) EXPECT_THROW(parse_duration(bad), UsageError) << bad;
}

TEST(Text, NamesCannotSteerTheTerminal) {
    EXPECT_EQ(printable("a\x1b[31mb\n"), "a\\x1b[31mb\\x0a");
    EXPECT_EQ(printable("caf\xc3\xa9 \xff"), "café \uFFFD");
}

RC_GTEST_PROP(Text, CleaningIsIdempotent, (const std::string& bytes)) {
    RC_ASSERT(valid_utf8(valid_utf8(bytes)) == valid_utf8(bytes));
    RC_ASSERT(printable(printable(bytes)) == printable(bytes));
}

TEST(Text, NearMatchesComeNearestFirst) {
    EXPECT_EQ(near_matches("gemn", {"potrf", "trsm", "gemm (a.c:3)"}).front(), "gemm (a.c:3)");
    EXPECT_EQ(near_matches("chian", {"binding::objects_have_changed", "churn", "chain"}).front(), "chain");
}

TEST(Text, ShellWordsAreQuotedOnlyWhereNeeded) {
    EXPECT_EQ(shell_words({"./a", "b c", "it's", ""}), "./a 'b c' 'it'\\''s' ''");
}

TEST(Naming, SymbolsBecomeSourceNames) {
    EXPECT_EQ(symbols::source_name_of_symbol("solve._omp_fn.2"), "solve");
    EXPECT_EQ(symbols::source_name_of_symbol("_ZN2ns5solveIdEEvi._omp_fn.0"), "ns::solve<double>");
    EXPECT_EQ(symbols::source_name_of_symbol("__solver_MOD_factor"), "factor");
    EXPECT_EQ(symbols::source_name_of_symbol(".omp_task_entry..3"), "");
}

TEST(Naming, FallsBackFromTextToSourceToOffset) {
    const symbols::CodeDescription located{"/opt/app", 0x1234, {"solve", "/src/a.c", 12}};
    const symbols::CodeDescription stripped{"/opt/app", 0x1234};
    const symbols::CodeDescription exported_site{"/opt/app", 0x99, {"plasma_core_omp_dgemm"}};
    EXPECT_EQ(symbols::name_kernel({"gemm", located}).name, "gemm");
    EXPECT_EQ(symbols::name_kernel({"gemm", located}).source, "a.c:12");
    EXPECT_EQ(symbols::name_kernel({"", located}).name, "solve (a.c:12)");
    EXPECT_EQ(symbols::name_kernel({"", stripped, exported_site}).name, "dgemm");
    EXPECT_EQ(symbols::name_kernel({"", stripped, {"/opt/app", 0x99, {"solve"}}}).name, "solve (app+0x1234)");
    EXPECT_EQ(symbols::name_kernel({"", stripped}).name, "app+0x1234");
}

}  // namespace
}  // namespace taskscope
