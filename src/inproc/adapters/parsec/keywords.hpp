// What a task class's writer writes. A DSL says so when it adds the class to the dictionary of PaRSEC's own profiling,
// which it does even while that is switched off.
#pragma once

#include <taskscope/payload.h>

#include "inproc/adapters/parsec/description.hpp"

namespace taskscope::adapters::parsec {

// It lives as long as the process.
struct Keyword {
    const Keyword* earlier;
    const char* name;
    const char* convertor;  // "row{int32_t};label{char[8]}"
    std::size_t bytes;
};

// Null if the task's class has none.
const Keyword* keyword_of(const Description& task);

class KeywordFields {
public:
    // Without PaRSEC's own bookkeeping, which precedes a DSL's values.
    KeywordFields(const Keyword& keyword, bool is_ptg);

    std::span<const taskscope_field> fields() const { return {fields_, count_}; }

private:
    // Returns the bytes that they take.
    std::size_t place(std::string_view convertor, bool aligned, bool is_ptg);

    Name names_[TASKSCOPE_MAX_FIELDS];
    taskscope_field fields_[TASKSCOPE_MAX_FIELDS];
    std::size_t count_ = 0;
    bool whole_ = true;
};

}  // namespace taskscope::adapters::parsec
