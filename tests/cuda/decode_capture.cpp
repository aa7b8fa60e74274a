// Prints what the adapter makes of the records that capture.cpp saved, as lines of JSON. It reads standard input.
#include <fmt/core.h>
#include <cstddef>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "inproc/adapters/cuda/polls.hpp"

namespace cuda = taskscope::adapters::cuda;

namespace {

std::vector<std::string> g_names(1);
std::string g_name_in_record;

void print(const taskscope_device_activity& own) {
    fmt::print(R"({{"kind": {}, "name": "{}", "ns": {}, "correlation": {}, "stream": {}, "bytes": {}, "object": {}}})"
               "\n",
               own.kind, g_names[own.name], own.end - own.begin, own.correlation, own.stream, own.bytes, own.object);
}

}  // namespace

// In place of the recorder's.
taskscope_name taskscope_intern(const char* text) {
    g_names.emplace_back(text);
    return static_cast<taskscope_name>(g_names.size() - 1);
}

int main() {
    cuda::PollFolder folder(print);
    for (std::string digits; std::cin >> digits >> g_name_in_record;) {
        std::vector<std::uint8_t> record;
        for (std::size_t i = 0; i < digits.size(); i += 2)
            record.push_back(static_cast<std::uint8_t>(std::stoi(digits.substr(i, 2), nullptr, 16)));
        const char* name = g_name_in_record.c_str();
        if (cuda::Kind{record.front()} == cuda::Kind::Kernel)
            std::memcpy(&record.at(offsetof(cuda::KernelRecord, name)), &name, sizeof name);
        const auto own = cuda::decode(record.data(), [](const cuda::CallRecord& /*call*/) {
            return cuda::name_for_calls(g_name_in_record.c_str());
        });
        if (own) folder.add(*own);
    }
    return 0;
}
