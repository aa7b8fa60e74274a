#include "base/base64.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace taskscope {

std::string base64(std::span<const std::byte> bytes) {
    namespace iterators = boost::archive::iterators;
    using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
    const auto* first = reinterpret_cast<const char*>(bytes.data());
    return std::string(Digits(first), Digits(first + bytes.size())).append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace taskscope
