// A buffered stream of bytes to a file, whose every failure is reported.
#pragma once

#include <fmt/format.h>
#include <filesystem>

#include "base/file.hpp"
#include "base/time.hpp"

namespace taskscope::exporting {

// Why a file could not be written. Whoever catches it knows the name that the user gave that file.
struct WriteFailure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Output {
public:
    // "-" is standard output.
    explicit Output(const std::filesystem::path& path);

    template <typename... Arguments>
    void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        fmt::format_to(fmt::appender(buffer_), format, std::forward<Arguments>(arguments)...);
        if (buffer_.size() >= kFlushBytes) flush();
    }
    void write(std::string_view bytes) {
        buffer_.append(bytes);
        if (buffer_.size() >= kFlushBytes) flush();
    }
    // Must follow the last write.
    void finish();

private:
    static constexpr std::size_t kFlushBytes = std::size_t{256} << 10;

    void flush();

    FileDescriptor file_;
    fmt::memory_buffer buffer_;
};

// Times in larger units, exact to the nanosecond.
template <int Decimals>
struct FixedPoint {
    Ns time_ns;
};

using Microseconds = FixedPoint<3>;
using Milliseconds = FixedPoint<6>;

}  // namespace taskscope::exporting

template <int Decimals>
struct fmt::formatter<taskscope::exporting::FixedPoint<Decimals>> {
    static constexpr auto parse(format_parse_context& context) { return context.begin(); }

    auto format(taskscope::exporting::FixedPoint<Decimals> time, format_context& context) const {
        char text[32];
        char* const end = std::end(text);
        char* first = end;
        for (auto rest = std::abs(time.time_ns); rest != 0 || end - first < Decimals + 2; rest /= 10) {
            if (end - first == Decimals) *--first = '.';
            *--first = static_cast<char>('0' + rest % 10);
        }
        if (time.time_ns < 0) *--first = '-';
        return std::copy(first, end, context.out());
    }
};
