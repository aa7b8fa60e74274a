#include "record/launch/compression.hpp"

#include <zstd.h>
#include <memory>
#include <utility>
#include <vector>

#include "inproc/wire/clock.hpp"
#include "inproc/wire/zero_packing.hpp"

namespace taskscope::launch {

namespace {

// Level 1 makes records smaller, but is slower to write and to read. It gets the
// first few megabytes of each second, which cost under 1% of a core.
int level_for(std::size_t bytes) {
    constexpr std::size_t kMostBytesPerSecond = 4 << 20;
    static thread_local std::uint64_t second = 0;
    static thread_local std::size_t bytes_so_far = 0;
    const std::uint64_t now = wire::monotonic_ns() / 1'000'000'000;
    // A flood is not given its start again each second.
    if (std::exchange(second, now) != now)
        bytes_so_far = bytes_so_far > 2 * kMostBytesPerSecond ? kMostBytesPerSecond : 0;
    return (bytes_so_far += bytes) <= kMostBytesPerSecond ? 1 : -1;
}

}  // namespace

std::span<const std::byte> compress_frame(std::span<const std::byte> raw, wire::Codec codec) {
    static thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                              ZSTD_freeCCtx);
    static thread_local std::vector<std::byte> packed;
    packed.resize(std::max(packed.size(), wire::zero_mask_bytes(raw.size()) + raw.size()));
    if (codec == wire::Codec::ZerosPacked) return {packed.data(), wire::pack_zeros(raw, packed.data())};
    const std::size_t size =
        ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), raw.data(), raw.size(), level_for(raw.size()));
    if (ZSTD_isError(size) != 0) return {};
    return {packed.data(), size};
}

}  // namespace taskscope::launch
