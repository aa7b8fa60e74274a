#include "launch/compression.hpp"

#include <zstd.h>
#include <memory>
#include <vector>

#include "wire/zero_packing.hpp"

namespace taskscope::launch {

std::span<const std::byte> compress_frame(std::span<const std::byte> raw, wire::Codec codec) {
    static thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                              ZSTD_freeCCtx);
    static thread_local std::vector<std::byte> packed;
    packed.resize(std::max(packed.size(), wire::zero_mask_bytes(raw.size()) + raw.size()));
    if (codec == wire::Codec::ZerosPacked) return {packed.data(), wire::pack_zeros(raw, packed.data())};
    // Against level 1, records take 8% more room, and a fifth less time to read.
    constexpr int kLevel = -1;
    const std::size_t size =
        ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), raw.data(), raw.size(), kLevel);
    if (ZSTD_isError(size) != 0) return {};
    return {packed.data(), size};
}

}  // namespace taskscope::launch
