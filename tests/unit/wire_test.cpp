#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "wire/crc32c.hpp"
#include "wire/record_cursor.hpp"
#include "wire/record_writer.hpp"

namespace taskscope::wire {
namespace {

TEST(Crc32c, GivesTheStandardCheckValue) {
    EXPECT_EQ(crc32c("123456789", 9), 0xE3069283);
    EXPECT_EQ(crc32c_portable("123456789", 9), 0xE3069283);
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
