#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "inproc/wire/crc32c.hpp"
#include "inproc/wire/record_cursor.hpp"
#include "inproc/wire/record_writer.hpp"
#include "inproc/wire/zero_packing.hpp"

namespace taskscope::wire {
namespace {

std::string zeros_packed(const std::string& raw) {
    std::string packed(zero_mask_bytes(raw.size()) + raw.size(), '?');
    packed.resize(pack_zeros(std::as_bytes(std::span(raw)), reinterpret_cast<std::byte*>(packed.data())));
    return packed;
}

TEST(ZeroPacking, IsAsTheFormatSays) {
    using namespace std::string_literals;
    EXPECT_EQ(zeros_packed("a\0\0\0\0\0\0b\0c\0\0\0\0\0\0\0\0d\0"s), "\x81\x02\x04"s + "abcd");
}

RC_GTEST_PROP(ZeroPacking, ComesBackWholeOrNotAtAll, (const std::string& part)) {
    std::string raw = part + part + part;
    std::replace_if(
        raw.begin(), raw.end(), [](char byte) { return byte % 2 == 0; }, '\0');
    const std::string packed = zeros_packed(raw);
    std::string back(raw.size(), '?');
    const auto unpacks = [&](const std::string& bytes) {
        return unpack_zeros(std::as_bytes(std::span(bytes)), std::as_writable_bytes(std::span(back)));
    };
    RC_ASSERT(unpacks(packed) && back == raw);
    RC_ASSERT(!unpacks(packed + "x"));
    RC_ASSERT(raw.empty() || !unpacks(packed.substr(0, packed.size() - 1)));
}

TEST(Crc32c, GivesTheStandardCheckValue) {
    EXPECT_EQ(crc32c("123456789", 9), 0xE3069283);
    EXPECT_EQ(crc32c_portable("123456789", 9), 0xE3069283);
}

TEST(Crc32c, HardwareAndTableAgreeOnLongInputs) {
    std::string bytes;
    for (unsigned i = 0; i < 100'000; ++i) bytes += static_cast<char>(i * i >> 7);
    for (const std::size_t size : {24'575, 24'576, 24'577, 49'152, 99'999})
        EXPECT_EQ(crc32c(bytes.data() + 1, size), crc32c_portable(bytes.data() + 1, size)) << size;
}

RC_GTEST_PROP(Crc32c, HardwareAndTableAgree, (const std::string& bytes)) {
    RC_ASSERT(crc32c(bytes.data(), bytes.size()) == crc32c_portable(bytes.data(), bytes.size()));
}

RC_GTEST_PROP(Records, FieldsComeBackAsWritten, (std::uint64_t number, const std::string& text)) {
    std::vector<Word> buffer(8 + text_words(text.size()));
    RecordCursor cursor(
        RecordWriter(buffer.data(), RecordType::Property, 7).text(text.data(), text.size()).wide(number).words(), 0);
    Record record;
    RC_ASSERT(cursor.next(record));
    FieldReader fields(record.payload);
    RC_ASSERT(record.argument == 7U);
    RC_ASSERT(fields.text() == text);
    RC_ASSERT(fields.wide() == number);
    RC_ASSERT(cursor.words_left() == 0U);
}

RC_GTEST_PROP(Records, ArbitraryWordsNeverLeadOutsideTheBuffer, (const std::vector<Word>& words)) {
    RecordCursor cursor(words, 0);
    for (Record record; cursor.next(record);)
        RC_ASSERT(record.payload.data() + record.payload.size() <= words.data() + words.size());
}

TEST(Records, AnUnknownTimedRecordIsSkippedAndStillMovesTheClock) {
    const auto unknown = static_cast<RecordType>(timed(2, 15));
    const std::vector<Word> words{header_word(unknown, 5), 1, 2, header_word(RecordType::TaskEnd, 3)};
    RecordCursor cursor(words, 100);
    Record record;
    ASSERT_TRUE(cursor.next(record) && cursor.next(record));
    EXPECT_EQ(record.type, RecordType::TaskEnd);
    EXPECT_EQ(cursor.tick(), 108U);
}

}  // namespace
}  // namespace taskscope::wire
